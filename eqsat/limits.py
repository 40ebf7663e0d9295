"""How large an input may be, and the room that inputs of that size need."""

from __future__ import annotations

import sys
import threading
from contextlib import ContextDecorator

MAX_TOKENS = 200_000  # in one expression; this also bounds its nesting
MAX_DIGITS = 4_000  # in one constant
MAX_PRINTED_OPERATORS = 1_000_000  # beyond this, a term is printed with lets

_FRAMES_PER_TOKEN = 10


class _DeepRecursion(ContextDecorator):
    """Lifts Python's recursion limit while any thread is inside.

    Calls from Python to Python use no C stack, so code under this guard must recurse directly or
    through list comprehensions, never through `map`, `sum`, `all` or a generator.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._outside = 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._outside = sys.getrecursionlimit()
                sys.setrecursionlimit(max(self._outside, MAX_TOKENS * _FRAMES_PER_TOKEN))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                sys.setrecursionlimit(self._outside)


deep_recursion = _DeepRecursion()
