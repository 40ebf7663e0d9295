"""Reads and writes rules in the syntax of Halide's simplifier: `rewrite(lhs, rhs, predicate)`.

A rule is read as it applies to a scalar `Int(32)`, which Halide takes never to overflow, or to a boolean.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import partial
from typing import Literal

from eqsat.errors import EqsatError, SourceError
from eqsat.language.rule import Rule, conjuncts
from eqsat.smt.formula import all_of
from eqsat.smt.verify import prove_rule
from eqsat.terms import ops
from eqsat.terms.calls import Call
from eqsat.terms.evaluate import evaluate
from eqsat.terms.parser import UndeclaredBoolean, parse
from eqsat.terms.printer import show
from eqsat.terms.term import FALSE, TRUE, Term, substitute, var, variables, walk
from eqsat.terms.types import BOOL, Type
from eqsat.workbench.cpp import Site, Source
from eqsat.workbench.matching import is_constant

Kind = Literal["scalar", "vector", "float"]

_VECTOR = re.compile(r"\b(broadcast|ramp|slice|transpose|lanes_of|h_\w+)\s*\(")
_BEYOND_INTEGERS = {
    r"\bOverflow\s*\(": "it passes on Halide's mark for an overflow",
    r"\bis_m(in|ax)_value\s*\(|\.m(in|ax)\s*\(": "it depends on the limits of a type",
}
_TYPE = r"\w+(?:(?:->|\.)\w+(?:\(\))?)*?"
_NOISE = re.compile(rf"\bIRMatcher::|(?<=\bcast\(){_TYPE},")
# What the surrounding C++ asks of a type, and the answer for Int(32).
_TYPE_TESTS = {
    rf"\bno_overflow(_int|_scalar_int)?\({_TYPE}\)": "true",
    rf"\b{_TYPE}\.is_(int|int_or_uint|scalar|bool)\(\)": "true",  # a rule for booleans shows it in its terms
    rf"\b{_TYPE}\.is_(float|uint|vector)\(\)": "false",
}
# The C++ variables that tell a rule something of its operands, `a` and `b`.
_NON_ZERO, _ALIGNMENT = "denominator_non_zero", ("a_mod", "a_rem")
_MEANINGS = {
    _NON_ZERO: "b != 0",
    _ALIGNMENT[0]: "select(a_mod == 0, a == a_rem, a_mod > 0 && euclidmod(a, a_mod) == a_rem)",
}
_SAME = Call(lambda a: a, 1)
_CALLS = {
    **{op.name: Call.of(op) for op in (ops.MIN, ops.MAX, ops.SELECT, ops.EUCLID_MOD)},
    **dict.fromkeys(("fold", "likely", "likely_if_innermost", "cast"), _SAME),
    **dict.fromkeys(("overflows", "is_float"), Call(lambda a: FALSE, 1)),
    "neg": Call.of(ops.NOT),
    "can_prove": Call(lambda condition, *prover: condition, 1, variadic=True),
    "is_const": Call(lambda a, *value: var(f"is_const({show(a)})", BOOL), 1, variadic=True),
}
_DECLARED = re.compile(r"[xyzwuv]|c[0-5]")  # the wildcards that Halide's simplifier has
_INEXACT = re.compile(rf"\b(can_prove|is_const|likely\w*|neg|{_NON_ZERO}|{'|'.join(_ALIGNMENT)})\b")


@dataclass(frozen=True)
class HalideRule:
    file: str
    line: int
    text: str
    kind: Kind = "scalar"
    rule: Rule | None = None
    unsupported: str = ""  # why there is no rule
    used: tuple[str, ...] = ()  # the surrounding conditions that were taken into account
    ignored: tuple[str, ...] = ()  # and those that were not understood
    rewriter: int | None = None  # rules with the same one are tried in order
    exact: bool = False  # whether it is sure to fire when it matches and its guard holds


def read_halide_rules(text: str, file: str, dialect: str = "halide") -> list[HalideRule]:
    source = Source(text, file)
    return [_read(site, source.booleans, file, dialect) for site in source.sites()]


def _read(site: Site, booleans: dict[str, str], file: str, dialect: str) -> HalideRule:
    text = f"rewrite({', '.join(site.arguments)})"
    entry = partial(HalideRule, file, site.line, text)
    if _VECTOR.search(text):
        return entry("vector", unsupported="it is for vectors")
    used: list[str] = []
    ignored: list[str] = []
    for condition in site.conditions:
        expanded = booleans.get(condition, condition)
        holds = True if condition == _NON_ZERO else _holds_for_integers(expanded)
        if holds is False and re.fullmatch(rf"{_TYPE}\.is_float\(\)", expanded):
            return entry("float", unsupported="it is for floats")
        if holds is False:
            return entry(unsupported=f"it is for other types than Int(32): {condition}")
        (used if holds else ignored).append(condition)
    for pattern, reason in _BEYOND_INTEGERS.items():
        if re.search(pattern, text):
            return entry(unsupported=reason)
    if len(site.arguments) not in (2, 3):
        return entry(unsupported="rewrite takes a pattern, a result and at most one predicate")
    used += [name for name in _ALIGNMENT if re.search(rf"\b{name}\b", text)]
    known = [_MEANINGS[name] for name in used if name in _MEANINGS]
    texts = [_NOISE.sub("", part) for part in [*site.arguments, *known]]
    try:
        lhs, rhs, *guards = _terms(texts, site.operands, dialect)
    except EqsatError as error:
        return entry(unsupported=error.message if isinstance(error, SourceError) else str(error))
    rule = Rule(text, lhs, rhs, all_of(guards), dialect=dialect, file=file, line=site.line)
    exact = site.rewriter is not None and not ignored and not _INEXACT.search(" ".join([text, *used]))
    return entry(rule=rule, used=tuple(used), ignored=tuple(ignored), rewriter=site.rewriter, exact=exact)


def _holds_for_integers(condition: str) -> bool | None:
    """The value of a condition on types, or None if it is about something else."""
    for pattern, answer in _TYPE_TESTS.items():
        condition = re.sub(pattern, answer, condition)
    try:
        term = parse(condition, expect=BOOL)
    except EqsatError:
        return None
    return None if variables(term) else bool(evaluate(term, {}))


def _terms(texts: list[str], operands: list[str] | None, dialect: str) -> list[Term]:
    """The pattern, the result and the guards."""
    try:
        return _typed(texts, operands, dialect)
    except SourceError as error:
        try:  # Halide also writes a boolean literal as 0 or 1
            spelled = [re.sub(r"\b[01]\b", lambda m: show(TRUE if m[0] == "1" else FALSE), t) for t in texts]
            return _typed(spelled, operands, dialect)
        except SourceError:
            raise error from None


def _typed(texts: list[str], operands: list[str] | None, dialect: str) -> list[Term]:
    types: dict[str, Type] = {}
    while True:
        try:
            lhs = parse(texts[0], dialect, types, _CALLS)
            wildcards = {wildcard.value for wildcard in variables(lhs)}
            usual = ["condition", "true_value", "false_value"] if lhs.op is ops.SELECT else ["a", "b"]
            named = {
                n: arg for n, arg in zip(operands or usual, lhs.args, strict=False) if n not in wildcards
            }
            declared = types | {name: operand.type for name, operand in named.items()}
            rhs = parse(texts[1], dialect, declared, _CALLS, lhs.type)
            guards = [parse(text, dialect, declared, _CALLS, BOOL) for text in texts[2:]]
            break
        except UndeclaredBoolean as error:
            types[error.name] = BOOL
    for name in (variable.value for variable in variables(rhs, *guards)):
        if name not in {*wildcards, *named, *_ALIGNMENT} and not name.startswith("is_const("):
            raise EqsatError(f"{name} is not in the pattern")
    meant = {var(name, operand.type): operand for name, operand in named.items()}
    return [lhs, *(substitute(term, meant) for term in [rhs, *guards])]


def halide_guard(guard: Term, dialect: str) -> str:
    """A predicate: Halide folds a condition on constants, and must be asked to prove any other."""
    return " && ".join(
        (f"({show(part, dialect)})" if part.op is ops.OR else show(part, dialect))
        if is_constant(part)
        else f"can_prove({_folded(part, dialect)}, this)"
        for part in conjuncts(guard)
    )


def as_halide(rule: Rule) -> str | None:
    """The rewrite in Halide's syntax, if it has one there that is proved with Halide's division."""
    assert rule.rhs is not None
    dialect = rule.dialect
    parts = [show(rule.lhs, dialect), _folded(rule.rhs, dialect), halide_guard(rule.guard, dialect)]
    text = f"rewrite({', '.join(filter(None, parts))})"
    read = read_halide_rules(text, "")[0].rule
    declared = all(_DECLARED.fullmatch(name.value) for name in variables(rule.lhs))
    return (
        text if read and declared and prove_rule(read, undefined_variables=False).status == "proved" else None
    )


def _folded(term: Term, dialect: str) -> str:
    folds = {t: f"fold({show(t, dialect)})" for t in walk(term) if t.args and is_constant(t)}
    return folds.get(term) or show(term, dialect, folds)
