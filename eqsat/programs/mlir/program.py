"""An MLIR module as a program."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from iree.compiler import ir

from eqsat.engine.query import DEFAULT_EFFORT
from eqsat.errors import EqsatError, SourceError
from eqsat.programs.bounds import Touched
from eqsat.programs.mlir import editing
from eqsat.programs.mlir.analysis import JOINS, Analysis, operators_in, position
from eqsat.programs.program import encoded
from eqsat.programs.rewriter import Rewriter
from eqsat.programs.site import Site

_MOST_ROUNDS = 4


class MlirProgram:
    dialect = "floor"
    effort = DEFAULT_EFFORT

    def __init__(self, text: str, origin: str) -> None:
        self.notes: list[str] = []
        self.context = ir.Context()
        self.context.allow_unregistered_dialects = True
        self.context.enable_multithreading(False)
        self._has_locations = " loc(" in text
        with self.context:
            try:
                self.module = ir.Module.parse(encoded(text))
            except ir.MLIRError as error:
                raise _located(error, text, origin) from None
            self.analysis = Analysis(self.module)

    def sites(self) -> Iterable[Site]:
        return [site for use in self.analysis.uses for site in use.sites if site.term.args]

    def touches(self) -> Iterable[Touched]:
        return self.analysis.touches

    def counts(self) -> Counter[str]:
        """The operators in the maps and sets. A constraint counts as one, and so does its `if`."""
        counts: Counter[str] = Counter()
        with self.context:
            for use in self.analysis.uses:
                counts += operators_in(use.structure, JOINS[use.operation.name][use.attribute])
        counts["all"] = counts.total()
        return counts

    def optimise(self, rewriter: Rewriter, share: bool, target: str | None) -> Counter[str]:
        if target:
            raise EqsatError("a target applies to the vector arithmetic of a .stmt file, not to MLIR")
        changes: Counter[str] = Counter()
        with self.context:
            for _ in range(_MOST_ROUNDS):  # an affine.min that is settled can be composed in its turn
                settled = changes["choices settled"]
                self._round(rewriter, changes)
                if changes["choices settled"] == settled:
                    break
            self.module.operation.verify()
        return changes

    def _round(self, rewriter: Rewriter, changes: Counter[str]) -> None:
        uses = self.analysis.uses
        rewriter.run(self.sites())
        edits = editing.choose([editing.edit_of(use, self.analysis) for use in uses])
        for use in editing.apply(uses, {edit.use: edit for edit in edits}, changes):
            for site in use.sites:
                if site.result:
                    rewriter.keep(site)
        self.analysis = Analysis(self.module)

    def text(self) -> str:
        return str(self.module.operation.get_asm(enable_debug_info=self._has_locations))


def _located(error: ir.MLIRError, text: str, origin: str) -> EqsatError:
    lines = text.split("\n")
    for diagnostic in error.error_diagnostics:
        line, column = position(diagnostic.location)
        if not 0 < line <= len(lines):
            return EqsatError(f"{origin}: {diagnostic.message}")
        return SourceError(diagnostic.message, lines[line - 1], column - 1, f"{origin}:{line}")
    return EqsatError(f"{origin}: {error.message}")
