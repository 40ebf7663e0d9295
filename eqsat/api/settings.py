"""The options that every call shares."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from typing import Literal, TypedDict, Unpack

from eqsat.engine.query import DEFAULT_EFFORT, MAX_EFFORT, Config, Profile
from eqsat.errors import EqsatError
from eqsat.language.library import library, without
from eqsat.language.reader import read_rules
from eqsat.language.rule import Rule
from eqsat.terms.cost import CostChoice, cost_model

Extraction = Literal["tree", "dag", "exact"]
EXTRACTIONS = ("tree", "dag", "exact")
RuleSource = str | PathLike[str] | Rule


class Options(TypedDict, total=False):
    rules: RuleSource | Iterable[RuleSource]  # rule files to add; each rule is proved first
    without: str | Iterable[str]  # rules or rule files to leave out, by name
    cost: CostChoice
    effort: int
    extraction: Extraction
    canonical: bool
    greedy: bool
    check: bool  # have Z3 confirm each answer
    profile: Profile | None


@dataclass(frozen=True)
class Settings:
    """Options, checked and loaded."""

    config: Config
    extraction: Extraction
    check: bool


def load_settings(**options: Unpack[Options]) -> Settings:
    if unknown := options.keys() - Options.__annotations__:
        raise TypeError(f"unknown option {min(unknown)!r}")
    effort, extraction = options.get("effort", DEFAULT_EFFORT), options.get("extraction", "tree")
    if effort not in range(MAX_EFFORT + 1):
        raise EqsatError(f"effort must be a whole number from 0 to {MAX_EFFORT}, not {effort!r}")
    if extraction not in EXTRACTIONS:
        raise EqsatError(f"extraction must be one of {', '.join(EXTRACTIONS)}, not {extraction!r}")
    rules = library() + _proved(options.get("rules", ()))
    if dropped := options.get("without"):
        rules = without(rules, [dropped] if isinstance(dropped, str) else dropped)
    config = Config(
        rules,
        cost_model(options.get("cost", "ops")),
        effort,
        greedy=options.get("greedy", False),
        canonical=options.get("canonical", False),
        trace=extraction != "tree",
        profile=options.get("profile"),
    )
    return Settings(config, extraction, options.get("check", False))


def _proved(sources: RuleSource | Iterable[RuleSource]) -> tuple[Rule, ...]:
    listed = [sources] if isinstance(sources, str | PathLike | Rule) else sources
    rules = tuple(
        rule for item in listed for rule in ([item] if isinstance(item, Rule) else read_rules(item))
    )
    if rules:
        from eqsat.smt.verify import require_proved  # Z3 stays off the usual path

        require_proved(rules)
    return rules
