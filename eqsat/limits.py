"""How large an input may be, and the room that inputs of that size need."""

from __future__ import annotations

import gc
import sys
import threading
from collections.abc import Callable
from contextlib import ContextDecorator

MAX_TOKENS = 200_000  # in one expression; this also bounds its nesting
MAX_DIGITS = 4_000  # in one constant
MAX_PRINTED_OPERATORS = 1_000_000  # beyond this, a term is printed with lets

_FRAMES_PER_TOKEN = 10


class _WhileInUse(ContextDecorator):
    """Changes a setting of the interpreter while any thread is inside. `change` returns how to undo that."""

    def __init__(self, change: Callable[[], Callable[[], object]]) -> None:
        self._change = change
        self._lock = threading.Lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._undo = self._change()
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._undo()


@_WhileInUse
def deep_recursion() -> Callable[[], object]:
    """Lifts Python's recursion limit.

    Calls from Python to Python use no C stack, so code under this guard must recurse directly or
    through list comprehensions, never through `map`, `sum`, `all` or a generator.
    """
    outside = sys.getrecursionlimit()
    sys.setrecursionlimit(max(outside, MAX_TOKENS * _FRAMES_PER_TOKEN))
    return lambda: sys.setrecursionlimit(outside)


@_WhileInUse
def collector_paused() -> Callable[[], object]:
    """Holds off the cycle collector, which would spend a fifth of a run scanning nodes that are all alive."""
    was_enabled = gc.isenabled()
    gc.disable()
    return gc.enable if was_enabled else lambda: None
