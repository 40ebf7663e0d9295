"""The types that a term can have."""

from __future__ import annotations

import re
from dataclasses import dataclass

from eqsat.errors import EqsatError


@dataclass(frozen=True, eq=False, repr=False)
class Type:
    name: str
    bits: int = 0  # only a fixed-width type has a width and a range
    low: int = 0
    high: int = 0

    @property
    def signed(self) -> bool:
        return self.low < 0

    def holds(self, other: Type) -> bool:
        """Whether every value of `other` is one of this fixed-width type."""
        return bool(other.bits) and self.low <= other.low and other.high <= self.high

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return type_named, (self.name,)


INT = Type("int")
BOOL = Type("bool")
FIXED_WIDTH = Type("fixed-width")  # only ever expected: of any type, over no unbounded variable
TYPES = {type_.name: type_ for type_ in (INT, BOOL)}  # `widths` adds the fixed-width types
FLOAT_NAME = re.compile(r"(b?f|b?float)(16|32|64)|float|double")
NO_FLOATS = "eqsat handles integers only, and floating-point arithmetic is out of its scope"


def widths_in_use() -> bool:
    """False while no fixed-width term can exist, so that untyped work never has to look for one."""
    return len(TYPES) > 2


def type_named(name: str) -> Type:
    if name in TYPES:
        return TYPES[name]
    from eqsat.terms.widths import SPELLINGS

    if FLOAT_NAME.fullmatch(name):
        raise EqsatError(f"{name}: {NO_FLOATS}")
    if name not in SPELLINGS:
        raise EqsatError(f"unknown type {name!r}; the types are {', '.join(TYPES)}")
    return SPELLINGS[name]


def needs_a_type(name: str) -> str:
    return f"{name} has no fixed-width type; declare one, as in {name}:u8"


class TypeMismatch(EqsatError):
    """An operand of the wrong type."""

    def __init__(self, operator: str, position: int, wanted: Type, found: Type) -> None:
        super().__init__(f"operand {position + 1} of {operator} must be {wanted}, not {found}")
        self.position = position
        self.wanted = wanted
