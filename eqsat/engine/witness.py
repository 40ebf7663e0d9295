"""Looks for a point where a goal is true and one where it is false. The evaluator checks both."""

from __future__ import annotations

from itertools import chain, islice

import numpy as np

from eqsat.engine.facts import Fact, Facts
from eqsat.engine.premises import root_context
from eqsat.engine.probes import probes
from eqsat.engine.workshop import Workshop
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate_all
from eqsat.terms.term import TRUE, Term, walk
from eqsat.terms.types import BOOL

Point = dict[str, int]
Witnesses = dict[str, Point]

_MOST_MOVES = 12
_POINTS_CHECKED = 3


class WitnessSearch:
    def __init__(self) -> None:
        self._groups: dict[Facts, list[tuple[set[Term], list[Fact]]]] = {}
        self._models: dict[int, Point | None] = {}

    def find(self, workshop: Workshop, goal: Term, facts: Facts) -> Witnesses | None:
        """Facts that share no variable with the goal are met separately, once for each scope."""
        names = {term for term in walk(goal) if term.op is ops.VAR} if facts.count else set()
        groups = self._linked(facts)
        related = [fact for variables, group in groups if variables & names for fact in group]
        found = self._search(workshop, goal, related, (True, False))
        if len(found) < 2:
            return None
        elsewhere: Point = {}
        for variables, group in groups:
            if not variables & names:
                if id(group) not in self._models:
                    self._models[id(group)] = self._search(workshop, TRUE, group, (True,)).get(True)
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
        self, workshop: Workshop, goal: Term, facts: list[Fact], wanted: tuple[bool, ...]
    ) -> dict[bool, Point]:
        context, form = root_context(workshop, facts), workshop.normaliser.form(goal)
        first, opened = context.points, context.lets.opened
        form = opened(form)
        first.improve()
        conditions = [fact.condition for fact in facts]
        order = walk(goal, *conditions)
        names = [term for term in order if term.op is ops.VAR]
        found: dict[bool, Point] = {}
        for points in chain([first], islice(probes(first, [form, *context.facts]), _MOST_MOVES)):
            samples = points.samples
            truth = samples.truth(form)
            for value in wanted:
                columns = () if value in found else np.flatnonzero(points.valid & (truth == value))
                for column in columns[:_POINTS_CHECKED]:
                    point = {
                        n.value: _plain(samples.of(opened(workshop.store.variable(n)))[column], n)
                        for n in names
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
