"""Reads rule files of either syntax, and reaches a finding on each rule."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import Literal

from eqsat.language.reader import parse_rules
from eqsat.language.rule import Rule
from eqsat.smt.formula import all_of, negation
from eqsat.smt.result import Counterexample, Status
from eqsat.smt.verify import never_applies, prove_rule
from eqsat.terms import ops
from eqsat.terms.term import Term, substitute, walk
from eqsat.workbench.halide_rules import HalideRule, read_halide_rules
from eqsat.workbench.matching import matches

STATUSES = ("proved", "refuted", "unknown", "unsupported")

_CPP_SUFFIXES = (".cpp", ".cc", ".h")
_REWRITE_CALL = re.compile(r"^[^#\n]*\brewrite\s*\(", re.M)
_DIALECT_LINE = re.compile(r"^[ \t]*dialect[ \t]+\w+[ \t]*(#.*)?$", re.M)


@dataclass(frozen=True)
class Finding:
    place: str
    name: str
    status: Status | Literal["unsupported"]
    rule: Rule | None = None  # as it was checked
    counterexample: Counterexample | None = None
    never_applies: bool = False
    halide: HalideRule | None = None
    relies_on: tuple[str, ...] = ()  # the places of the rules that fire first wherever this one is wrong

    def __str__(self) -> str:
        head = f"{self.place}: {self.status} {self.name}"
        if self.halide and self.halide.unsupported:
            return f"{head}: {self.halide.unsupported}"
        notes = [str(self.counterexample)] if self.counterexample else []
        if self.never_applies:
            notes.append("its guard can never hold where its left side is defined")
        if self.halide and self.status == "refuted":
            notes += _context(self.halide)
        if self.relies_on:
            notes.append(
                f"wrong as written, but only where another rule fires first: {', '.join(self.relies_on)}"
            )
        return "\n  ".join([head, *notes])


def _context(entry: HalideRule) -> list[str]:
    notes = [f"surrounding conditions taken into account: {'; '.join(entry.used) or 'none found'}"]
    if entry.ignored:
        notes.append(f"surrounding conditions NOT taken into account: {'; '.join(entry.ignored)}")
    if entry.rewriter is not None:
        notes.append("also taken into account: earlier rules, and rules in these files that fold an operand")
        notes.append("NOT taken into account: earlier returns, and any other simplification of the operands")
    return notes


def read_any(text: str, file: str, dialect: str | None = None) -> list[Rule] | list[HalideRule]:
    """The rules in a file. With a dialect, `/` and `%` are read as its, whatever the file says."""
    if PurePath(file).suffix in _CPP_SUFFIXES or _REWRITE_CALL.search(text):
        return read_halide_rules(text, file, dialect or "halide")
    return parse_rules(_DIALECT_LINE.sub("", text), file, dialect) if dialect else parse_rules(text, file)


def audit(sources: Sequence[list[Rule] | list[HalideRule]]) -> Iterator[Finding]:
    """A finding for each rule of each file."""
    certain = [e for entries in sources for e in entries if isinstance(e, HalideRule) and e.exact]
    for entry in (entry for entries in sources for entry in entries):
        if isinstance(entry, Rule):
            yield _judge(entry, None)
        elif entry.rule is None:
            yield Finding(f"{entry.file}:{entry.line}", entry.text, "unsupported", halide=entry)
        elif (finding := _judge(entry.rule, entry)).status == "refuted" and entry.rewriter is not None:
            yield _in_context(finding, entry.rule, _passed_over(entry, entry.rule.lhs, certain))
        else:
            yield finding


def _judge(rule: Rule, halide: HalideRule | None) -> Finding:
    check = prove_rule(rule, undefined_variables=halide is None)  # Halide's operators skip no operand
    vacuous = check.status == "proved" and never_applies(rule)
    return Finding(rule.place, rule.name, check.status, rule, check.counterexample, vacuous, halide)


def _passed_over(entry: HalideRule, lhs: Term, certain: list[HalideRule]) -> list[tuple[str, Term]]:
    """The rules that get an expression before `entry` does, each with the condition that it did not fire.

    They are the earlier rules of its rewriter, and, since Halide simplifies operands first, the rules that
    would have turned a part of an operand into a literal.
    """
    found = []
    for other in certain:
        assert other.rule and other.rule.rhs
        earlier = (other.file, other.rewriter) == (entry.file, entry.rewriter) and other.line < entry.line
        targets = [lhs] * earlier + (walk(*lhs.args) if other.rule.rhs.op is ops.CONST else [])
        for target in targets:
            for bound, equations in matches(other.rule.lhs, target, commute=False):
                fires = all_of([*equations, substitute(other.rule.guard, bound)])
                found.append((other.rule.place, negation(fires)))
    return found


def _in_context(refuted: Finding, rule: Rule, spared: list[tuple[str, Term]]) -> Finding:
    """Judges a refuted rule again, on only those expressions that the other rules let through."""

    def judged(conditions: list[tuple[str, Term]]) -> Finding:
        guard = all_of([rule.guard, *(condition for _, condition in conditions)])
        return _judge(replace(rule, guard=guard), refuted.halide)

    finding = judged(spared) if spared else refuted
    if finding.status != "proved":
        return finding if finding.status == "refuted" else refuted
    for item in list(spared):
        fewer = [other for other in spared if other is not item]
        if (attempt := judged(fewer)).status == "proved":
            finding, spared = attempt, fewer
    return replace(finding, relies_on=tuple(dict.fromkeys(place for place, _ in spared)))
