"""`sympy.simplify`, with the signs that the facts state as assumptions on the symbols."""

from __future__ import annotations

import operator
import signal
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import sympy

from eqsat.bench.engine import Unsupported
from eqsat.engine.query import Query
from eqsat.sympy import Reader
from eqsat.terms import ops
from eqsat.terms.term import Term, variables, walk
from eqsat.terms.types import BOOL, INT, Type
from experiments.peers.peer import TIMEOUT_SECONDS, Peer
from experiments.peers.translate import restate, variable_bounds

_BUILD: dict[ops.Op, Callable[..., Any]] = {
    ops.ADD: operator.add, ops.SUB: operator.sub, ops.MUL: operator.mul, ops.NEG: operator.neg,
    ops.MIN: sympy.Min, ops.MAX: sympy.Max, ops.FLOOR_DIV: operator.floordiv, ops.FLOOR_MOD: sympy.Mod,
    ops.LT: sympy.Lt, ops.LE: sympy.Le, ops.GT: sympy.Gt, ops.GE: sympy.Ge,
    ops.EQ: sympy.Eq, ops.NE: sympy.Ne, ops.AND: sympy.And, ops.OR: sympy.Or, ops.NOT: sympy.Not,
    ops.SELECT: lambda condition, a, b: sympy.Piecewise((a, condition), (b, True)),
}  # fmt: skip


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
                result = sympy.simplify(_evaluated(term, symbols))
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
        return from_sympy(result, term.type)


def from_sympy(expr: Any, type_: Type = INT) -> Term:
    """The whole of `expr`: the reader alone would put a variable for a part that it does not know."""
    reader = Reader()
    term = reader.read(expr, type_)
    if not term or not all(leaf.is_Symbol for leaf in reader.leaves.values()):
        raise Unsupported("not integer arithmetic")
    return term


def _evaluated(root: Term, symbols: Mapping[Term, Any]) -> Any:
    built = dict(symbols)
    for term in walk(root):
        if term.op is ops.CONST:
            built[term] = sympy.sympify(term.value)
        elif term.op in _BUILD:
            built[term] = _BUILD[term.op](*[built[arg] for arg in term.args])
        elif term.args:
            raise Unsupported(term.op.name)
    return built[root]


def _symbol(variable: Term, start: Term | None) -> Any:
    if variable.type is BOOL:
        return sympy.Symbol(variable.value)
    known = start and start.op is ops.CONST and start.value >= 0
    sign = {"positive" if start.value else "nonnegative": True} if start and known else {}
    return sympy.Symbol(variable.value, integer=True, **sign)


def _give_up(*_: object) -> NoReturn:
    raise TimeoutError
