"""A .stmt file as a program, and the order of the passes over it."""

from __future__ import annotations

from collections.abc import Iterable

from eqsat.errors import EqsatError
from eqsat.programs.site import Site
from eqsat.programs.stmt.analysis import Analysis, LoopBound
from eqsat.programs.stmt.printer import show_stmt
from eqsat.programs.stmt.reader import read_stmt

LAST_WITH_EXTENTS = 21


class StmtProgram:
    dialect = "halide"

    def __init__(
        self, text: str, origin: str, version: int | str | None, share: bool, target: str | None
    ) -> None:
        self.module = read_stmt(text, origin)
        self.analysis = Analysis(self.module, _loop_bound(version))
        self.notes = []
        if version is None and self.analysis.loops:
            self.notes.append(
                "without --halide-version, loops give only what holds for both (min, extent) and (min, max)"
            )

    def sites(self) -> Iterable[Site]:
        return self.analysis.sites.values()

    def text(self) -> str:
        return show_stmt(self.module)


def _loop_bound(version: int | str | None) -> LoopBound:
    if version is None:
        return None
    major = str(version).strip().removeprefix("v").partition(".")[0]
    if major != "main" and not (major.isascii() and major.isdigit() and len(major) < 5):
        raise EqsatError(f"a Halide version is a release, such as 21, or main; not {version!r}")
    return "max" if major == "main" or int(major) > LAST_WITH_EXTENTS else "extent"
