"""Sends queries with fixed-width terms to `fixed.run`. Untyped work loads no more of this package."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import wraps
from importlib import import_module
from typing import TypeVar
from weakref import WeakKeyDictionary

from eqsat.engine.facts import Facts
from eqsat.engine.query import Config, Query
from eqsat.terms.types import widths_in_use

Answer = TypeVar("Answer")
Entry = Callable[[Sequence[Query], Config], list[Answer]]

_typed_facts: WeakKeyDictionary[Facts, bool] = WeakKeyDictionary()


def also_typed(entry: Entry[Answer]) -> Entry[Answer]:
    """Typed queries go to the function of the same name in `fixed.run`."""

    @wraps(entry)
    def routed(queries: Sequence[Query], config: Config) -> list[Answer]:
        marks = [_is_typed(query) for query in queries] if widths_in_use() else []
        if not any(marks):
            return entry(queries, config)
        typed_entry = getattr(import_module("eqsat.engine.fixed.run"), entry.__name__)
        typed = iter(typed_entry([q for q, mark in zip(queries, marks, strict=True) if mark], config))
        plain = iter(entry([q for q, mark in zip(queries, marks, strict=True) if not mark], config))
        return [next(typed if mark else plain) for mark in marks]

    return routed


def _is_typed(query: Query) -> bool:
    from eqsat.terms.typed import is_typed

    unseen = []
    scope: Facts | None = query.facts
    while scope is not None and scope not in _typed_facts:
        unseen.append(scope)
        scope = scope.parent
    found = scope is not None and _typed_facts[scope]
    for scope in reversed(unseen):
        found = _typed_facts[scope] = found or is_typed(*scope.conditions)
    return found or is_typed(query.term)
