"""How casts, shifts, bitwise operators and intrinsics are spelled."""

from __future__ import annotations

from functools import partial

from eqsat.errors import EqsatError
from eqsat.terms import ops
from eqsat.terms.calls import Call
from eqsat.terms.intrinsics import CAST, DEFINITIONS, SATURATING_CAST
from eqsat.terms.term import Term, const, make
from eqsat.terms.typed import SYMBOLS, apply, cast, literal_value
from eqsat.terms.types import INT, Type, type_named
from eqsat.terms.widths import SPELLINGS

_KINDS = {symbol: kind for kind, (symbol, _) in SYMBOLS.items()}
_LONGEST_UNTYPED_SHIFT = 4_096


def by_symbol(symbol: str, *args: Term) -> Term:
    """A shift or a bitwise operator. An unbounded integer can be shifted by a literal."""
    is_untyped = all(arg.type is INT for arg in args)
    if is_untyped and symbol in ("<<", ">>") and (amount := literal_value(args[1])) is not None:
        if abs(amount) > _LONGEST_UNTYPED_SHIFT:
            raise EqsatError(f"an unbounded integer can be shifted by at most {_LONGEST_UNTYPED_SHIFT:,}")
        op = ops.MUL if (symbol == "<<") == (amount >= 0) else ops.FLOOR_DIV
        shifted = make(op, args[0], const(1 << abs(amount)))
        return shifted if (value := literal_value(shifted)) is None else const(value)
    if args[0].type.name == "bool" and symbol in "&|~":
        raise EqsatError(f"{symbol} is bitwise; conditions are joined with && and ||, and negated with !")
    return apply(_KINDS[symbol], *args)


def named_type(call: str, name: Term) -> Type:
    if name.op is not ops.VAR:
        raise EqsatError(f"{call} takes a type first, as in {call}(u8, x)")
    type_ = type_named(name.value)
    if not type_.bits:
        raise EqsatError(f"{call} takes a fixed-width type, not {type_}")
    return type_


def _convert(kind: str, name: Term, value: Term) -> Term:
    return cast(named_type(kind, name), value, kind)


def _reinterpret(name: Term, value: Term) -> Term:
    type_ = named_type("reinterpret", name)
    if value.type.bits != type_.bits:
        raise EqsatError(f"reinterpret keeps the width, so it cannot turn {value.type} into {type_}")
    return cast(type_, value)


TYPED_CALLS = {
    **{kind: Call(partial(apply, kind), len(entry.operands.split())) for kind, entry in DEFINITIONS.items()},
    **{name: Call(partial(cast, type_), 1) for name, type_ in (SPELLINGS | {"int": INT}).items()},
    **{f"{n}_sat": Call(partial(cast, type_, kind=SATURATING_CAST), 1) for n, type_ in SPELLINGS.items()},
    **{kind: Call(partial(_convert, kind), 2) for kind in (CAST, SATURATING_CAST)},
    "reinterpret": Call(_reinterpret, 2),
}
