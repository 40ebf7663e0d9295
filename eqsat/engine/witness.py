"""Looks for a point where a goal is true and one where it is false. The evaluator checks both."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

import numpy as np

from eqsat.engine.facts import Fact, Facts
from eqsat.engine.nodes import Sum, atoms_within
from eqsat.engine.premises import root_context
from eqsat.engine.points import Points
from eqsat.engine.samples import POINTS, how_many
from eqsat.engine.workshop import Workshop
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate_all
from eqsat.terms.term import TRUE, Term, walk
from eqsat.terms.types import BOOL

Point = dict[str, int]
Witnesses = dict[str, Point]

_COMPARISONS = (ops.LE, ops.EQ, ops.NE)
_MOST_MOVES = 24
_POINTS_CHECKED = 3
_JITTER = np.resize(np.array([0, 0, 1, -1, 0, 2, -2, 0, 5, -5, 30, -30]), POINTS)
_STRIDES = np.resize(np.array([1, -1, 64, -64, 5_040, -5_040, 1 << 20]), POINTS)


class WitnessSearch:
    def __init__(self, workshop: Workshop) -> None:
        self._workshop = workshop
        self._groups: dict[Facts, list[tuple[set[Term], list[Fact]]]] = {}
        self._models: dict[int, Point | None] = {}

    def find(self, goal: Term, facts: Facts, moves: int = _MOST_MOVES) -> Witnesses | None:
        """Facts that share no variable with the goal are met separately, once for each scope."""
        names = {term for term in walk(goal) if term.op is ops.VAR} if facts.count else set()
        groups = self._linked(facts)
        related = [fact for variables, group in groups if variables & names for fact in group]
        found = self._search(goal, related, (True, False), moves)
        if len(found) < 2:
            return None
        elsewhere: Point = {}
        for variables, group in groups:
            if not variables & names:
                if id(group) not in self._models:
                    self._models[id(group)] = self._search(TRUE, group, (True,), _MOST_MOVES).get(True)
                if (model := self._models[id(group)]) is None:
                    return None
                elsewhere |= model
        return {"true": found[True] | elsewhere, "false": found[False] | elsewhere}

    def _linked(self, facts: Facts) -> list[tuple[set[Term], list[Fact]]]:
        """The facts, in groups that have no variable in common."""
        if facts not in self._groups:
            by_variable: dict[Term | None, list[Fact]] = {}
            for fact in (everything := facts.everything()):
                for name in fact.variables:
                    by_variable.setdefault(name, []).append(fact)
            groups, taken = [], set()
            for first in everything:
                if first not in taken:
                    taken.add(first)
                    group = [first]
                    for fact in group:
                        for name in fact.variables:
                            group += (
                                new := [other for other in by_variable.pop(name, ()) if other not in taken]
                            )
                            taken.update(new)
                    groups.append(({name for fact in group for name in fact.variables}, group))
            self._groups[facts] = groups
        return self._groups[facts]

    def _search(
        self, goal: Term, facts: list[Fact], wanted: tuple[bool, ...], moves: int
    ) -> dict[bool, Point]:
        workshop = self._workshop
        context, form = root_context(workshop, facts), workshop.normaliser.form(goal)
        first, opened = context.points, context.lets.opened
        form = opened(form)
        first.improve()
        conditions = [fact.condition for fact in facts]
        order = walk(goal, *conditions)
        names = [term for term in order if term.op is ops.VAR]
        found: dict[bool, Point] = {}
        for points in islice(_moves(first, [form, *context.facts]), moves + 1):
            samples = points.samples
            truth = samples.truth(form)
            for value in wanted:
                columns = () if value in found else np.flatnonzero(points.valid & (truth == value))
                for column in columns[:_POINTS_CHECKED]:
                    point = {
                        n.value: _plain(samples.of(opened(workshop.store.variable(n)))[column], n) for n in names
                    }
                    values = evaluate_all(order, point)
                    if (
                        values[goal] is not None
                        and values[goal] == value
                        and all(map(values.get, conditions))
                    ):
                        found[value] = point
                        break
            if len(found) == len(wanted):
                break
        return found


def _plain(value: int, name: Term) -> int:
    return bool(value) if name.type is BOOL else int(value)


def _moves(points: Points, conditions: list[Sum]) -> Iterator[Points]:
    """The samples, and then samples moved along one variable at a time to where a comparison changes."""
    yield points
    comparisons = [atom for atom in atoms_within(*conditions) if atom.op in _COMPARISONS and len(atom.args) == 1]
    for _ in range(2):
        for comparison in comparisons:
            difference = comparison.args[0]
            inside = atoms_within(difference)
            for name in [atom for atom in inside if not atom.args and atom.type is not BOOL]:
                samples = points.samples
                start, gap = samples.of(name.alone), samples.of(difference)
                rise = samples.moved(name, start + _STRIDES).of(difference) - gap
                step = gap * _STRIDES // (rise + (rise == 0)) * (rise != 0)
                moved = points.moved(name, start - step + _JITTER)
                yield moved
                if how_many(moved.valid) >= how_many(points.valid):
                    points = moved
