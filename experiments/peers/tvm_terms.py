"""Between TVM's expressions and terms. TVM's constructors fold nothing, so each side sees the same tree."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tvm import ir, prim

from eqsat.bench.engine import Unsupported
from eqsat.terms import ops
from eqsat.terms.term import Term, const, make, var, walk
from eqsat.terms.types import BOOL, INT

_NODES = {
    ops.ADD: prim.Add, ops.SUB: prim.Sub, ops.MUL: prim.Mul, ops.MIN: prim.Min, ops.MAX: prim.Max,
    ops.FLOOR_DIV: prim.FloorDiv, ops.FLOOR_MOD: prim.FloorMod,
    ops.TRUNC_DIV: prim.Div, ops.TRUNC_MOD: prim.Mod,
    ops.LT: prim.LT, ops.LE: prim.LE, ops.GT: prim.GT, ops.GE: prim.GE, ops.EQ: prim.EQ, ops.NE: prim.NE,
    ops.AND: prim.And, ops.OR: prim.Or, ops.NOT: prim.Not, ops.SELECT: prim.Select,
}  # fmt: skip
_OPS = {node: op for op, node in _NODES.items()}
_OPERANDS = {1: ("a",), 2: ("a", "b"), 3: ("condition", "true_value", "false_value")}


def to_tvm(*roots: Term) -> dict[Term, Any]:
    """TVM's form of every sub-term, over 64-bit integers."""
    built: dict[Term, Any] = {}
    for term in walk(*roots):
        args, dtype = [built[arg] for arg in term.args], "bool" if term.type is BOOL else "int64"
        if term.op is ops.VAR:
            built[term] = ir.Var(term.value, dtype)
        elif term.op is ops.CONST and term.value.bit_length() < 63:
            built[term] = prim.IntImm(dtype, int(term.value))
        elif term.op is ops.NEG:
            built[term] = prim.Sub(prim.IntImm(dtype, 0), *args)
        elif term.op in _NODES:
            built[term] = _NODES[term.op](*args)
        else:
            raise Unsupported(term.op.name)
    return built


def from_tvm(expr: Any, name: Callable[[Any], str] = lambda variable: variable.name) -> Term:
    if isinstance(expr, ir.Var | prim.IntImm):
        type_ = {"bool": BOOL, "int32": INT, "int64": INT}.get(str(expr.ty.dtype))
        if type_:
            return var(name(expr), type_) if isinstance(expr, ir.Var) else const(expr.value, type_)
    elif isinstance(expr, prim.Cast) and str(expr.ty.dtype) in ("int32", "int64"):  # indices fit both
        return from_tvm(expr.value, name)
    elif op := _OPS.get(type(expr)):
        return make(op, *[from_tvm(getattr(expr, field), name) for field in _OPERANDS[op.arity]])
    raise Unsupported(type(expr).__name__)
