"""The operators on unbounded integers that the meanings of shifts and bitwise operators need."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from eqsat.terms.calls import CALLS, Call
from eqsat.terms.ops import Math, Op
from eqsat.terms.types import INT

LARGEST_EXPONENT = 128
WIDE_OPS: dict[str, Op] = {}


@dataclass(frozen=True, eq=False, repr=False)
class WideOp(Op):
    """Only definitions and rules can spell one, so it stays out of the operator table."""

    def __post_init__(self) -> None:
        WIDE_OPS[self.name] = self

    def __reduce__(self) -> tuple[object, ...]:
        return _wide_op, (self.name,)


def _power_of_two(m: Math, exponent: Any) -> Any:
    return 2 ** m.ite(exponent < 0, 0, m.ite(exponent > LARGEST_EXPONENT, LARGEST_EXPONENT, exponent))


# `pow2(n)` is 1 for a negative n, so `x * pow2(n) / pow2(-n)` shifts either way.
POW2 = WideOp("pow2", (INT, INT), _power_of_two)
MAGNITUDE = WideOp("magnitude", (INT, INT), lambda m, a: m.ite(a < 0, -a, a))
BIT_AND = WideOp("bit_and", (INT, INT, INT), lambda m, a, b: a & b, commutes=True)
BIT_OR = WideOp("bit_or", (INT, INT, INT), lambda m, a, b: a + b - (a & b), commutes=True)
BIT_XOR = WideOp("bit_xor", (INT, INT, INT), lambda m, a, b: a + b - 2 * (a & b), commutes=True)

WIDE_CALLS = CALLS | {name: Call.of(op) for name, op in WIDE_OPS.items()}


def _wide_op(name: str) -> Op:
    return WIDE_OPS[name]
