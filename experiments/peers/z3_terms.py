"""Terms as Z3 expressions, written as a user of Z3 would write them: with its own div and mod."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import z3

from eqsat.bench.engine import Unsupported
from eqsat.terms import ops
from eqsat.terms.evaluate import INTEGERS
from eqsat.terms.term import Term, walk
from eqsat.terms.types import BOOL, INT

_LOGIC = {ops.AND: z3.And, ops.OR: z3.Or, ops.NOT: z3.Not}
_QUICK_STEPS = 200_000


class _Z3Math:
    """`ops.Math`. Constants stay Python's, so a constant divisor needs no test for zero."""

    def ite(self, condition: Any, then: Any, otherwise: Any) -> Any:
        choose = INTEGERS.ite if isinstance(condition, bool) else z3.If
        return choose(condition, then, otherwise)

    def div(self, a: Any, b: Any) -> Any:
        return self.ite(b == 0, 0, (z3.IntVal(a) if isinstance(a, int) else a) / b)

    def mod(self, a: Any, b: Any) -> Any:
        return self.ite(b == 0, 0, (z3.IntVal(a) if isinstance(a, int) else a) % b)


def to_z3(roots: Iterable[Term], built: dict[Term, Any]) -> list[Any]:
    """The conditions `roots`. Sub-terms are taken from, and added to, `built`."""
    roots = list(roots)
    for term in walk(*[root for root in roots if root not in built]):
        if term in built:
            continue
        if term.type not in (INT, BOOL):
            raise Unsupported(term.type.name)
        args = [built[arg] for arg in term.args]
        if term.op is ops.VAR:
            built[term] = (z3.Bool if term.type is BOOL else z3.Int)(term.value)
        elif term.op in _LOGIC:
            built[term] = _LOGIC[term.op](*args)
        else:
            built[term] = term.op.meaning(_Z3Math(), *args) if term.op.meaning else term.value
    return [z3.BoolSort().cast(built[root]) for root in roots]


def holds_somewhere(conditions: Iterable[Term]) -> bool | None:
    """Whether the conditions can all hold, or None if Z3 does not find out quickly."""
    solver = z3.SimpleSolver()
    solver.set(rlimit=_QUICK_STEPS, timeout=1000)
    solver.add(to_z3(conditions, {}))
    verdict = solver.check()
    return None if verdict == z3.unknown else bool(verdict == z3.sat)
