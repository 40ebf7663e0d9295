"""What each format provides, and how a file is opened as one."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

from eqsat.errors import EqsatError
from eqsat.limits import collector_paused
from eqsat.programs.site import Site

if TYPE_CHECKING:
    from eqsat.programs.bounds import Touched
    from eqsat.programs.rewriter import Rewriter

Format = Literal["stmt", "mlir"]
FORMATS = ("stmt", "mlir")
COUNTED = ("min", "max", "/", "%", "select", "if", "all")

_NEWLINE = re.compile(r"\r\n?|\n")
_MLIR = re.compile(r'\s*(//|#|!\w+\s*=|%|"\w+\.\w+"|module\s*[{@a]|\w+\.\w+\s+(\w+\s+)?[@{])')


class Program(Protocol):
    dialect: str
    effort: int  # unless the user says otherwise
    notes: list[str]  # what the user should know about how it was read

    def sites(self) -> Iterable[Site]: ...

    def touches(self) -> Iterable[Touched]:
        """Every load and store."""

    def counts(self) -> Counter[str]:
        """How many it has of each kind in `COUNTED`."""

    def optimise(self, rewriter: Rewriter, share: bool, target: str | None) -> Counter[str]:
        """Changes the program in place, and counts the changes to its structure by kind."""

    def text(self) -> str: ...


def read_text(path: str | PathLike[str]) -> str:
    """A file, or standard input for `-`. Any bytes are kept, since a GPU kernel can hold them."""
    data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
    return data.decode("utf-8-sig", "surrogateescape")


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def origin_of(path: str | PathLike[str]) -> str:
    return "<stdin>" if path == "-" else str(path)


@collector_paused
def open_program(
    text: str,
    origin: str = "<input>",
    format: Format | None = None,
    halide_version: int | str | None = None,
) -> Program:
    """Reads `text`. By default its format follows from the suffix of `origin`, or from how it starts."""
    if not text.strip():
        raise EqsatError(f"{origin}: there is no program in it")
    if first := _NEWLINE.search(text):
        text = text.replace(first[0], "\n")
    if "\0" in text[:2] or text.startswith(("\udcff\udcfe", "\udcfe\udcff")):
        raise EqsatError(f"{origin}: this is not UTF-8 text; save it as UTF-8")
    suffix = Path(origin).suffix[1:].lower()
    chosen = format or (suffix if suffix in FORMATS else "mlir" if _MLIR.match(text) else "stmt")
    if chosen not in FORMATS:
        raise EqsatError(f"unknown format {chosen!r}; the formats are {', '.join(FORMATS)}")
    if chosen == "stmt":
        from eqsat.programs.stmt.program import StmtProgram

        return StmtProgram(text, origin, halide_version)
    try:
        from eqsat.programs.mlir.program import MlirProgram
    except ModuleNotFoundError as error:
        if not (error.name or "").startswith("iree"):
            raise
        raise EqsatError("reading MLIR needs its bindings: pip install 'eqsat[mlir]'") from None
    return MlirProgram(text, origin)
