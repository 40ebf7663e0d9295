"""`sympy.simplify`, with the signs that the facts state as assumptions on the symbols."""

from __future__ import annotations

import signal
from typing import Any, NoReturn

import sympy

from eqsat.engine.query import Query
from eqsat.terms import ops
from eqsat.terms.term import Term, variables
from eqsat.terms.types import BOOL
from experiments.peers.peer import TIMEOUT_SECONDS, Peer
from experiments.peers.sympy_terms import from_sympy, to_sympy
from experiments.peers.translate import restate, variable_bounds


class Engine(Peer):
    version = sympy.__version__

    def simplify(self, query: Query) -> Term:
        term, facts = restate(query, "floor")
        starts, _ = variable_bounds(facts)
        symbols = {variable: _symbol(variable, starts.get(variable)) for variable in variables(term)}
        signal.signal(signal.SIGPROF, _give_up)
        signal.setitimer(signal.ITIMER_PROF, TIMEOUT_SECONDS, 0.1)
        try:
            with self.timed():  # SymPy already simplifies as it builds
                result = sympy.simplify(to_sympy(term, symbols))
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        return from_sympy(result)


def _symbol(variable: Term, start: Term | None) -> Any:
    if variable.type is BOOL:
        return sympy.Symbol(variable.value)
    known = start and start.op is ops.CONST and start.value >= 0
    sign = {"positive" if start.value else "nonnegative": True} if start and known else {}
    return sympy.Symbol(variable.value, integer=True, **sign)


def _give_up(*_: object) -> NoReturn:
    raise TimeoutError
