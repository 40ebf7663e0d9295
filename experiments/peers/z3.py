"""Z3, which cannot simplify, as an oracle: it removes each min, max and comparison that it can decide."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import z3

from eqsat.engine.query import Query
from eqsat.terms import ops
from eqsat.terms.term import FALSE, TRUE, Term, make, walk
from experiments.peers.peer import TIMEOUT_SECONDS, Peer
from experiments.peers.z3_terms import to_z3

_COMPARISONS = (ops.LT, ops.LE, ops.GT, ops.GE, ops.EQ, ops.NE)
_REMEMBERED_TERMS = 50_000


def choices(root: Term) -> list[Term]:
    """Each distinct comparison in `root`, and the one that each min or max stands for."""
    asked = (make(ops.LE, *term.args) if term.op in (ops.MIN, ops.MAX) else term for term in walk(root))
    return [*dict.fromkeys(term for term in asked if term.op in _COMPARISONS)]


class Engine(Peer):
    """One solver serves every case. Its time is the solver's alone."""

    version = z3.get_version_string()

    def __init__(self) -> None:
        self._solver = z3.Solver()
        self._solver.set(timeout=600)
        self._built: dict[Term, Any] = {}

    def prove(self, query: Query) -> Term:
        with self.assuming(query):
            return self.decide(query.term)

    def simplify(self, query: Query) -> Term:
        if not choices(query.term):
            return query.term
        new: dict[Term, Term] = {}
        with self.assuming(query):
            for term in walk(query.term):
                new[term] = (
                    self._pruned(make(term.op, *[new[arg] for arg in term.args])) if term.args else term
                )
        return new[query.term]

    @contextmanager
    def assuming(self, query: Query) -> Iterator[None]:
        if len(self._built) > _REMEMBERED_TERMS:
            self._built.clear()
        facts = to_z3(query.facts, self._built)
        with self.timed():
            self._solver.push()
            self._solver.add(facts)
        try:
            yield
        finally:
            with self.timed():
                self._solver.pop()

    def decide(self, condition: Term) -> Term:
        return (
            TRUE if self._always(condition, True) else FALSE if self._always(condition, False) else condition
        )

    def _always(self, condition: Term, value: bool) -> bool:
        if self.seconds > TIMEOUT_SECONDS:
            raise TimeoutError
        (formula,) = to_z3([condition], self._built)
        with self.timed():
            self._solver.push()
            self._solver.add(z3.Not(formula) if value else formula)
            verdict = self._solver.check()
            self._solver.pop()
        return bool(verdict == z3.unsat)

    def _pruned(self, term: Term) -> Term:
        op, args = term.op, term.args
        if op in _COMPARISONS:
            return self.decide(term)
        if op is ops.MIN or op is ops.MAX:
            for low, high in (args, args[::-1]):
                if self._always(make(ops.LE, low, high), True):
                    return low if op is ops.MIN else high
        elif op is ops.AND or op is ops.OR:
            decisive = TRUE if op is ops.OR else FALSE
            for known, other in (args, args[::-1]):
                if known.op is ops.CONST:
                    return decisive if known is decisive else other
        elif op is ops.NOT and args[0].op is ops.CONST:
            return FALSE if args[0].value else TRUE
        elif op in (ops.SELECT, ops.BRANCH) and args[0].op is ops.CONST:
            return args[1] if args[0].value else args[2]
        return term
