"""Typed terms into Halide, to compile and run, and out of the statements that it prints."""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import halide as hl
import numpy as np

from eqsat.programs.stmt import ir
from eqsat.programs.stmt.reader import read_stmt
from eqsat.terms import ops
from eqsat.terms.intrinsics import CAST, DEFINITIONS, SATURATING_CAST
from eqsat.terms.targets import kind_of
from eqsat.terms.term import Term, const, make, variables, walk
from eqsat.terms.typed import apply, cast
from eqsat.terms.types import Type, type_named

LANES = 16
_PYTHON = {
    **{
        name: getattr(operator, name)
        for name in ("add", "sub", "mul", "neg", "lt", "le", "gt", "ge", "eq", "ne")
    },
    "eucliddiv": operator.floordiv,
    "euclidmod": operator.mod,
    "shift_left": operator.lshift,
    "shift_right": operator.rshift,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "bitwise_not": operator.invert,
}
_PRINTED = {op.symbol or op.name: op for op in ops.OPS.values() if op.meaning and op is not ops.NEG}
_PRINTED |= {"/": ops.EUCLID_DIV, "%": ops.EUCLID_MOD}


def _halide_type(type_: Type) -> Any:
    return (hl.Int if type_.signed else hl.UInt)(type_.bits)


def _numpy_type(type_: Type) -> str:
    """By its C name, since Halide does not take the `long` that is NumPy's `int64` on Linux."""
    code = {8: "b", 16: "h", 32: "i", 64: "q"}[type_.bits]
    return code if type_.signed else code.upper()


def _pipeline(root: Term) -> tuple[Any, dict[Term, Any]]:
    """A vectorised function of one input buffer for each variable."""
    x, output = hl.Var("x"), hl.Func("output")
    inputs = {name: hl.ImageParam(_halide_type(name.type), 1, f"in_{name.value}") for name in variables(root)}
    made: dict[Term, Any] = {}
    for term in walk(root):
        kind, args = kind_of(term), [made[arg] for arg in term.args]
        if term.op is ops.VAR:
            made[term] = inputs[term][x]
        elif term.op is ops.CONST:
            made[term] = hl.cast(
                _halide_type(term.type), hl.i64(term.value) if term.value >> 31 > 0 else term.value
            )
        elif kind in (CAST, SATURATING_CAST):
            made[term] = getattr(hl, kind)(_halide_type(term.type), *args)
        else:
            made[term] = (_PYTHON.get(kind) or getattr(hl, kind))(*args)
    output[x] = made[root]
    output.vectorize(x, LANES)
    return output, inputs


def run(root: Term, columns: Mapping[Term, Sequence[int]]) -> list[int]:
    """What the code that Halide compiles for this machine gives at each row of the variables' values."""
    output, inputs = _pipeline(root)
    count = len(next(iter(columns.values())))
    padded = max(count, LANES)
    # Halide borrows these arrays, so they must outlive the run.
    arrays = {name: np.resize(np.array(columns[name], _numpy_type(name.type)), padded) for name in inputs}
    for name, parameter in inputs.items():
        parameter.set(hl.Buffer(arrays[name]))
    return list(np.asarray(output.realize([padded])).tolist()[:count])


def lifted_by_halide(root: Term) -> Term:
    """The vector expression in the statement that Halide prints once it has lowered the term."""
    output, inputs = _pipeline(root)
    output.bound(output.args()[0], 0, LANES)
    target = hl.Target("x86-64-linux-avx2-no_asserts-no_bounds_query-no_runtime")
    with TemporaryDirectory() as folder:
        path = Path(folder, "kernel.stmt")
        output.compile_to_lowered_stmt(str(path), list(inputs.values()), hl.StmtOutputFormat.Text, target)
        module = read_stmt(path.read_text(encoding="utf-8"), path.name)
    statements = [s for function in module.functions for s in ir.statements(function.body)]
    lets = {s.symbol: s.exprs[0] for s in statements if s.kind == "let"}
    [store] = [s for s in statements if s.kind == "store"]
    return _read(store.exprs[1], lets, {name.value: name for name in inputs})


def _read(node: ir.Expr, lets: dict[ir.Symbol, ir.Expr], names: Mapping[str, Term]) -> Term:
    if node.kind == "load":
        return names[node.symbol.spelling.removeprefix("in_").partition("$")[0]]
    if node.kind == "name":
        return _read(lets[node.symbol], lets, names)
    if node.kind == "let":
        return _read(node.args[1], lets | {node.symbol: node.args[0]}, names)
    args = [_read(arg, lets, names) for arg in node.args]
    if node.kind == "broadcast":
        return args[0]
    if node.kind == "call" and node.text in DEFINITIONS:
        return apply(node.text, *args)
    if node.kind in _PRINTED:
        return make(_PRINTED[node.kind], *args)
    type_ = type_named(f"{node.type.code}{node.type.bits}")
    if node.kind == "int":
        return const(node.value, type_)
    if node.kind == "cast" or node.text in ("reinterpret", SATURATING_CAST):
        return cast(type_, args[0], SATURATING_CAST if node.text == SATURATING_CAST else CAST)
    raise ValueError(f"Halide printed {node.kind} {node.text}, which is not fixed-point arithmetic")
