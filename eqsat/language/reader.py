"""Reads rule files."""

from __future__ import annotations

import re
from os import PathLike
from pathlib import Path

from eqsat.errors import EqsatError, SourceError
from eqsat.language.marks import RULE_CALLS
from eqsat.language.rule import DEFAULT_STAGE, STAGES, Rule, is_literal_name
from eqsat.terms.ops import DEFAULT_DIALECT, DIALECTS
from eqsat.terms.parser import UndeclaredBoolean, parse
from eqsat.terms.term import TRUE, Term, variables
from eqsat.terms.types import BOOL, Type

_CHOICES = {"dialect": tuple(DIALECTS), "stage": STAGES}
_SETTING = re.compile(r"\s*(dialect|stage)\s+(\S+)\s*")
_RULE = re.compile(
    r"\s*(?P<name>[^\s:]+)\s*:(?P<lhs>.*?)(?:=>(?P<rhs>.*?))?"
    r"(?:(?<![\w.$])if(?![\w.$])(?P<guard>.*?))?(?:(?<![\w.$])for(?![\w.$])(?P<trigger>.*))?"
)


def read_rules(path: str | PathLike[str]) -> list[Rule]:
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise EqsatError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise EqsatError(f"{path}: not UTF-8 text") from None
    return parse_rules(text, str(path))


def parse_rules(text: str, file: str = "<rules>", dialect: str = DEFAULT_DIALECT) -> list[Rule]:
    settings = {"dialect": dialect, "stage": DEFAULT_STAGE}
    rules: dict[str, Rule] = {}
    for number, whole_line in enumerate(text.splitlines(), start=1):
        line = whole_line.partition("#")[0].rstrip()
        try:
            if setting := _SETTING.fullmatch(line):
                key, value = setting.groups()
                if value not in _CHOICES[key]:
                    raise SourceError(f"a {key} is one of {', '.join(_CHOICES[key])}", line, setting.start(2))
                settings[key] = value
            elif line:
                rule = _parse_rule(line, settings, file, number)
                if rule.name in rules:
                    raise SourceError(f"line {rules[rule.name].line} has a rule of this name", line, 0)
                rules[rule.name] = rule
        except SourceError as error:
            raise error.within(f"{file}:{number}") from None
    return list(rules.values())


def _parse_rule(line: str, settings: dict[str, str], file: str, number: int) -> Rule:
    match = _RULE.fullmatch(line)
    if match is None:
        raise SourceError("expected 'name: pattern => result if guard'", line, 0)
    parts = _parse_parts(match, settings["dialect"])
    lhs, rhs, guard = parts["lhs"], parts.get("rhs"), parts.get("guard", TRUE)
    if rhs is not None:
        if "trigger" in parts:
            raise SourceError("only a lemma can have 'for'", line, match.start("trigger"))
        bound = {*variables(lhs), *filter(is_literal_name, variables(guard))}
        for part in ("rhs", "guard"):
            for name in variables(parts.get(part, TRUE)):
                if name not in bound:
                    offset = line.index(name.value, match.start(part))
                    raise SourceError(f"{name.value} is not on the left side", line, offset)
    dialect, stage = settings["dialect"], settings["stage"]
    return Rule(match["name"], lhs, rhs, guard, parts.get("trigger"), dialect, stage, file, number)


def _parse_parts(match: re.Match[str], dialect: str) -> dict[str, Term]:
    """Parses each part of a rule. A name is boolean if any part uses it as one."""
    types: dict[str, Type] = {}
    parts: dict[str, Term] = {}
    wanted = [part for part in ("lhs", "rhs", "guard", "trigger") if match[part] is not None]
    if (alone := match["lhs"].strip()).isidentifier() and (match["rhs"] or "").strip() in ("true", "false"):
        types[alone] = BOOL
    while len(parts) < len(wanted):
        part = wanted[len(parts)]
        is_claim = part == "guard" or (part == "lhs" and match["rhs"] is None)
        expect = BOOL if is_claim else parts["lhs"].type if part == "rhs" else None
        try:
            parts[part] = parse(match[part], dialect, types, RULE_CALLS, expect)
        except UndeclaredBoolean as error:
            types[error.name] = BOOL
            parts.clear()
        except SourceError as error:
            raise SourceError(error.message, match.string, match.start(part) + error.offset) from None
    return parts
