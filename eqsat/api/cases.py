"""Case files: JSON Lines, read as a stream."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from os import PathLike
from typing import Any, NamedTuple, TextIO

from eqsat.errors import EqsatError


class CaseLine(NamedTuple):
    number: int
    text: str

    def case(self) -> dict[str, Any]:
        """The case on this line; raises EqsatError if it holds none."""
        try:
            self.text.encode()
            case = json.loads(self.text)
        except UnicodeEncodeError:
            raise EqsatError("not UTF-8 text") from None
        except json.JSONDecodeError as error:
            raise EqsatError(f"not one JSON object on one line: {error.msg} (column {error.colno})") from None
        except (ValueError, RecursionError) as error:
            raise EqsatError(f"not readable as JSON: {error}") from None
        if not isinstance(case, dict):
            raise EqsatError("a case is one JSON object on one line")
        return case


def open_text(path: str | PathLike[str]) -> TextIO:
    """Opens a user's file, or standard input for `-`. Bytes that are not UTF-8 spoil only their own line."""
    source = sys.stdin.fileno() if path == "-" else path
    return open(source, encoding="utf-8-sig", errors="surrogateescape", closefd=path != "-")


def case_lines(path: str | PathLike[str]) -> Iterator[CaseLine]:
    """The lines of a case file that are not blank."""
    with open_text(path) as file:
        for number, text in enumerate(file, start=1):
            if not text.isspace():
                yield CaseLine(number, text)


def read_cases(path: str | PathLike[str]) -> list[dict[str, Any]]:
    """Every case in a file; raises EqsatError, with the place, at the first bad line."""
    cases = []
    for line in case_lines(path):
        try:
            cases.append(line.case())
        except EqsatError as error:
            raise EqsatError(f"{path}:{line.number}: {error}") from None
    return cases
