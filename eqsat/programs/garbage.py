"""Keeps Python's cycle collector away from a program's tree, which it would otherwise scan over and over."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collecting_by_hand() -> Iterator[None]:
    """Inside, only `collect_young` frees cycles. Left alone, the collector takes half of the time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def collect_young() -> None:
    """Frees the cycles made since the last call, such as those of one run of the engine."""
    gc.collect(0)
