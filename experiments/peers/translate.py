"""Restates a case in the forms that a peer has: its own division, and ranges of variables."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import suppress
from functools import cache

from eqsat.bench.engine import Unsupported
from eqsat.engine.query import Query
from eqsat.language.rule import conjuncts
from eqsat.terms import ops
from eqsat.terms.term import Term, const, make, walk

ZERO, ONE = const(0), const(1)
_DIALECT_OF = {op: dialect for dialect in ops.DIALECTS.values() for op in (dialect.div, dialect.mod)}


def is_linear(root: Term) -> bool:
    """Whether every product and division is by a constant."""
    return not any(
        all(arg.op is not ops.CONST for arg in (term.args if term.op is ops.MUL else term.args[1:]))
        for term in walk(root)
        if term.op is ops.MUL or term.op in ops.DIVISIONS
    )


def restate(query: Query, *dialects: str) -> tuple[Term, list[Term]]:
    """The expression and the facts with these dialects' divisions alone.

    Another division becomes the first dialect's where the signs show that the two agree. Failing that,
    an expression is unsupported, and a fact is left out.
    """
    facts = [part for fact in query.facts for part in conjuncts(fact)]
    wanted = [ops.DIALECTS[name] for name in dialects]

    @cache
    def at_least(term: Term, least: int) -> bool:
        if term.op is ops.CONST:
            return bool(term.value >= least)
        from experiments.peers.z3_terms import holds_somewhere

        return holds_somewhere([make(ops.LT, term, const(least)), *filter(is_linear, facts)]) is False

    def restated(root: Term) -> Term:
        new: dict[Term, Term] = {}
        for term in walk(root):
            op, dialect = term.op, _DIALECT_OF.get(term.op)
            if dialect and dialect not in wanted:
                truncates = "trunc" in (dialect.name, wanted[0].name)
                # Where dividing by zero is undefined, any answer will do for it.
                if not at_least(term.args[1], 0 if op.defined else 1) or (
                    truncates and not at_least(term.args[0], 0)
                ):
                    raise Unsupported(f"{op.name} of operands whose signs are not known")
                op = wanted[0].div if op is dialect.div else wanted[0].mod
            new[term] = make(op, *[new[arg] for arg in term.args]) if term.args else term
        return new[root]

    term, kept = restated(query.term), []
    for fact in facts:
        with suppress(Unsupported):
            kept.append(restated(fact))
    return term, kept


def variable_bounds(facts: Collection[Term]) -> tuple[dict[Term, Term], dict[Term, Term]]:
    """The first inclusive start, and the first exclusive end, that the facts state for each variable."""
    starts: dict[Term, Term] = {}
    ends: dict[Term, Term] = {}
    for fact in facts:
        if fact.op in (ops.LT, ops.LE, ops.GT, ops.GE):
            low, high = fact.args if fact.op in (ops.LT, ops.LE) else fact.args[::-1]
            strict = fact.op in (ops.LT, ops.GT)
            if high.op is ops.VAR and (low.op is not ops.VAR or low not in starts or low in ends):
                starts.setdefault(high, _next(low) if strict else low)
            if low.op is ops.VAR:
                ends.setdefault(low, high if strict else _next(high))
    return starts, ends


def _next(term: Term) -> Term:
    return const(term.value + 1) if term.op is ops.CONST else make(ops.ADD, term, ONE)
