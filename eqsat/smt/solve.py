"""Decides a formula with a portfolio of methods, and makes its solutions small."""

from __future__ import annotations

from eqsat.smt.backend import UNKNOWN, Point, Solution, ask_z3
from eqsat.smt.formula import all_of, within
from eqsat.terms.evaluate import evaluate_all
from eqsat.terms.term import Term, variables, walk
from eqsat.terms.types import BOOL

_QUICK, _PATIENT = 30_000, 1_000_000
_BOXES = (1, 2, 4, 16, 256)


def solve(formula: Term) -> Solution:
    """Whether `formula` can hold, and where."""
    for steps in (_QUICK, _PATIENT):
        found = ask_z3(formula, steps)
        if found.status != "unknown":
            return found._replace(method="z3")
    return UNKNOWN


def _boxed(formula: Term, size: int) -> Term:
    return all_of([formula, *[within(v, -size, size) for v in variables(formula) if v.type is not BOOL]])


def smaller(formula: Term, point: Point) -> Point:
    """A solution near zero, given any solution."""
    for size in _BOXES:
        if size >= max(map(abs, point.values()), default=0):
            break
        if (found := ask_z3(_boxed(formula, size), _QUICK)).status == "sat":
            point = found.point
            break
    order = walk(formula)
    for name, value in point.items():
        for nearer in (False,) if isinstance(value, bool) else (0, 1, -1, 2, -2, abs(value)):
            if abs(nearer) <= abs(value) and evaluate_all(order, point | {name: nearer})[formula]:
                point = point | {name: nearer}
                break
    return point
