"""The index expressions that Inductor's simplifier leaves, with static and with dynamic shapes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from eqsat.bench.engine import Case, Unsupported
from experiments.harvest.found import Found, as_cases, in_range
from experiments.harvest.inductor_capture import capture
from experiments.harvest.inductor_models import MODELS
from experiments.peers.sympy_terms import from_sympy


def harvest() -> Iterator[Case]:
    return as_cases(_expressions())


def _expressions() -> Iterator[Found]:
    for name in MODELS:
        for index in (*capture(name, dynamic=False), *capture(name, dynamic=True)):
            facts = []
            for fact in index.facts:
                with suppress(Unsupported):  # a guard on floats
                    facts.append(from_sympy(fact))
            for variable, extent in index.ranges.items():
                facts += in_range(from_sympy(variable), from_sympy(extent))
            yield Found(name, from_sympy(index.expr), facts)
