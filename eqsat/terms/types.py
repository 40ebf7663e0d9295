"""The types that a term can have."""

from __future__ import annotations

from dataclasses import dataclass

from eqsat.errors import EqsatError


@dataclass(frozen=True, eq=False, repr=False)
class Type:
    name: str

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return type_named, (self.name,)


INT = Type("int")
BOOL = Type("bool")
TYPES = {type_.name: type_ for type_ in (INT, BOOL)}


def type_named(name: str) -> Type:
    if name not in TYPES:
        raise EqsatError(f"unknown type {name!r}; the types are {', '.join(TYPES)}")
    return TYPES[name]


class TypeMismatch(EqsatError):
    """An operand of the wrong type."""

    def __init__(self, operator: str, position: int, wanted: Type, found: Type) -> None:
        super().__init__(f"operand {position + 1} of {operator} must be {wanted}, not {found}")
        self.position = position
        self.wanted = wanted
