"""Formulas: terms over the few total operators that SMT-LIB has, and their SMT-LIB text."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import partial, reduce

from eqsat.terms import ops
from eqsat.terms.bits import BIT_AND, POW2
from eqsat.terms.evaluate import INTEGERS
from eqsat.terms.ops import Op
from eqsat.terms.printer import digits
from eqsat.terms.term import FALSE, TRUE, Term, const, make, walk
from eqsat.terms.types import BOOL

ZERO, ONE = const(0), const(1)

# SMT-LIB leaves a division by zero open, so `divide` tests for it first.
_SPELLING = {
    ops.ADD: "+",
    ops.SUB: "-",
    ops.NEG: "-",
    ops.MUL: "*",
    ops.EUCLID_DIV: "div",
    ops.EUCLID_MOD: "mod",
    ops.LE: "<=",
    ops.EQ: "=",
    ops.AND: "and",
    ops.OR: "or",
    ops.NOT: "not",
    ops.SELECT: "ite",
    POW2: "pow2",  # only in cache keys: `bitwise` removes these two before a solver sees them
    BIT_AND: "bit_and",
}
_LONGEST_INLINE = 200


def build(op: Op, *args: Term) -> Term:
    """`make`, with constants folded, so that what is trivial never reaches Z3."""
    first, last = args[0], args[-1]
    if op.meaning and all(arg.op is ops.CONST for arg in args):
        return const(op.meaning(INTEGERS, *[arg.value for arg in args]))
    if op is ops.SELECT:
        if first.op is ops.CONST or args[1] is last:
            return args[1] if first.value else last
        if last is FALSE:
            return build(ops.AND, first, args[1])
        if args[1] is TRUE:
            return build(ops.OR, first, last)
        if args[1] is FALSE:
            return build(ops.AND, negation(first), last)
    elif op is ops.AND or op is ops.OR:
        decisive = const(op is ops.OR)
        if decisive in args or negation(first) is last:
            return decisive
        if first.op is ops.CONST or first is last:
            return last
        if last.op is ops.CONST:
            return first
    elif op is ops.NOT or op is ops.NEG:
        if first.op is op:
            return first.args[0]
    elif (op is ops.EQ or op is ops.LE) and first is last:
        return TRUE
    return make(op, *args)


def negation(a: Term) -> Term:
    return build(ops.NOT, a)


def all_of(conditions: Iterable[Term]) -> Term:
    return reduce(partial(build, ops.AND), conditions, TRUE)


def implies(a: Term, b: Term) -> Term:
    return build(ops.OR, negation(a), b)


def at_most(a: Term, b: Term) -> Term:
    return build(ops.LE, a, b)


def equal(a: Term, b: Term) -> Term:
    return build(ops.EQ, a, b)


def within(a: Term, low: int, high: int) -> Term:
    return all_of([at_most(const(low), a), at_most(a, const(high))])


def divide(op: Op, a: Term, b: Term) -> Term:
    return build(ops.SELECT, equal(b, ZERO), ZERO, build(op, a, b))


def replace(formula: Term, replacements: Mapping[Term, Term]) -> Term:
    """`substitute`, folding what becomes constant."""
    new = dict(replacements)
    for term in walk(formula):
        if term not in new:
            args = tuple([new[arg] for arg in term.args])
            new[term] = term if args == term.args else build(term.op, *args)
    return new[formula]


def is_nonlinear(term: Term) -> bool:
    """Whether the top operator multiplies two unknowns or divides by one."""
    if term.op is ops.MUL:
        return all(arg.op is not ops.CONST for arg in term.args)
    return term.op in ops.DIVISIONS and term.args[1].op is not ops.CONST


def is_bitwise(formula: Term) -> bool:
    return any(term.op is POW2 or term.op is BIT_AND for term in walk(formula))


def smtlib(formula: Term) -> tuple[str, dict[str, Term]]:
    """Commands that declare the variables and assert `formula`, and the variable behind each symbol."""
    order = walk(formula)
    uses = Counter(arg for term in order for arg in term.args)
    symbols: dict[str, Term] = {}
    text: dict[Term, str] = {}
    declarations: list[str] = []
    lets: list[str] = []
    for term in order:
        if term.op is ops.VAR:
            # The number keeps names apart from each other and from SMT-LIB's own words.
            text[term] = f"{re.sub(r'[^A-Za-z0-9_]|^[0-9]', '_', term.value)}!{len(symbols)}"
            symbols[text[term]] = term
            declarations.append(f"(declare-const {text[term]} {'Bool' if term.type is BOOL else 'Int'})\n")
        elif term.type is BOOL and not term.args:
            text[term] = str(term.value).lower()
        elif not term.args:
            text[term] = digits(term.value) if term.value >= 0 else f"(- {digits(-term.value)})"
        else:
            text[term] = f"({_SPELLING[term.op]} {' '.join([text[arg] for arg in term.args])})"
            if uses[term] > 1 or len(text[term]) > _LONGEST_INLINE:
                lets.append(f"(let ((?{len(lets)} {text[term]}))\n  ")
                text[term] = f"?{len(lets) - 1}"
    return f"{''.join(declarations)}(assert\n  {''.join(lets)}{text[formula]}{')' * len(lets)})\n", symbols
