"""Evaluates formulas at many points at once, to spare Z3 the questions that a sample answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from random import Random

from eqsat.terms import ops
from eqsat.terms.evaluate import INTEGERS
from eqsat.terms.term import Term, walk
from eqsat.terms.types import BOOL

_VALUES = (0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 9, 12, 16, 24, -1, -1, -2, -2, -3, -4, -5, -6, -8, -12)


def sample_points(
    names: list[Term], near: Mapping[str, int], count: int, values: Sequence[int] = _VALUES
) -> list[dict[str, int]]:
    """Points with small values. In half of them, the names in `near` are close to a multiple of it."""
    random = Random(0)
    points = []
    for number in range(count):
        point = {v.value: random.random() < 0.5 if v.type is BOOL else random.choice(values) for v in names}
        if near and number % 2:
            scale = random.choice((1, 1, 1, 2, 3))
            for name, value in near.items():
                if random.random() > 1 / (len(near) + 1):
                    point[name] = value * scale + random.choice((0, 0, 0, 0, 1, -1))
        points.append(point)
    return points


class Samples:
    """Points, at which a name that is left out is zero. Every operator is taken as total."""

    def __init__(self, points: Sequence[Mapping[str, int]]) -> None:
        self.points = points
        self._columns: dict[Term, list[int]] = {}

    def values(self, root: Term) -> list[int]:
        columns = self._columns
        for term in walk(root):
            if term in columns:
                continue
            if term.op.meaning:
                columns[term] = list(
                    map(partial(term.op.meaning, INTEGERS), *[columns[a] for a in term.args])
                )
            elif term.op is ops.VAR:
                columns[term] = [point.get(term.value, 0) for point in self.points]
            else:
                columns[term] = [term.value] * len(self.points)
        return columns[root]

    def where(self, condition: Term) -> int:
        """The points at which `condition` holds, as a set of bits; the lowest is the first point."""
        return int("".join(["1" if value else "0" for value in reversed(self.values(condition))]) or "0", 2)
