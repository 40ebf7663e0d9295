"""Between SymPy's expressions, PyTorch's functions among them, and terms."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

import sympy

from eqsat.bench.engine import Unsupported
from eqsat.terms import ops
from eqsat.terms.calls import CALLS, negate
from eqsat.terms.term import Term, const, make, var, walk
from eqsat.terms.types import BOOL, INT

_BUILD: dict[ops.Op, Callable[..., Any]] = {
    ops.ADD: operator.add, ops.SUB: operator.sub, ops.MUL: operator.mul, ops.NEG: operator.neg,
    ops.MIN: sympy.Min, ops.MAX: sympy.Max, ops.FLOOR_DIV: operator.floordiv, ops.FLOOR_MOD: sympy.Mod,
    ops.LT: sympy.Lt, ops.LE: sympy.Le, ops.GT: sympy.Gt, ops.GE: sympy.Ge,
    ops.EQ: sympy.Eq, ops.NE: sympy.Ne, ops.AND: sympy.And, ops.OR: sympy.Or, ops.NOT: sympy.Not,
    ops.SELECT: lambda condition, a, b: sympy.Piecewise((a, condition), (b, True)),
}  # fmt: skip
_FOLDS = {
    **{build.__name__: op for op, build in _BUILD.items() if isinstance(build, type)},
    **dict.fromkeys(("FloorDiv", "CleanDiv"), ops.FLOOR_DIV),
    "PythonMod": ops.FLOOR_MOD,
}
_CALLS = {
    "ModularIndexing": "ModularIndexing",
    "Where": "select",
    "ITE": "select",
    "Abs": "abs",
    "Identity": "Min",
}


def to_sympy(root: Term, symbols: Mapping[Term, Any]) -> Any:
    built = dict(symbols)
    for term in walk(root):
        if term.op is ops.CONST:
            built[term] = sympy.sympify(term.value)
        elif term.op in _BUILD:
            built[term] = _BUILD[term.op](*[built[arg] for arg in term.args])
        elif term.args:
            raise Unsupported(term.op.name)
    return built[root]


def from_sympy(expr: Any) -> Term:
    """Subtractions are written as a printer would write them, so that they cost nothing extra."""
    kind = type(expr).__name__
    if expr.is_Symbol:
        return var(expr.name, INT if expr.is_integer else BOOL)
    if expr.is_Integer or expr in (sympy.true, sympy.false):
        return const(int(expr) if expr.is_Integer else bool(expr))
    if expr.is_Add:
        first, *rest = sorted(expr.args, key=lambda part: (part.could_extract_minus_sign(), part.is_Integer))
        total = from_sympy(first)
        for part in rest:
            op, size = (ops.SUB, -part) if part.could_extract_minus_sign() else (ops.ADD, part)
            total = make(op, total, from_sympy(size))
        return total
    if expr.is_Mul and expr.args[0] == -1:
        return negate(from_sympy(expr._new_rawargs(*expr.args[1:])))
    if expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer and expr.exp > 0):
        factors = expr.args if expr.is_Mul else [expr.base] * int(expr.exp)
        return reduce(partial(make, ops.MUL), map(from_sympy, factors))
    if kind in ("floor", "ceiling"):
        call = CALLS["floordiv" if kind == "floor" else "ceildiv"]
        return call.build(*map(from_sympy, expr.args[0].as_numer_denom()))
    if kind == "Piecewise" and expr.args[-1].cond == sympy.true:
        arms = [part for value, condition in expr.args[:-1] for part in (condition, value)]
        return CALLS["select"].build(*map(from_sympy, [*arms, expr.args[-1].expr]))
    if kind in _CALLS:
        return CALLS[_CALLS[kind]].build(*map(from_sympy, expr.args))
    if kind in _FOLDS:
        args = [*map(from_sympy, expr.args)]
        return make(ops.NOT, *args) if kind == "Not" else reduce(partial(make, _FOLDS[kind]), args)
    raise Unsupported(kind)
