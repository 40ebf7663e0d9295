"""The fixed-width integer types. Importing this module is what makes them known."""

from __future__ import annotations

from typing import Any

from eqsat.terms.ops import Math
from eqsat.terms.types import TYPES, Type

WIDTHS = (8, 16, 32, 64)

_BY_SHAPE = {
    (bits, signed): Type(
        f"{'i' if signed else 'u'}{bits}", bits, -signed << bits - 1, (1 << bits - signed) - 1
    )
    for bits in WIDTHS
    for signed in (False, True)
}
FIXED = tuple(_BY_SHAPE.values())
U8, I8, U16, I16, U32, I32, U64, I64 = FIXED
TYPES.update({type_.name: type_ for type_ in FIXED})
# Each type by its own name and by Halide's.
SPELLINGS = {name: t for t in FIXED for name in (t.name, f"{'int' if t.signed else 'uint'}{t.bits}")}


def shaped(bits: int, signed: bool) -> Type | None:
    return _BY_SHAPE.get((bits, signed))


def wrap(m: Math, value: Any, type_: Type) -> Any:
    """The value of the type that has the same low bits."""
    modulus = 1 << type_.bits
    return m.mod(value - type_.low, modulus) + type_.low if type_.signed else m.mod(value, modulus)
