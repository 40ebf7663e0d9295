"""The bundled rule library."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import PurePath

from eqsat.errors import EqsatError
from eqsat.language.reader import parse_rules
from eqsat.language.rule import Rule


@cache
def library() -> tuple[Rule, ...]:
    """Every rule in `rules/`, in the order of the files' names."""
    found = sorted(files("eqsat.rules").iterdir(), key=lambda file: file.name)
    return tuple(
        rule
        for file in found
        if file.name.endswith(".rules")
        for rule in parse_rules(file.read_text(encoding="utf-8"), f"rules/{file.name}")
    )


def topic(rule: Rule) -> str:
    """The name of the rule's file, without folder or ending."""
    return PurePath(rule.file).stem


def without(rules: Iterable[Rule], names: Iterable[str]) -> tuple[Rule, ...]:
    """`rules`, less those with one of the given names or topics."""
    rules, dropped = tuple(rules), {name.removesuffix(".rules") for name in names}
    if unknown := dropped and dropped - {name for rule in rules for name in (rule.name, topic(rule))}:
        raise EqsatError(f"no rule or rule file is named {', '.join(sorted(unknown))}")
    return tuple(rule for rule in rules if rule.name not in dropped and topic(rule) not in dropped)
