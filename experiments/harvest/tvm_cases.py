"""The indices, extents and predicates that TVM's default lowering leaves, with the facts in scope."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import tvm
import tvm_ffi  # type: ignore[import-not-found, unused-ignore]
from tvm import ir, prim, te, tirx

from eqsat.bench.engine import Case, Unsupported
from eqsat.terms import ops
from eqsat.terms.term import Term, const, make
from experiments.harvest.found import Found, as_cases, in_range
from experiments.harvest.tvm_programs import PROGRAMS
from experiments.peers.tvm_terms import from_tvm

SHAPES = {
    "even": (2, 16, 8, 32),
    "odd": (3, 6, 7, 10),
    "batch": ("n", 12, 14, 14),
    "image": (1, 8, "h", "w"),
    "symbolic": ("n", "c", "h", "w"),
}


@tvm.instrument.pass_instrument
class _LastSimplified:
    """Keeps the module as the last run of TVM's simplifier leaves it, and skips the passes after that."""

    module = None

    def should_run(self, module: Any, info: Any) -> bool:
        return self.module is None

    def run_after_pass(self, module: Any, info: Any) -> None:
        if info.name == "tirx.StmtSimplify":
            self.module = module


def harvest() -> Iterator[Case]:
    return as_cases(_expressions())


def _expressions() -> Iterator[Found]:
    for name, program in PROGRAMS.items():
        for shape in SHAPES.values():
            sizes = [
                te.var(size, "int64") if isinstance(size, str) else prim.IntImm("int64", size)
                for size in shape
            ]
            keeper: Any = _LastSimplified()
            with tvm.transform.PassContext(instruments=[keeper]):
                tvm.s_tir.pipeline.default_s_tir_pipeline()[0](program(*sizes).mod)
            reader = _Reader(name)
            symbols = [reader.term(size) for size in sizes if isinstance(size, ir.Var)]
            reader.statement(keeper.module["main"].body, [make(ops.LE, const(0), size) for size in symbols])
            yield from reader.found


class _Reader:
    def __init__(self, app: str) -> None:
        self.app = app
        self.found: list[Found] = []
        self.names: dict[Any, str] = {}

    def term(self, expr: Any) -> Term:
        return from_tvm(expr, self.name)

    def name(self, variable: Any) -> str:
        """TVM tells variables apart by identity, and names fused ones at great length."""
        if variable not in self.names:
            self.names[variable] = (
                variable.name if variable.name in ("n", "c", "h", "w") else f"i{len(self.names)}"
            )
        return self.names[variable]

    def statement(self, node: Any, facts: list[Term]) -> None:
        if isinstance(node, tirx.SeqStmt):
            for each in node.seq:
                self.statement(each, facts)
        elif isinstance(node, tirx.For):
            self.expression(node.extent, facts)
            end = self.term(node.min + node.extent)
            self.statement(node.body, [*facts, *in_range(self.term(node.loop_var), end, self.term(node.min))])
        elif isinstance(node, tirx.IfThenElse):
            for arm, known in zip(
                (node.then_case, node.else_case), self.arms(node.condition, facts), strict=True
            ):
                self.statement(arm, known)
        elif isinstance(node, tirx.BufferStore):
            for each in (*node.indices, node.value):
                self.expression(each, facts)
        elif hasattr(node, "body"):
            self.statement(node.body, facts)

    def arms(self, condition: Any, facts: list[Term]) -> tuple[list[Term], list[Term]]:
        self.expression(condition, facts)
        holds = self.term(condition)
        return [*facts, holds], [*facts, make(ops.NOT, holds)]

    def expression(self, root: Any, facts: list[Term]) -> None:
        """Records each largest piece of integer arithmetic."""

        def visit(node: Any) -> Any:
            if isinstance(node, ir.TensorLoad):
                for index in node.indices:
                    self.expression(index, facts)
                return tvm_ffi.WalkResult.SKIP
            if isinstance(node, ir.Call) and node.op.name.endswith("if_then_else"):
                for arm, known in zip(node.args[1:], self.arms(node.args[0], facts), strict=True):
                    self.expression(arm, known)
                return tvm_ffi.WalkResult.SKIP
            with suppress(Unsupported):
                self.found.append(Found(self.app, self.term(node), facts))
                return tvm_ffi.WalkResult.SKIP
            return tvm_ffi.WalkResult.ADVANCE

        tvm_ffi.structural_walk(root, (ir.Expr, visit), order=tvm_ffi.WalkOrder.PREORDER)
