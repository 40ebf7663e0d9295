"""What each operator on fixed-width types means, as arithmetic on unbounded integers `a`, `b` and `c`."""

from __future__ import annotations

from typing import Literal, NamedTuple


class Definition(NamedTuple):
    """A type is named relative to the first operand's, T; see `RELATIVE_TYPES`."""

    operands: str
    result: str
    value: str
    overflow: Literal["wraps", "saturates", "never"] = "never"  # where the value does not fit the result
    requires: str = "true"  # where it is defined; `bits` is the width of T
    commutes: bool = False


RELATIVE_TYPES = {
    "T": "the same type",
    "S": "the same width, signed or not",
    "U": "the same width, unsigned",
    "N": "half the width",
    "W": "twice the width",
    "WI": "twice the width, signed",
    "WS": "twice the width, signed if an operand is",
}

_IN_WIDTH = "-bits < b && b < bits"
_IN_TWICE = "-2 * bits < b && b < 2 * bits"
_LEFT, _RIGHT = "a * pow2(b) / pow2(-b)", "a * pow2(-b) / pow2(b)"

# What plain code has besides casts and the operators of unbounded integers, which wrap.
OPERATORS = {
    "shift_left": Definition("T S", "T", _LEFT, "wraps", _IN_WIDTH),
    "shift_right": Definition("T S", "T", _RIGHT, "wraps", _IN_WIDTH),
    "bitwise_and": Definition("T T", "T", "bit_and(a, b)", commutes=True),
    "bitwise_or": Definition("T T", "T", "bit_or(a, b)", commutes=True),
    "bitwise_xor": Definition("T T", "T", "bit_xor(a, b)", commutes=True),
    "bitwise_not": Definition("T", "T", "-1 - a", "wraps"),
}

INTRINSICS = {
    "widening_add": Definition("T T", "W", "a + b", commutes=True),
    "widening_sub": Definition("T T", "WI", "a - b"),
    "widening_mul": Definition("T S", "WS", "a * b", commutes=True),
    "widening_shift_left": Definition("T S", "W", _LEFT, "wraps", _IN_TWICE),
    "widening_shift_right": Definition("T S", "W", _RIGHT, "wraps", _IN_TWICE),
    "widen_right_add": Definition("T N", "T", "a + b", "wraps"),
    "widen_right_sub": Definition("T N", "T", "a - b", "wraps"),
    "widen_right_mul": Definition("T N", "T", "a * b", "wraps"),
    "saturating_add": Definition("T T", "T", "a + b", "saturates", commutes=True),
    "saturating_sub": Definition("T T", "T", "a - b", "saturates"),
    "halving_add": Definition("T T", "T", "(a + b) / 2", commutes=True),
    "halving_sub": Definition("T T", "T", "(a - b) / 2", "wraps"),
    "rounding_halving_add": Definition("T T", "T", "(a + b + 1) / 2", commutes=True),
    "rounding_shift_left": Definition(
        "T S", "T", "(a * pow2(b) + pow2(-b) / 2) / pow2(-b)", "wraps", _IN_WIDTH
    ),
    "rounding_shift_right": Definition(
        "T S", "T", "(a * pow2(-b) + pow2(b) / 2) / pow2(b)", "wraps", _IN_WIDTH
    ),
    "mul_shift_right": Definition("T T U", "T", "a * b / pow2(c)", "saturates", "c < 2 * bits", True),
    "rounding_mul_shift_right": Definition(
        "T T U", "T", "(a * b + pow2(c) / 2) / pow2(c)", "saturates", "c < 2 * bits", True
    ),
    "absd": Definition("T T", "U", "magnitude(a - b)", commutes=True),
    "abs": Definition("T", "U", "magnitude(a)"),
    "sorted_avg": Definition("T T", "T", "(a + b) / 2", requires="a <= b"),
}

DEFINITIONS = OPERATORS | INTRINSICS
CAST, SATURATING_CAST = "cast", "saturating_cast"
INTRINSIC_NAMES = (*INTRINSICS, SATURATING_CAST)
