"""The operator table: each operator's spelling, type, meaning and cost, declared once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Protocol

from eqsat.errors import EqsatError
from eqsat.terms.types import BOOL, INT, Type, TypeMismatch


class Math(Protocol):
    """What a meaning may use besides Python's `+ - * &`, `2 **` and comparisons.

    The evaluator implements this over Python's integers, and the Z3 encoding over Z3's.
    """

    def ite(self, condition: Any, then: Any, otherwise: Any) -> Any: ...

    def div(self, a: Any, b: Any) -> Any:
        """Euclidean division, with `a / 0 == 0`."""

    def mod(self, a: Any, b: Any) -> Any:
        """Euclidean remainder, with `a % 0 == 0`."""


class Level(IntEnum):
    """How tightly an operator binds, loosest first."""

    LET = 0
    OR = 1
    AND = 2
    WORD_NOT = 3
    BIT_OR = 4
    BIT_XOR = 5
    BIT_AND = 6
    EQUALITY = 7
    ORDER = 8
    SHIFT = 9
    SUM = 10
    PRODUCT = 11
    PREFIX = 12
    ATOM = 13


ANY = Type("any")  # in a signature: one type, the same wherever it stands
OPS: dict[str, Op] = {}


@dataclass(frozen=True, eq=False, repr=False)
class Op:
    name: str  # also its spelling as a call, if it has no symbol
    signature: tuple[Type, ...] = ()  # the operands' types, then the result's
    meaning: Callable[..., Any] | None = None  # (math, *operands) -> value; total, even where undefined
    symbol: str = ""
    level: Level = Level.ATOM
    commutes: bool = False
    costly: bool = False  # loses ties under the default cost model
    latency: float = 1
    # Operands that are evaluated only when the first one has the given value.
    arms: Mapping[int, bool] = field(default_factory=dict)
    # (math, *operands) -> whether the operation is defined; None if it always is.
    defined: Callable[..., Any] | None = None

    def __post_init__(self) -> None:
        OPS[self.name] = self

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[object, ...]:
        return op_named, (self.name,)

    @property
    def arity(self) -> int:
        return len(self.signature) - 1

    @property
    def plain(self) -> Op:
        """The operator of the table that this one is at a fixed width, or else itself."""
        return self

    def result_type(self, operands: Sequence[Type]) -> Type:
        """The type of this operator's result; raises TypeMismatch if the operands do not fit."""
        shared = None
        for position, found in enumerate(operands):
            wanted = self.signature[position]
            if wanted is ANY:
                wanted = shared = shared or found
            if found is not wanted:
                raise TypeMismatch(self.symbol or self.name, position, wanted, found)
        return shared if shared and self.signature[-1] is ANY else self.signature[-1]


def op_named(name: str) -> Op:
    return OPS[name]


def _floor_div(m: Math, a: Any, b: Any) -> Any:
    return m.ite(b > 0, m.div(a, b), m.div(-a, -b))


def _floor_mod(m: Math, a: Any, b: Any) -> Any:
    return m.ite(b > 0, m.mod(a, b), -m.mod(-a, -b))


def _trunc_div(m: Math, a: Any, b: Any) -> Any:
    return m.ite(a >= 0, m.div(a, b), -m.div(-a, b))


def _trunc_mod(m: Math, a: Any, b: Any) -> Any:
    return m.ite(a >= 0, m.mod(a, b), -m.mod(-a, b))


def _division(name: str, meaning: Callable[..., Any], traps: bool) -> Op:
    defined = (lambda m, a, b: b != 0) if traps else None
    return Op(name, _ARITHMETIC, meaning, costly=True, latency=25, defined=defined)


def _choice(name: str, latency: float) -> Op:
    def meaning(m: Math, condition: Any, then: Any, otherwise: Any) -> Any:
        return m.ite(condition, then, otherwise)

    return Op(name, (BOOL, ANY, ANY, ANY), meaning, costly=True, latency=latency, arms={1: True, 2: False})


_ARITHMETIC = (INT, INT, INT)
_ORDER = (INT, INT, BOOL)
_LOGIC = (BOOL, BOOL, BOOL)

