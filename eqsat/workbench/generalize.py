"""Turns a rule's literals into the constants `c0`, `c1`, ..., and finds the guard that they then need."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, combinations_with_replacement, islice, permutations, product
from typing import NamedTuple

from eqsat.language.rule import Rule, conjuncts
from eqsat.smt.formula import ZERO, all_of, negation
from eqsat.smt.samples import Samples, sample_points
from eqsat.smt.verify import Obligation
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate
from eqsat.terms.term import Term, const, make, substitute, var, variables, walk
from eqsat.terms.types import INT
from eqsat.workbench.cut import is_valid, renamed, right
from eqsat.workbench.matching import is_constant
from eqsat.workbench.repair import conditions, find_guard

MAX_CONSTANTS = 6  # Halide has c0 to c5
_FORMULAS, _READINGS, _GUARDED, _POINTS = 5, 25, 2, 400


def generalized(rule: Rule) -> Rule:
    """A valid rule of which `rule`, also valid, is a case. Literals that resist stay as they are."""
    uses = [_use(term, arg) for term in walk(rule.lhs) for arg in term.args if arg in _literals(arg)]
    every = tuple(dict.fromkeys(uses))[:MAX_CONSTANTS]
    not_zero = tuple(use for use in every if use.literal is not ZERO)
    ratio = min((use for use in every if use.scales), key=lambda use: abs(use.literal.value), default=None)
    not_ratio = tuple(use for use in not_zero if use != ratio)
    for free in dict.fromkeys([every, not_zero, not_ratio, tuple(use for use in not_zero if not use.scales)]):
        if free and (general := _with_constants(rule, free)):
            return renamed(general, literals=True)
    return rule


class _Use(NamedTuple):
    """Equal literals become one constant, unless one is a scale and the other an offset."""

    literal: Term
    scales: bool


def _use(parent: Term, operand: Term) -> _Use:
    return _Use(operand, parent.op is ops.MUL or (parent.op in ops.DIVISIONS and operand is parent.args[1]))


def _literals(*terms: Term) -> list[Term]:
    return [term for term in walk(*terms) if term.op is ops.CONST and term.type is INT]


def _with_constants(rule: Rule, free: tuple[_Use, ...]) -> Rule | None:
    names = {use: var(f"c{number}") for number, use in enumerate(free)}
    seen = {name.value: use.literal.value for use, name in names.items()}
    shared: dict[Term, Term] = {}
    for part in walk(rule.lhs):
        if part.args:
            shared[part] = make(part.op, *[names.get(_use(part, a)) or shared.get(a, a) for a in part.args])
    lhs = shared[rule.lhs]
    blank = {part: var("#", part.type) for part in shared}
    # A literal that the left side does not explain may be any formula in the constants that gives its value.
    loose = _literals(substitute(right(rule), blank), substitute(rule.guard, blank))
    formulas = list(_formulas(list(names.values()), rule.dialect))
    choices = [
        [*islice((f for f in formulas if evaluate(f, seen) == literal.value), _FORMULAS), literal]
        for literal in loose
    ]
    readings = []
    for picks in islice(product(*choices), _READINGS):
        new = shared | dict(zip(loose, picks, strict=True))
        reading = replace(rule, lhs=lhs, rhs=substitute(right(rule), new), guard=substitute(rule.guard, new))
        if is_valid(reading):
            return reading
        readings.append(reading)
    samples = Samples(sample_points(variables(lhs), seen, _POINTS))
    for reading in sorted(readings, key=lambda reading: -_times_right(reading, samples))[:_GUARDED]:
        grammar = [*filter(is_constant, conditions(reading)), *_relations(seen, _literals(lhs))]
        # A rule for both signs of a constant has a harder guard, and the cases showed only one.
        grammar = [atom for atom in grammar if atom.op is not ops.NE and evaluate(atom, seen)]
        guard = find_guard(reading, False, grammar, seen, _POINTS)
        if guard is not None:
            return replace(reading, guard=all_of([*conjuncts(guard), *conjuncts(reading.guard)]))
    return None


def _times_right(rule: Rule, samples: Samples) -> int:
    claim = Obligation(rule, undefined_variables=False)
    return samples.where(all_of([claim.applies, negation(claim.failure)])).bit_count()


def _formulas(names: list[Term], dialect: str) -> Iterator[Term]:
    """Ways to compute a literal from the constants, simplest first."""
    spelled, one = ops.dialect_named(dialect), const(1)
    sums = [make(ops.ADD, a, b) for a, b in combinations(names, 2)]
    sums += [make(ops.SUB, a, b) for a, b in permutations(names, 2)]
    yield from names
    yield from (make(ops.NEG, a) for a in names)
    yield from sums
    yield from (make(ops.MUL, a, b) for a, b in combinations_with_replacement(names, 2))
    yield from (make(op, a, b) for op in (spelled.div, spelled.mod) for a, b in permutations(names, 2))
    yield from (make(op, a, one) for a in names + sums for op in (ops.ADD, ops.SUB))
    yield from (
        make(op, a, b)
        for a in sums
        for b in names
        if b not in a.args
        for op in (ops.ADD, ops.SUB, spelled.div)
    )
    yield from (make(ops.ADD, make(ops.MUL, a, b), c) for a, b, c in permutations(names, 3))


def _relations(seen: dict[str, int], literals: list[Term]) -> Iterator[Term]:
    """Comparisons of a sum or product of constants with another, then of a constant with its value."""
    names, one = [var(name) for name in seen], const(1)
    sums = [make(ops.ADD, a, b) for a, b in combinations(names, 2)]
    products = [make(ops.MUL, a, b) for a, b in [*combinations(names, 2), *product(names, literals)]]
    pairs = [(a, b) for a in sums + products for b in names if b not in a.args]
    for a, b in [*((total, ZERO) for total in sums), *pairs]:
        yield from (make(op, a, b) for op in (ops.EQ, ops.LE, ops.GE, ops.LT, ops.GT))
    for a, b in [*permutations(names, 2), *pairs]:
        yield from (make(ops.GE, a, make(ops.SUB, b, one)), make(ops.LE, a, make(ops.ADD, b, one)))
    for name, value in seen.items():
        yield from (make(op, var(name), const(value)) for op in (ops.LE, ops.GE))
