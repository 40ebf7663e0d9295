"""What the engine is asked, and what it answers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from eqsat.engine.facts import Facts
from eqsat.language.rule import Rule
from eqsat.terms.cost import MODELS, CostModel
from eqsat.terms.term import Term

DEFAULT_EFFORT = 2
MAX_EFFORT = 4

# Why a run ended: nothing could be cheaper, no rule had anything new, or the budget ran out.
Stop = Literal["minimal", "saturated", "budget", "contradictory"]


class Query(NamedTuple):
    term: Term
    facts: Facts
    dialect: str


@dataclass
class Profile:
    """Where a run's time went. Passing one in changes no answer."""

    phase_seconds: Counter[str] = field(default_factory=Counter)
    rule_seconds: Counter[str] = field(default_factory=Counter)
    rule_matches: Counter[str] = field(default_factory=Counter)
    rule_firings: Counter[str] = field(default_factory=Counter)  # matches whose guard held


@dataclass(frozen=True)
class Config:
    rules: tuple[Rule, ...]
    cost: CostModel = field(default_factory=lambda: MODELS["ops"])
    effort: int = DEFAULT_EFFORT
    greedy: bool = False  # keep only the cheapest term after each round, as a compiler's simplifier does
    canonical: bool = False  # spell the result in one way, whatever the order of the input's operands
    witnesses: bool = True  # look for points that show a goal to be contingent
    trace: bool = False  # fill in `Outcome.steps` and `Outcome.replay`
    profile: Profile | None = None


@dataclass(frozen=True)
class Step:
    """One equality that the engine found. It holds under the facts and `conditions`."""

    before: Term
    after: Term | None  # None if the rule matched and its guard was not decided
    rule: Rule | None  # None where a product is multiplied out
    conditions: tuple[Term, ...] = ()  # of the arms that enclose it
    guard: Term | None = None  # as instantiated


class Outcome(NamedTuple):
    term: Term
    stop: Stop
    steps: tuple[Step, ...] = ()
    # The term that extraction gives from only the steps at these indices, the facts and the normal form.
    replay: Callable[[Iterable[int]], Term] | None = None
