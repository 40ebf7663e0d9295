"""The Python interface to whole programs."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import Any

from eqsat.programs.harvest import MOST_FACTS, cases_of
from eqsat.programs.program import Format, open_program, origin_of, read_text


def harvest(
    path: str | PathLike[str],
    *,
    format: Format | None = None,
    halide_version: int | str | None = None,
    most_facts: int = MOST_FACTS,
) -> list[dict[str, Any]]:
    """The expressions of a file, with their facts, as cases. Their `app` is the file's stem."""
    program = open_program(read_text(path), origin_of(path), format, halide_version)
    return list(cases_of(program, Path(path).stem, most_facts))
