"""The Python interface to whole programs. A program is a path, or its text with `text=`."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from time import process_time
from typing import Any, Unpack

from eqsat.api.scope import Scope
from eqsat.api.settings import Options
from eqsat.limits import collector_paused, deep_recursion
from eqsat.programs.cases import MOST_FACTS, cases_of
from eqsat.programs.footprint import Region, regions_of
from eqsat.programs.program import Format, Program, open_program, origin_of, read_text
from eqsat.programs.report import Optimised, wins_of
from eqsat.programs.rewriter import Rewriter

File = str | PathLike[str]
Version = int | str | None


def _opened(path: File | None, text: str | None, format: Format | None, version: Version) -> Program:
    if path is not None and text is None:
        return open_program(read_text(path), origin_of(path), format, version)
    if path is None and text is not None:
        return open_program(text.removeprefix("\ufeff"), "<text>", format, version)
    raise TypeError("give either a path or text=")


@deep_recursion
@collector_paused
def optimise(
    path: File | None = None,
    *,
    text: str | None = None,
    format: Format | None = None,
    halide_version: Version = None,
    share: bool = True,
    target: str | None = None,
    **options: Unpack[Options],
) -> Optimised:
    """Simplifies all the arithmetic of a program under the facts that its structure gives."""
    started = process_time()
    program = _opened(path, text, format, halide_version)
    options.setdefault("effort", program.effort)
    rewriter = Rewriter(program.dialect, **options)
    before = program.counts()
    changes = program.optimise(rewriter, share, target)
    return Optimised(
        program.text(),
        program.dialect,
        before,
        program.counts(),
        changes,
        wins_of(rewriter.rewritten),
        rewriter.checked,
        process_time() - started,
        program.notes,
    )


@deep_recursion
def harvest(
    path: File | None = None,
    *,
    text: str | None = None,
    format: Format | None = None,
    halide_version: Version = None,
    most_facts: int = MOST_FACTS,
) -> list[dict[str, Any]]:
    """The expressions of a program, with their facts, as cases. Their `app` is the file's stem."""
    program = _opened(path, text, format, halide_version)
    return list(cases_of(program, Path(path or "text").stem, most_facts))


@deep_recursion
def regions(
    path: File | None = None,
    *,
    text: str | None = None,
    format: Format | None = None,
    halide_version: Version = None,
    **options: Unpack[Options],
) -> list[Region]:
    """The symbolic interval of each buffer that a program reads and writes."""
    program = _opened(path, text, format, halide_version)
    options.setdefault("effort", program.effort)
    return regions_of(program.touches(), Scope(dialect=program.dialect, **options))
