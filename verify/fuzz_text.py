"""Fuzzes the readers: damaged text must be refused cleanly, and what is read must print and read back."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from random import Random

from eqsat.errors import EqsatError
from eqsat.language.library import library
from eqsat.language.reader import parse_rules
from eqsat.programs.program import open_program
from eqsat.terms.parser import TOKEN, parse
from eqsat.terms.printer import show
from eqsat.terms.types import BOOL
from eqsat.workbench.halide_rules import read_halide_rules
from verify.fuzz_fixed_point import TYPED_NAMES, Generator
from verify.generate import random_case

_SPLICES = [
    *"( ) , + - * / % // < <= == != && || ! = => : # ; { } \" ' \\ . $ 0 1 -1 007 1.5 0x1F é ² ٣".split(),  # noqa: SIM905
    *"x p c0 min select abs clamp ceildiv mod let in if for not and true uint1 given rising fold a".split(),  # noqa: SIM905
    *(
        "\n",
        "\r\n",
        "\t",
        "\0",
        "\ufeff",
        "\u00a0",
        "\u2028",
        "/*",
        "9" * 5_000,
        "(" * 300,
        "dialect trunc\n",
    ),
]
_TYPES = {"p": BOOL, "q": BOOL, **TYPED_NAMES}
_STATEMENTS = Path(__file__).parent.parent / "tests/programs/files/every_construct.stmt"


def _term(text: str) -> str | None:
    term = parse(text, "trunc", _TYPES)
    return None if parse(show(term, "trunc"), "trunc", _TYPES) is term else "does not read back"


def _rule(text: str) -> str | None:
    for rule in parse_rules(text):
        (again,) = parse_rules(str(rule), dialect=rule.dialect)
        if replace(again, line=rule.line, stage=rule.stage) != rule:
            return "does not read back"
    return None


def _halide(text: str) -> str | None:
    silent = any(not entry.rule and not entry.unsupported for entry in read_halide_rules(text, "fuzz.cpp"))
    return "drops a rule without a reason" if silent else None


def _statement(text: str) -> str | None:
    printed = open_program(text, format="stmt", halide_version=21).text()
    return None if open_program(printed, format="stmt").text() == printed else "does not read back"


READERS: dict[str, Callable[[str], str | None]] = {
    "term text": _term,
    "rule text": _rule,
    "halide text": _halide,
    "typed text": _term,
    "stmt text": _statement,
}


def damaged_text(reader: str, random: Random) -> str:
    text = show(random_case(random, "simplify").term, "trunc")
    if reader == "rule text":
        text = str(random.choice(library()))
    elif reader == "typed text":
        text = show(Generator(random).case("simplify").term, "trunc")
    elif reader == "stmt text":
        text = _STATEMENTS.read_text(encoding="utf-8")
    elif reader == "halide text":
        text = f"if (ty.is_int() && rewrite({text}, fold(1 + 2) * a, can_prove(x < 3, this))) {{ }}"
    for _ in range(random.choice((0, 1, 1, 1, 2, 4))):
        start, end = random.choice([match.span() for match in TOKEN.finditer(text)] or [(0, 0)])
        splice = random.choice(["", f" {random.choice(_SPLICES)} ", random.choice(_SPLICES)])
        text = text[:start] + splice + text[random.choice((start, end)) :]
    return text


def text_fault(reader: str, text: str) -> str | None:
    try:
        return READERS[reader](text)
    except EqsatError as error:
        return None if str(error) else "is refused without a message"
    except Exception as error:
        return f"raises {type(error).__name__}"


def shrunk_text(reader: str, text: str) -> str:
    """Drops ever shorter runs of characters for as long as the fault stays the same."""
    fault, size = text_fault(reader, text), len(text)
    while size := size // 2:
        for start in reversed(range(0, len(text), size)):
            if text_fault(reader, shorter := text[:start] + text[start + size :]) == fault:
                text = shorter
    return text
