"""The bundled rule library."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import PurePath

from eqsat.errors import EqsatError
from eqsat.language.reader import parse_rules
from eqsat.language.rule import Rule

_TYPED_PREFIX = "fixed-"


@cache
def library() -> tuple[Rule, ...]:
    """The rules in `rules/` about unbounded integers, in the order of the files' names."""
    return _read(is_typed=False)


@cache
def typed_library() -> tuple[Rule, ...]:
    """The rules in `rules/fixed-*.rules`, each once for every choice of its types."""
    return _read(is_typed=True)


def typed_rules(rules: Iterable[Rule]) -> tuple[Rule, ...]:
    """The typed rules to run with `rules`. The bundled ones are implied, unless `without` has listed them."""
    own = tuple(rule for rule in rules if rule.is_typed)
    return own if own and own[0] in typed_library() else typed_library() + own


def _read(is_typed: bool) -> tuple[Rule, ...]:
    found = sorted(files("eqsat.rules").iterdir(), key=lambda file: file.name)
    return tuple(
        rule
        for file in found
        if file.name.endswith(".rules") and file.name.startswith(_TYPED_PREFIX) == is_typed
        for rule in parse_rules(file.read_text(encoding="utf-8"), f"rules/{file.name}")
    )


def topic(rule: Rule) -> str:
    """The name of the rule's file, without folder or ending."""
    return PurePath(rule.file).stem


def without(rules: Iterable[Rule], names: Iterable[str]) -> tuple[Rule, ...]:
    """`rules`, less those with one of the given names or topics."""
    rules, dropped = tuple(rules), {name.removesuffix(".rules") for name in names}
    if dropped - _names(*rules):
        rules = typed_library() + rules
    if unknown := dropped - _names(*rules):
        raise EqsatError(f"no rule or rule file is named {', '.join(sorted(unknown))}")
    return tuple(rule for rule in rules if dropped.isdisjoint(_names(rule)))


def _names(*rules: Rule) -> set[str]:
    return {name for rule in rules for name in (rule.name, rule.family, topic(rule))}
