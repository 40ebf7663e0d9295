"""The sample points of one place in a query. They are improved only if an answer would rest on too few."""

from __future__ import annotations

from collections.abc import Sequence

from eqsat.engine.clouds import PLENTY, Cloud, Clouds
from eqsat.engine.nodes import Atom, Sum
from eqsat.engine.samples import Values, how_many


class Points:
    """Samples, and in `valid` the points at which every fact holds."""

    def __init__(self, clouds: Clouds, facts: Sequence[Sum], cloud: Cloud, is_final: bool = False) -> None:
        self._clouds, self.facts = clouds, facts
        self.samples, self.valid, self._best = cloud
        self._is_final = is_final or how_many(cloud.valid) >= PLENTY
        self._refuted: set[Sum] = set()
        self._varying: set[Sum] = set()

    def narrowed(self, conditions: Sequence[Sum]) -> Points:
        valid = self.valid
        for condition in conditions:
            valid = valid & self.samples.truth(condition)
        cloud = Cloud(self.samples, valid, valid if how_many(valid) else self._best)
        return Points(self._clouds, [*conditions, *self.facts], cloud)

    def moved(self, changes: dict[Atom, Values]) -> Points:
        return Points(
            self._clouds, self.facts, Cloud.of(self.samples.moved(changes), self.facts), is_final=True
        )

    def allow(self, claim: Sum) -> bool:
        """Whether the claim holds at every valid point."""
        while claim not in self._refuted and not how_many(self.samples.truth(claim) < self.valid):
            if not self.improve():
                return True
        self._refuted.add(claim)
        return False

    def only_value(self, value: Sum) -> int | None:
        """The value that a sum has at every valid point, if it has but one."""
        while value not in self._varying:
            values = self.samples.of(value)[self._best]
            first = values[0]
            varies = values[-1] != first or how_many(values != first)
            if varies and self._best is self.valid:
                self._varying.add(value)
            elif not self.improve():
                return None if varies else int(first)
        return None

    def improve(self) -> bool:
        """Looks harder for valid points if there are few. Returns whether it did."""
        if self._is_final:
            return False
        self._is_final = True
        self.samples, self.valid, self._best = self._clouds.bred(self.facts)
        return True
