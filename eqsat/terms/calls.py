"""What each name means as a call: an operator, or a shorthand that expands as it is read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce

from eqsat.errors import EqsatError
from eqsat.terms import ops
from eqsat.terms.ops import Op
from eqsat.terms.term import Term, const, make
from eqsat.terms.types import INT


@dataclass(frozen=True)
class Call:
    build: Callable[..., Term]
    arity: int
    variadic: bool = False  # takes `arity` operands or more

    @staticmethod
    def of(op: Op) -> Call:
        return Call(partial(make, op), op.arity)


def negate(a: Term) -> Term:
    """A negative literal is a constant, not an operator."""
    return const(-a.value) if a.op is ops.CONST and a.type is INT else make(ops.NEG, a)


def ceil_div(a: Term, b: Term) -> Term:
    if a.type.bits or b.type.bits:
        raise EqsatError("ceildiv takes unbounded integers; at a fixed width, write out the rounding")
    if b.op is ops.CONST and b.value > 1:
        return make(ops.FLOOR_DIV, make(ops.ADD, a, const(b.value - 1)), b)
    return negate(make(ops.FLOOR_DIV, negate(a), b))


def clamp(a: Term, low: Term, high: Term) -> Term:
    return make(ops.MAX, make(ops.MIN, a, high), low)


def _abs(a: Term) -> Term:
    return typed_calls()["abs"].build(a) if a.type.bits else make(ops.MAX, a, negate(a))


def typed_calls() -> dict[str, Call]:
    """Casts and intrinsics. They load on first use, so untyped input does not pay for them."""
    from eqsat.terms.typed_calls import TYPED_CALLS

    return TYPED_CALLS


def by_symbol(symbol: str, *args: Term) -> Term:
    """A shift or a bitwise operator."""
    from eqsat.terms import typed_calls

    return typed_calls.by_symbol(symbol, *args)


def _modular_indexing(a: Term, divisor: Term, modulus: Term) -> Term:
    return make(ops.FLOOR_MOD, a if divisor is const(1) else make(ops.FLOOR_DIV, a, divisor), modulus)


def _fold(op: Op, *args: Term) -> Term:
    return reduce(partial(make, op), args)


def _multiway(op: Op, *args: Term) -> Term:
    if len(args) % 2 == 0:
        raise EqsatError(f"{op.name} takes pairs of a condition and a value, and then a last value")
    result = args[-1]
    for position in range(len(args) - 3, -1, -2):
        result = make(op, args[position], args[position + 1], result)
    return result


CALLS: dict[str, Call] = {
    **{op.name: Call.of(op) for op in ops.OPS.values() if op.meaning and not op.symbol},
    **{op.name: Call(partial(_multiway, op), 3, variadic=True) for op in (ops.SELECT, ops.BRANCH)},
    **{op.name: Call(partial(_fold, op), 2, variadic=True) for op in (ops.MIN, ops.MAX)},
    "Min": Call(partial(_fold, ops.MIN), 1, variadic=True),
    "Max": Call(partial(_fold, ops.MAX), 1, variadic=True),
    "if_then_else": Call.of(ops.BRANCH),
    "FloorDiv": Call.of(ops.FLOOR_DIV),
    "mod": Call.of(ops.FLOOR_MOD),
    "Mod": Call.of(ops.FLOOR_MOD),
    "ceildiv": Call(ceil_div, 2),
    "CeilDiv": Call(ceil_div, 2),
    "ModularIndexing": Call(_modular_indexing, 3),
    "clamp": Call(clamp, 3),
    "abs": Call(_abs, 1),
}
