"""Finds which of some items are needed, by Junker's QuickXplain."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import count
from math import inf
from typing import TypeVar

Item = TypeVar("Item")


def fewest(
    items: Sequence[Item], suffice: Callable[[list[Item]], bool], most_tests: float = inf
) -> list[Item]:
    """A sublist that suffices, given that `items` do. What is left when the tests run out is kept."""
    tests = count()

    def passes(positions: list[int]) -> bool:
        return next(tests) < most_tests and suffice([items[position] for position in sorted(positions)])

    def needed(kept: list[int], rest: list[int]) -> list[int]:
        if len(rest) <= 1:
            return rest
        first, second = rest[: len(rest) // 2], rest[len(rest) // 2 :]
        second = [] if passes(kept + first) else needed(kept + first, second)
        return ([] if second and passes(kept + second) else needed(kept + second, first)) + second

    if not items or passes([]):
        return []
    return [items[position] for position in needed([], list(range(len(items))))]
