"""An expression found in a compiler's output, and its line in a case file."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from eqsat.bench.engine import Case
from eqsat.terms import ops
from eqsat.terms.printer import show
from eqsat.terms.term import Term, const, count_operators, make

ZERO = const(0)
MOST_OPERATORS = 250  # a few written-out trees are so large that they would decide every total


class Found(NamedTuple):
    app: str
    term: Term
    facts: list[Term]


def in_range(variable: Term, end: Term, start: Term = ZERO) -> list[Term]:
    return [make(ops.LE, start, variable), make(ops.LT, variable, end)]


def as_cases(found: Iterable[Found]) -> Iterator[dict[str, Any]]:
    """The distinct expressions that have an operator, in the floor dialect."""
    distinct = dict.fromkeys((app, term, tuple(facts)) for app, term, facts in found)
    for number, (app, term, facts) in enumerate(distinct):
        if 0 < count_operators(term) <= MOST_OPERATORS:
            texts = [*dict.fromkeys(map(show, facts))]
            yield {
                "id": f"{app}/{number}",
                "app": app,
                "dialect": "floor",
                "expr": show(term),
                "facts": texts,
            }


def write_cases(cases: Iterable[Case], path: Path) -> Path:
    text = "".join(json.dumps(case) + "\n" for case in cases)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path
