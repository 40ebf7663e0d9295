"""Reads rule files."""

from __future__ import annotations

import re
from collections.abc import Mapping
from itertools import filterfalse
from os import PathLike
from pathlib import Path

from eqsat.errors import EqsatError, SourceError
from eqsat.language.marks import GIVEN, RULE_CALLS
from eqsat.language.rule import DEFAULT_STAGE, STAGES, TYPED_STAGES, Rule, conjuncts, is_literal_name
from eqsat.terms.calls import Call
from eqsat.terms.evaluate import evaluate
from eqsat.terms.ops import CONST, DEFAULT_DIALECT, DIALECTS, OPS
from eqsat.terms.parser import UndeclaredBoolean, parse
from eqsat.terms.term import TRUE, Term, variables, walk
from eqsat.terms.types import BOOL, Type, widths_in_use

_CHOICES = {"dialect": tuple(DIALECTS), "stage": STAGES + TYPED_STAGES}
_TYPE_VARIABLE = re.compile(r"\s*type\s+(\w+)\s*=\s*(\S.*)")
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
    type_variables = None
    for number, whole_line in enumerate(text.splitlines(), start=1):
        line = whole_line.partition("#")[0].rstrip()
        try:
            if setting := _SETTING.fullmatch(line):
                key, value = setting.groups()
                if value not in _CHOICES[key]:
                    raise SourceError(f"a {key} is one of {', '.join(_CHOICES[key])}", line, setting.start(2))
                settings[key] = value
            elif declaration := _TYPE_VARIABLE.fullmatch(line):
                from eqsat.language.type_variables import TypeVariables  # untyped files never load the widths

                type_variables = type_variables or TypeVariables()
                type_variables.declare(declaration)
            elif line:
                texts = list(type_variables.instances(line)) if type_variables else [line]
                if not texts:
                    raise SourceError("no choice of types gives all the types that this rule names", line, 0)
                calls = _calls(is_typed=bool(type_variables) or settings["stage"] in TYPED_STAGES)
                instances = [_parse_rule(text, settings, calls, file, number) for text in texts]
                for rule in _possible(instances):
                    if rule.name in rules:
                        raise SourceError(f"line {rules[rule.name].line} has a rule of this name", line, 0)
                    rules[rule.name] = rule
        except SourceError as error:
            raise error.within(f"{file}:{number}") from None
    return list(rules.values())


def _calls(is_typed: bool) -> Mapping[str, Call]:
    if not is_typed:
        return RULE_CALLS
    from eqsat.language.typed_marks import TYPED_RULE_CALLS

    return TYPED_RULE_CALLS


def _possible(instances: list[Rule]) -> list[Rule]:
    """Leaves out the choices of types that a condition on the types alone excludes, unless that is all."""

    def is_excluded(rule: Rule) -> bool:
        closed = [
            part for part in conjuncts(rule.guard) if all(t.op.meaning or t.op is CONST for t in walk(part))
        ]
        return not all(evaluate(part, {}) for part in closed)

    return instances if len(instances) == 1 else list(filterfalse(is_excluded, instances)) or instances


def _parse_rule(
    line: str, settings: dict[str, str], calls: Mapping[str, Call], file: str, number: int
) -> Rule:
    match = _RULE.fullmatch(line)
    if match is None:
        raise SourceError("expected 'name: pattern => result if guard'", line, 0)
    parts = _parse_parts(match, settings["dialect"], calls)
    lhs, rhs, guard = parts["lhs"], parts.get("rhs"), parts.get("guard", TRUE)
    if rhs is not None:
        if "trigger" in parts:
            raise SourceError("only a lemma can have 'for'", line, match.start("trigger"))
        givens = [part for part in conjuncts(guard) if part.op is GIVEN]
        bound = {*variables(lhs, *givens), *filter(is_literal_name, variables(guard))}
        for part in ("rhs", "guard"):
            for name in variables(parts.get(part, TRUE)):
                if name not in bound:
                    offset = line.index(name.value, match.start(part))
                    raise SourceError(f"{name.value} is not on the left side", line, offset)
    dialect, stage = settings["dialect"], settings["stage"]
    if stage in STAGES and widths_in_use():
        inside = walk(*parts.values())
        if any(term.type.bits or (term.args and OPS.get(term.op.name) is not term.op) for term in inside):
            stage = TYPED_STAGES[0]
    return Rule(match["name"], lhs, rhs, guard, parts.get("trigger"), dialect, stage, file, number)


def _parse_parts(match: re.Match[str], dialect: str, calls: Mapping[str, Call]) -> dict[str, Term]:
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
            parts[part] = parse(match[part], dialect, types, calls, expect)
        except UndeclaredBoolean as error:
            types[error.name] = BOOL
            parts.clear()
        except SourceError as error:
            raise SourceError(error.message, match.string, match.start(part) + error.offset) from None
    return parts
