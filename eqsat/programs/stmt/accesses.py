"""The loads and stores of a .stmt file as terms, with a variable for the lane of a vector."""

from __future__ import annotations

from collections.abc import Iterator

from eqsat.programs.bounds import Touched
from eqsat.programs.context import Context
from eqsat.programs.stmt.analysis import Analysis, narrow_range
from eqsat.programs.stmt.arithmetic import OPERATORS, operand_type
from eqsat.programs.stmt.ir import Expr
from eqsat.programs.stmt.types import BOOL, EXACT
from eqsat.terms import ops, types
from eqsat.terms.calls import CALLS
from eqsat.terms.term import Term, const, make


def touches(analysis: Analysis) -> Iterator[Touched]:
    for variable, node in analysis.opaque.items():
        if (operand := _inside_abs(node)) and operand in analysis.meanings:
            analysis.root.names.variables[variable].definition = CALLS["abs"].build(
                analysis.meanings[operand]
            )
    for access, writes, context in analysis.touches:
        buffer = access.symbol
        while buffer in analysis.packed:
            buffer = analysis.packed[buffer]
        index = access.args[0]
        lanes = _Lanes(analysis, context)
        lane = lanes.between(0, index.type.lanes - 1) if index.type.lanes > 1 else const(0)
        for predicate in access.args[1:]:
            if predicate.type.lanes > 1 and predicate.type.with_lanes(1) == BOOL:
                condition = lanes.value(predicate, lane)
                lanes.context = lanes.context.arm(condition)
        term = lanes.value(index, lane) if index.type.with_lanes(1) != BOOL else lanes.between(0, 1)
        yield Touched(buffer.spelling, writes, (term,), lanes.context)


def _inside_abs(node: Expr) -> Expr | None:
    """The `a` of `int32(abs(a))`, which mirrored edges use. Halide's bounds too take that cast to fit."""
    if node.kind == "cast" and node.args[0].calls("abs") and len(node.args[0].args) == 1:
        (operand,) = node.args[0].args
        return operand if operand.type == node.type else None
    return None


class _Lanes:
    def __init__(self, analysis: Analysis, context: Context) -> None:
        self.analysis = analysis
        self.context = context
        self._values: dict[tuple[Expr, Term], Term] = {}

    def between(self, low: int, high: int) -> Term:
        variable = self.context.names.new("_v", varies=True)
        self.context = self.context.within(variable, const(low), const(high))
        return variable

    def value(self, node: Expr, lane: Term) -> Term:
        if (node, lane) not in self._values:
            self._values[node, lane] = self.analysis.meanings.get(node) or self._vector(node, lane)
        return self._values[node, lane]

    def _vector(self, node: Expr, lane: Term) -> Term:
        element, args = node.type.with_lanes(1), node.args
        if element in EXACT or element == BOOL:
            if node.kind == "name" and node.symbol in self.analysis.definitions:
                return self.value(self.analysis.definitions[node.symbol], lane)
            if node.kind == "let":
                return self.value(args[1], lane)
            if node.kind in ("broadcast", "ramp") and all(a.type.with_lanes(1) == element for a in args[:2]):
                return self._repeated(node, lane)
            scalars = [Expr("literal", arg.type.with_lanes(1), []) for arg in args]
            if operand_type(Expr(node.kind, element, scalars)):
                return make(OPERATORS[node.kind], *[self.value(arg, lane) for arg in args])
            if operand := _inside_abs(node):
                return CALLS["abs"].build(self.value(operand, lane))
            if element != BOOL and (known := narrow_range(node)):
                return self.between(*known)
        return self.context.names.new("_v", types.BOOL if element == BOOL else types.INT, varies=True)

    def _repeated(self, node: Expr, lane: Term) -> Term:
        width = const(max(node.args[0].type.lanes, 1))
        inner, outer = const(0), lane
        if width.value > 1:
            inner, outer = make(ops.EUCLID_MOD, lane, width), make(ops.EUCLID_DIV, lane, width)
        base = self.value(node.args[0], inner)
        if node.kind == "broadcast" or base.type is types.BOOL:
            return base
        return make(ops.ADD, base, make(ops.MUL, self.value(node.args[1], inner), outer))
