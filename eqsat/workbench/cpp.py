"""Finds the `rewrite(...)` calls in C++ text, and the conditions that must hold for each to be reached."""

from __future__ import annotations

import re
from bisect import bisect
from itertools import pairwise
from typing import NamedTuple

from eqsat.errors import SourceError

_NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|^[ \t]*\#[^\n]*""", re.S | re.M
)
_TOKEN = re.compile(r"[(){},;]|&&|\|\|")
_CALL = re.compile(r"\brewrite\s*\(")
_REWRITER = re.compile(r"\brewriter\s*\(\s*(?:[\w:]+\s*\(([\w\s,]*)\))?")
_BOOL = re.compile(r"\bbool\s+(\w+)\s*=([^;]*);")
_IF_BEFORE = re.compile(r"\bif\s*$")
_CLOSER = {"(": ")", "{": "}"}


class Site(NamedTuple):
    line: int
    arguments: list[str]
    conditions: list[str]  # what is joined to the call by `&&`, and the tests of the `if` blocks around it
    rewriter: int | None  # calls with the same one are tried in order on one expression
    operands: list[str] | None  # the C++ names of that expression's operands


class _Group:
    """The text between two brackets."""

    def __init__(self, start: int, parent: _Group | None) -> None:
        self.start = self.end = start
        self.parent = parent
        self.cuts: list[tuple[int, int]] = []  # the separators that are directly inside
        self.previous: _Group | None = None  # the last group to close before this one opened


class Source:
    """C++ with its comments, strings and preprocessor lines blanked."""

    def __init__(self, text: str, file: str) -> None:
        self._code = _NOT_CODE.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), text)
        self._text, self._file = text, file
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._groups = self._bracket()
        self.booleans = {name: " ".join(value.split()) for name, value in _BOOL.findall(self._code)}

    def sites(self) -> list[Site]:
        rewriters = list(_REWRITER.finditer(self._code))
        starts = [rewriter.start() for rewriter in rewriters]
        found = []
        for match in _CALL.finditer(self._code):
            group, latest = self._groups[match.end()], bisect(starts, match.start()) - 1
            names = rewriters[latest][1] if latest >= 0 else None
            found.append(
                Site(
                    bisect(self._line_starts, match.start()),
                    self._arguments(group),
                    self._conditions(group),
                    latest if latest >= 0 else None,
                    None if latest < 0 else [name.strip() for name in (names or "").split(",")],
                )
            )
        return found

    def _bracket(self) -> dict[int, _Group]:
        group, closed = _Group(0, None), None
        groups = {}
        for token in _TOKEN.finditer(self._code):
            if token[0] in _CLOSER:
                group = groups[token.end()] = _Group(token.end(), group)
                group.previous = closed
            elif token[0] not in _CLOSER.values():
                group.cuts.append(token.span())
            elif group.parent is None or _CLOSER[self._code[group.start - 1]] != token[0]:
                raise self._error(f"this {token[0]!r} matches no bracket", token.start())
            else:
                group.end = token.start()
                group, closed = group.parent, group
        if group.parent is not None:
            raise self._error("this bracket is never closed", group.start - 1)
        group.end = len(self._code)
        return groups

    def _conditions(self, group: _Group) -> list[str]:
        found: list[str] = []
        while (parent := group.parent) is not None:
            if self._code[group.start - 1] == "(":
                at = bisect(parent.cuts, (group.start, 0))
                found += self._conjoined(parent, at, -1) + self._conjoined(parent, at, 1)
            elif (test := group.previous) and self._is_test_of(test, group):
                found.append(self._piece(test.start, test.end))
            group = parent
        return found

    def _is_test_of(self, test: _Group, block: _Group) -> bool:
        keyword = _IF_BEFORE.search(self._code, max(0, test.start - 20), test.start - 1)
        return keyword is not None and not self._piece(test.end + 1, block.start - 1)

    def _conjoined(self, group: _Group, at: int, step: int) -> list[str]:
        """The pieces on one side of piece `at` that only `&&` separates from it."""
        cuts, found = group.cuts, []
        while 0 <= (cut := min(at, at + step)) < len(cuts) and self._piece(*cuts[cut]) == "&&":
            at += step
            start = cuts[at - 1][1] if at else group.start
            found.append(self._piece(start, cuts[at][0] if at < len(cuts) else group.end))
        return found

    def _arguments(self, group: _Group) -> list[str]:
        commas = [start for start, _ in group.cuts if self._code[start] == ","]
        return [
            self._piece(left + 1, right) for left, right in pairwise([group.start - 1, *commas, group.end])
        ]

    def _piece(self, start: int, end: int) -> str:
        return " ".join(self._code[start:end].split())

    def _error(self, message: str, offset: int) -> SourceError:
        return SourceError(message, self._text, offset, f"{self._file}:{bisect(self._line_starts, offset)}")
