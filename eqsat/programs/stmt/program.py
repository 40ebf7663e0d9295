"""A .stmt file as a program, and the order of the passes over it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from eqsat.errors import EqsatError
from eqsat.programs.bounds import Touched
from eqsat.programs.rewriter import Rewriter
from eqsat.programs.site import Site
from eqsat.programs.stmt import ir
from eqsat.programs.stmt.accesses import touches
from eqsat.programs.stmt.analysis import Analysis, LoopBound
from eqsat.programs.stmt.arithmetic import OPERATORS
from eqsat.programs.stmt.branches import lift_branches, make_selects_lazy, prices_control_flow
from eqsat.programs.stmt.ir import Stmt
from eqsat.programs.stmt.loops import count_trips, trim_loops, trip_goals
from eqsat.programs.stmt.printer import show_stmt
from eqsat.programs.stmt.pruning import Pruner, Trips, drop_unused
from eqsat.programs.stmt.reader import read_stmt
from eqsat.programs.stmt.renaming import Renamer
from eqsat.programs.stmt.sharing import Sharer
from eqsat.terms import ops

LAST_WITH_EXTENTS = 21


class StmtProgram:
    dialect = "halide"
    effort = 0  # files are large, and more effort seldom removes more from them

    def __init__(self, text: str, origin: str, version: int | str | None) -> None:
        self.module = read_stmt(text, origin)
        self.analysis = Analysis(self.module, _loop_bound(version))
        self.notes: list[str] = []
        if version is None and self.analysis.loops:
            self.notes.append(
                "without --halide-version, loops give only what holds for both (min, extent) and (min, max)"
            )

    def sites(self) -> Iterable[Site]:
        return self.analysis.sites.values()

    def touches(self) -> Iterable[Touched]:
        return touches(self.analysis)

    def counts(self) -> Counter[str]:
        """Scalar operators of every type, with the `if`s and branches."""
        body = [statement for function in self.module.functions for statement in function.body]
        nodes = ir.all_nodes(body)
        counts = Counter([node.kind for node in nodes if node.kind in OPERATORS and node.type.lanes == 1])
        counts["if"] = sum(statement.kind == "if" for statement in ir.statements(body))
        counts["if"] += sum(len(node.args) // 2 for node in nodes if node.is_branch)
        counts["all"] = counts.total()
        return counts

    def optimise(self, rewriter: Rewriter, share: bool, target: str | None) -> Counter[str]:
        module, analysis = self.module, self.analysis
        changes: Counter[str] = Counter()
        trips = self._rewrite(rewriter)
        pruner = Pruner(module, trips, {closure.pack for closure in analysis.closures.values()}, changes)
        for function in module.functions:
            function.body = pruner.block(function.body)
        self._drop_unstarted_tasks()
        if analysis.loop_bound:
            trim_loops(analysis, rewriter, changes)
        for function in module.functions:
            if prices_control_flow(rewriter.cost):
                make_selects_lazy(function.body, rewriter.cost, changes)
                lift_branches(function.body, analysis.closures, changes)
        if target:
            from eqsat.programs.stmt.vectors import VectorRewriter  # loads the fixed-width types

            VectorRewriter(module).run(rewriter.thorough_scope(), target, changes, rewriter.checked)
        self._drop_unused(changes)
        if share:
            for function in module.functions:
                function.body = Sharer(module, analysis.closures, changes).block(function.body)
            self._drop_unused(changes)  # the lets that repeated an earlier one
        for function in module.functions:
            Renamer(module).block(function.body)
        return changes

    def _rewrite(self, rewriter: Rewriter) -> dict[Stmt, Trips]:
        """Simplifies every expression, and returns the loops that run never or once."""
        analysis = self.analysis
        at_most_once = trip_goals(analysis, analysis.loops, ops.LE, 1)
        rewriter.run(analysis.sites.values(), list(at_most_once.values()))
        for site in analysis.sites.values():
            if site.result:
                rewriter.keep(site)
                site.node.become(site.written(site.result))
        return count_trips(analysis, [loop for loop, goal in at_most_once.items() if goal.proved], rewriter)

    def _drop_unstarted_tasks(self) -> None:
        closures = self.analysis.closures
        remaining = {s for function in self.module.functions for s in ir.statements(function.body)}
        dead = set()
        for start in reversed(list(closures)):
            if start not in remaining:
                for task in closures.pop(start).tasks:
                    dead.add(task.function)
                    remaining.difference_update(ir.statements(task.function.body))
        self.module.items = [item for item in self.module.items if item not in dead]

    def _drop_unused(self, changes: Counter[str]) -> None:
        """Tasks come before their callers, which then pack only what is still unpacked."""
        done = set()
        for closure in self.analysis.closures.values():
            for task in closure.tasks:
                task.function.body = drop_unused(task.function.body, set(), changes)
                done.add(task.function)
            closure.repack(self.module)
        for function in self.module.functions:
            if function not in done:
                function.body = drop_unused(function.body, set(), changes)

    def text(self) -> str:
        return show_stmt(self.module)


def _loop_bound(version: int | str | None) -> LoopBound:
    if version is None:
        return None
    major = str(version).strip().removeprefix("v").partition(".")[0]
    if major != "main" and not (major.isascii() and major.isdigit() and len(major) < 5):
        raise EqsatError(f"a Halide version is a release, such as 21, or main; not {version!r}")
    return "max" if major == "main" or int(major) > LAST_WITH_EXTENTS else "extent"