VAR = Op("var")
CONST = Op("const")

ADD = Op("add", _ARITHMETIC, lambda m, a, b: a + b, "+", Level.SUM, commutes=True)
SUB = Op("sub", _ARITHMETIC, lambda m, a, b: a - b, "-", Level.SUM)
MUL = Op("mul", _ARITHMETIC, lambda m, a, b: a * b, "*", Level.PRODUCT, commutes=True, latency=3)
NEG = Op("neg", (INT, INT), lambda m, a: -a, "-", Level.PREFIX)
MIN = Op("min", _ARITHMETIC, lambda m, a, b: m.ite(a <= b, a, b), commutes=True, costly=True, latency=2)
MAX = Op("max", _ARITHMETIC, lambda m, a, b: m.ite(a >= b, a, b), commutes=True, costly=True, latency=2)

EUCLID_DIV = _division("eucliddiv", lambda m, a, b: m.div(a, b), traps=False)
EUCLID_MOD = _division("euclidmod", lambda m, a, b: m.mod(a, b), traps=False)
FLOOR_DIV = _division("floordiv", _floor_div, traps=True)
FLOOR_MOD = _division("floormod", _floor_mod, traps=True)
TRUNC_DIV = _division("truncdiv", _trunc_div, traps=True)
TRUNC_MOD = _division("truncmod", _trunc_mod, traps=True)

LT = Op("lt", _ORDER, lambda m, a, b: a < b, "<", Level.ORDER)
LE = Op("le", _ORDER, lambda m, a, b: a <= b, "<=", Level.ORDER)
GT = Op("gt", _ORDER, lambda m, a, b: a > b, ">", Level.ORDER)
GE = Op("ge", _ORDER, lambda m, a, b: a >= b, ">=", Level.ORDER)
EQ = Op("eq", (ANY, ANY, BOOL), lambda m, a, b: a == b, "==", Level.EQUALITY, commutes=True)
NE = Op("ne", (ANY, ANY, BOOL), lambda m, a, b: a != b, "!=", Level.EQUALITY, commutes=True)

AND = Op("and", _LOGIC, lambda m, a, b: m.ite(a, b, False), "&&", Level.AND, arms={1: True})
OR = Op("or", _LOGIC, lambda m, a, b: m.ite(a, True, b), "||", Level.OR, arms={1: False})
NOT = Op("not", (BOOL, BOOL), lambda m, a: m.ite(a, False, True), "!", Level.PREFIX)

SELECT = _choice("select", latency=1)
BRANCH = _choice("branch", latency=4)  # a select that promises control flow: nothing leaves its arms

# `let(name == value, body)`, only ever made for printing: the parser substitutes a let as it reads it.
LET = Op("let", (BOOL, ANY, ANY))


@dataclass(frozen=True)
class Dialect:
    """Which division `/` and `%` spell."""

    name: str
    div: Op
    mod: Op


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("floor", FLOOR_DIV, FLOOR_MOD),
        Dialect("halide", EUCLID_DIV, EUCLID_MOD),
        Dialect("trunc", TRUNC_DIV, TRUNC_MOD),
    )
}
DIVISIONS = frozenset(op for dialect in DIALECTS.values() for op in (dialect.div, dialect.mod))
NON_FLOOR_DIVISIONS = DIVISIONS - {FLOOR_DIV, FLOOR_MOD}
DEFAULT_DIALECT = "floor"


def foreign_divisions(dialect: str, used: Iterable[Op]) -> frozenset[Op]:
    """What a result may not have: it divides only as its dialect does, or as the input does."""
    own = {DIALECTS[dialect].div, *used}
    kinds = [(other.div, other.mod) for other in DIALECTS.values()]
    return frozenset([op for kind in kinds if own.isdisjoint(kind) for op in kind])


def dialect_named(name: str) -> Dialect:
    if name not in DIALECTS:
        raise EqsatError(f"unknown dialect {name!r}; the dialects are {', '.join(DIALECTS)}")
    return DIALECTS[name]
