"""Halide's types, and how to infer those that a .stmt file leaves out."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

_NUMERIC = re.compile(r"(u?int|b?float)(\d{1,3})(?:x(\d{1,9}))?")
_ALLOCATION = re.compile(r"allocate\s+([\w.$:]+)\s*\[\s*(\w*)")
_TYPE_CHECK = re.compile(r"assert\s*\(\s*([\w.$:]+)\.type\s*==\s*(?:\(uint32\)\s*)?([0-9]{1,9})")
_CODES = ("int", "uint", "float", "handle", "bfloat")  # as in halide_type_code_t


class Type(NamedTuple):
    code: str  # int, uint, float, bfloat, handle, or one of the two below
    bits: int = 0
    lanes: int = 1  # 0 if not known

    def __str__(self) -> str:
        return f"{self.code}{self.bits}" + (f"x{self.lanes}" if self.lanes > 1 else "")

    def with_lanes(self, lanes: int) -> Type:
        return self if lanes == self.lanes else Type(self.code, self.bits, lanes)


UNKNOWN = Type("unknown")  # a load does not say what it loads; the other operand may tell
MIXED = Type("mixed")  # operands of different types, which Halide never writes
HANDLE = Type("handle", 64)
BOOL = Type("uint", 1)
INT32 = Type("int", 32)
INT64 = Type("int", 64)
# The arithmetic that is taken not to overflow, and so can be read as that of the integers.
EXACT = (INT32, INT64)
MODELLED = (INT32, BOOL, INT64)


@lru_cache(maxsize=1024)
def numeric_type(text: str) -> Type | None:
    match = _NUMERIC.fullmatch(text)
    return Type(match[1], int(match[2]), int(match[3] or 1)) if match else None


def element_types(text: str) -> dict[str, Type]:
    """What each buffer holds, by its allocation or the check of its type, where all of that name agree."""
    found: dict[str, Type] = {}
    declared = [(name, numeric_type(written) or HANDLE) for name, written in _ALLOCATION.findall(text)]
    for name, code in _TYPE_CHECK.findall(text):
        kind, bits = int(code) % 256, int(code) // 256 % 256
        declared.append((name, Type(_CODES[kind], bits) if kind < len(_CODES) else UNKNOWN))
    for name, type_ in declared:
        stored = Type("uint", 8) if type_ == BOOL else type_
        found[name] = stored if found.get(name, stored) == stored and stored.lanes == 1 else UNKNOWN
    return found


def common_type(a: Type, b: Type) -> Type:
    """The type of two operands, which Halide makes equal."""
    if a == b:
        return a
    if a.lanes and b.lanes and a.lanes != b.lanes:
        return MIXED.with_lanes(max(a.lanes, b.lanes))
    known = b if a.code == UNKNOWN.code else a if b.code == UNKNOWN.code or a[:2] == b[:2] else MIXED
    return known.with_lanes(a.lanes or b.lanes)


def value_range(type_: Type) -> tuple[int, int]:
    """The least and the greatest value of an integer type."""
    if type_.code == "uint":
        return 0, 2**type_.bits - 1
    return -(2**type_.bits // 2), 2**type_.bits // 2 - 1
