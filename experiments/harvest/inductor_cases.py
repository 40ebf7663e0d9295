"""The index expressions that Inductor's simplifier leaves, with static and with dynamic shapes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from eqsat.bench.engine import Case, Unsupported
from eqsat.terms.term import Term
from eqsat.terms.types import BOOL
from experiments.harvest.found import Found, as_cases, in_range
from experiments.harvest.inductor_capture import Index, capture
from experiments.harvest.inductor_models import MODELS
from experiments.peers.sympy import from_sympy


def harvest() -> Iterator[Case]:
    return as_cases(_expressions())


def _expressions() -> Iterator[Found]:
    for name in MODELS:
        for index in (*capture(name, dynamic=False), *capture(name, dynamic=True)):
            yield Found(name, from_sympy(index.expr), _facts(index))


def _facts(index: Index) -> list[Term]:
    facts = []
    for fact in index.facts:
        with suppress(Unsupported):  # a guard on floats
            facts.append(from_sympy(fact, BOOL))
    for variable, extent in index.ranges.items():
        facts += in_range(from_sympy(variable), from_sympy(extent))
    return facts
