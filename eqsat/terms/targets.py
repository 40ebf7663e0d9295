"""Targets: which intrinsics exist at which types, and what each operator costs.

An operator costs its weight for each 8 bits of its widest lane, since wider lanes fill more registers.
The weights are a model of throughput, not measurements.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import inf

from eqsat.errors import EqsatError
from eqsat.terms import ops
from eqsat.terms.intrinsics import CAST, INTRINSIC_NAMES, SATURATING_CAST
from eqsat.terms.term import Term, walk
from eqsat.terms.types import INT

_UNBOUNDED_BITS = 256
_MULTIPLIES = ("mul", "widening_mul", "widen_right_mul", "mul_shift_right", "rounding_mul_shift_right")
_WEIGHTS = dict.fromkeys(_MULTIPLIES, 2) | {op.name: 16 for op in ops.DIVISIONS}
_DIVISION_BY_LITERAL = 6  # a multiply-high, and shifts and adds to correct it

_UP_TO_16, _UP_TO_32 = "u8 i8 u16 i16", "u8 i8 u16 i16 u32 i32"
_ALL = f"{_UP_TO_32} u64 i64"


def kind_of(term: Term) -> str:
    """The name of the top operator, whatever its types."""
    return str(getattr(term.op, "kind", term.op.name))


def widest(term: Term) -> int:
    """The widest lane that the top operator reads or writes."""
    return max([_UNBOUNDED_BITS if t.type is INT else t.type.bits or 8 for t in (term, *term.args)])


@dataclass(frozen=True, eq=False)
class Target:
    """`intrinsics` lists, for each that exists, the types of the first operand at which it does.

    `i16:15` also requires that literal as the last operand, and `i16:u8` that type as the result.
    `weights` has an operator's name, alone or with the first operand's type; the usual weight is 1.
    """

    name: str
    intrinsics: Mapping[str, str]
    weights: Mapping[str, float] = field(default_factory=dict)

    def price(self, term: Term) -> float:
        """What the top operator costs; infinite for an intrinsic that does not exist here."""
        if not term.args:
            return 0
        kind, first, last = kind_of(term), term.args[0].type, term.args[-1]
        if kind == CAST and first.bits == term.type.bits:
            return 0
        if kind in INTRINSIC_NAMES:
            detail = term.type if kind == SATURATING_CAST else last.value if last.op is ops.CONST else None
            exists = self.intrinsics.get(kind, "").split()
            is_mixed = kind == "widening_mul" and first is not last.type and "mixed" not in exists
            if is_mixed or (first.name not in exists and f"{first}:{detail}" not in exists):
                return inf
        weight = self.weights.get(f"{kind} {first}") or self.weights.get(kind) or _WEIGHTS.get(kind, 1)
        if term.op.plain in ops.DIVISIONS and last.op is ops.CONST:
            weight = _DIVISION_BY_LITERAL
        return weight * widest(term) / 8

    def cost(self, root: Term) -> float:
        """What a term costs, with each shared sub-term paid for once."""
        return sum(map(self.price, walk(root)))


GENERIC = Target("generic", dict.fromkeys(INTRINSIC_NAMES, _ALL) | {"widening_mul": f"{_ALL} mixed"})

# SSE4.1 and AVX2, which have no 8-bit multiplies or shifts, and few 64-bit operations.
X86 = Target(
    "x86",
    {
        "saturating_add": _UP_TO_16,
        "saturating_sub": _UP_TO_16,
        "rounding_halving_add": "u8 u16",
        "mul_shift_right": "u16:16 i16:16",
        "rounding_mul_shift_right": "i16:15",
        "widening_mul": "u16 i16 u32 i32",
        "abs": "i8 i16 i32",
        SATURATING_CAST: "i16:i8 i16:u8 i32:i16 i32:u16",
    },
    {
        **{f"mul {name}": 6 for name in ("u8", "i8", "u64", "i64")},
        **{f"shift_{way} {name}": 2 for way in ("left", "right") for name in ("u8", "i8")},
        **{f"{choice} {name}": 2 for choice in ("min", "max") for name in ("u64", "i64")},
        "shift_right i64": 3,
    },
)

# AArch64 NEON.
ARM = Target(
    "arm",
    {
        **dict.fromkeys(("widening_add", "widening_sub", "widening_mul", "widening_shift_left"), _UP_TO_32),
        **dict.fromkeys(("widen_right_add", "widen_right_sub"), "u16 i16 u32 i32 u64 i64"),
        **dict.fromkeys(("halving_add", "halving_sub", "rounding_halving_add", "absd"), _UP_TO_32),
        **dict.fromkeys(("saturating_add", "saturating_sub"), _ALL),
        **dict.fromkeys(("rounding_shift_left", "rounding_shift_right"), _ALL),
        **dict.fromkeys(("mul_shift_right", "rounding_mul_shift_right"), "i16:15 i32:31"),
        "abs": "i8 i16 i32 i64",
        SATURATING_CAST: "u16:u8 i16:i8 i16:u8 u32:u16 i32:i16 i32:u16 u64:u32 i64:i32 i64:u32",
    },
    {"mul u64": 6, "mul i64": 6},
)

TARGETS = {target.name: target for target in (GENERIC, X86, ARM)}


def target_named(choice: str | Target) -> Target:
    if isinstance(choice, Target):
        return choice
    if choice not in TARGETS:
        raise EqsatError(f"unknown target {choice!r}; the targets are {', '.join(TARGETS)}")
    return TARGETS[choice]
