"""Decides a formula with a portfolio of methods, and makes its solutions small."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

from eqsat.smt.backend import UNKNOWN, UNSAT, Budget, Point, Solution, ask_z3
from eqsat.smt.cases import refute_by_cases
from eqsat.smt.formula import all_of, is_bitwise, is_nonlinear, within
from eqsat.smt.samples import Samples, sample_points
from eqsat.terms.evaluate import evaluate_all
from eqsat.terms.term import Term, variables, walk
from eqsat.terms.types import BOOL

_QUICK = 30_000  # Z3's steps
_BOXES = (1, 2, 4, 16, 256)
_TINY = (0, 0, 1, 1, 1, 2, 2, 3, -1, -2)
_MAX_EVALUATIONS = 5_000_000


class Effort(NamedTuple):
    """What to try after a quick call to Z3."""

    first_boxes: tuple[int, ...] = ()  # sizes of the values among which to look for a solution
    case_calls: int = 0  # calls to Z3 for a proof by cases
    boxes: tuple[int, ...] = ()  # as `first_boxes`, once that proof has failed
    samples: int = 0  # random points to try
    retries: tuple[int, ...] = ()  # steps for further calls, each with another seed


GLANCE = Effort()
BRIEF = Effort((4,), 40, (), 0, (300_000,))  # for a search, in which most formulas have a solution
PATIENT = Effort((), 400, _BOXES[1:], 10_000, (300_000, 1_000_000, 5_000_000))


def solve(formula: Term, effort: Effort = PATIENT) -> Solution:
    """Whether `formula` can hold, and where."""
    if is_bitwise(formula):
        from eqsat.smt.bitwise import solve_bitwise

        return solve_bitwise(formula, lambda plain: solve(plain, effort))
    for method, found in _attempts(formula, effort):
        if found.status != "unknown":
            return found._replace(method=method)
    return UNKNOWN


def _attempts(formula: Term, effort: Effort) -> Iterator[tuple[str, Solution]]:
    yield "z3", ask_z3(formula, _QUICK)
    if effort.case_calls and any(map(is_nonlinear, walk(formula))):
        yield from _in_boxes(formula, effort.first_boxes)
        yield "cases", UNSAT if refute_by_cases(formula, Budget(effort.case_calls)) else UNKNOWN
        yield from _in_boxes(formula, effort.boxes)
        yield "samples", _sampled(formula, effort.samples)
    for seed, steps in enumerate(effort.retries):
        yield "z3", ask_z3(formula, steps, random_seed=seed)


def _in_boxes(formula: Term, sizes: tuple[int, ...]) -> Iterator[tuple[str, Solution]]:
    for size in sizes:
        found = ask_z3(_boxed(formula, size), 4 * _QUICK)
        yield "small values", found if found.status == "sat" else UNKNOWN


def _sampled(formula: Term, count: int) -> Solution:
    """Products of many small unknowns can defeat Z3 where a few tries succeed."""
    if count * len(walk(formula)) > _MAX_EVALUATIONS:
        return UNKNOWN
    points = sample_points(variables(formula), {}, count, _TINY)
    hits = compress(points, Samples(points).values(formula))
    return next((Solution("sat", point) for point in hits), UNKNOWN)


def _boxed(formula: Term, size: int) -> Term:
    return all_of([formula, *[within(v, -size, size) for v in variables(formula) if v.type is not BOOL]])


def smaller(formula: Term, point: Point) -> Point:
    """A solution near zero, given any solution."""
    for size in () if is_bitwise(formula) else _BOXES:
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
