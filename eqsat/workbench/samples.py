"""Evaluates formulas at many points at once, to spare Z3 the questions that a sample answers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial

from eqsat.terms import ops
from eqsat.terms.evaluate import INTEGERS
from eqsat.terms.term import Term, walk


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
