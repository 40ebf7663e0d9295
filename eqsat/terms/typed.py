"""Operators at fixed-width types: one `Op` for each name and signature, made from its definition."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from eqsat.errors import EqsatError
from eqsat.terms import ops
from eqsat.terms.bits import WIDE_CALLS
from eqsat.terms.evaluate import INTEGERS, evaluate
from eqsat.terms.intrinsics import CAST, DEFINITIONS, SATURATING_CAST
from eqsat.terms.ops import Level, Math, Op
from eqsat.terms.parser import parse
from eqsat.terms.printer import digits
from eqsat.terms.term import TRUE, Term, const, make, substitute, var, variables, walk
from eqsat.terms.types import BOOL, INT, Type, TypeMismatch
from eqsat.terms.widths import shaped, wrap

OPERANDS = (var("a"), var("b"), var("c"))
SYMBOLS = {
    "shift_left": ("<<", Level.SHIFT),
    "shift_right": (">>", Level.SHIFT),
    "bitwise_and": ("&", Level.BIT_AND),
    "bitwise_or": ("|", Level.BIT_OR),
    "bitwise_xor": ("^", Level.BIT_XOR),
    "bitwise_not": ("~", Level.PREFIX),
}
# The operators of unbounded integers whose value may not fit the operands' type.
_WRAPPING = (ops.ADD, ops.SUB, ops.MUL, ops.NEG, ops.FLOOR_DIV, ops.EUCLID_DIV, ops.TRUNC_DIV, ops.EUCLID_MOD)
_MOST_IN_A_LITERAL = 64  # terms, in a constant expression that takes its type from the other operand


@dataclass(frozen=True, eq=False, repr=False)
class TypedOp(Op):
    """Its value is `wide` at the operands' values, wrapped into the result's type if it `wraps`."""

    kind: str = ""  # what targets call it
    wide: Term = field(default=TRUE)
    wraps: bool = False
    requires: Term = field(default=TRUE)

    def __post_init__(self) -> None:
        pass  # the operator table is by name, and these share their names

    def __reduce__(self) -> tuple[object, ...]:
        return typed_op, (self.kind, self.signature)

    @property
    def plain(self) -> Op:
        return ops.OPS.get(self.kind, self)

    def __str__(self) -> str:
        return self.symbol or self.name


@cache
def typed_op(kind: str, signature: tuple[Type, ...]) -> TypedOp:
    """`signature` has the operands' types and then the result's."""
    result, operands = signature[-1], OPERANDS[: len(signature) - 1]
    spelling: dict[str, Any] = {"name": kind}
    wide, requires, wraps = operands[0], TRUE, False
    if kind == CAST:
        spelling, wraps = {"name": result.name}, result is not INT and not result.holds(signature[0])
    elif kind == SATURATING_CAST:
        spelling, wide = {"name": f"{result}_sat"}, saturated(wide, result)
    elif kind in DEFINITIONS:
        definition = DEFINITIONS[kind]
        wide, wraps = _parsed(definition.value), definition.overflow == "wraps"
        if kind.endswith("shift_right") and not signature[1].signed:
            wraps = False  # only a shift to the left can overflow
        if definition.overflow == "saturates":
            wide = saturated(wide, result)
        requires = substitute(_parsed(definition.requires), {var("bits"): const(signature[0].bits)})
        spelling["commutes"] = definition.commutes and len(signature) == 3 and signature[0] is signature[1]
        spelling["symbol"], spelling["level"] = SYMBOLS.get(kind, ("", Level.ATOM))
    else:
        plain = ops.OPS[kind]
        wide, wraps = make(plain, *operands), plain in _WRAPPING
        requires = make(ops.NE, operands[1], const(0)) if plain.defined else TRUE
        spelling |= {key: getattr(plain, key) for key in ("symbol", "level", "commutes", "costly")}
    value_order, requirement_order = walk(wide), walk(requires)

    def meaning(m: Math, *values: Any) -> Any:
        value = _interpreted(value_order, m, values)
        return wrap(m, value, result) if wraps else value

    def defined(m: Math, *values: Any) -> Any:
        return _interpreted(requirement_order, m, values)

    return TypedOp(
        **spelling,
        signature=signature,
        meaning=meaning,
        defined=None if requires is TRUE else defined,
        kind=kind,
        wide=wide,
        wraps=wraps,
        requires=requires,
    )


@cache
def _parsed(text: str) -> Term:
    return parse(text, "floor", calls=WIDE_CALLS)


def _interpreted(order: list[Term], m: Math, operands: Sequence[Any]) -> Any:
    values = dict(zip(OPERANDS, operands, strict=False))
    for term in order:
        if term.op.meaning:
            values[term] = term.op.meaning(m, *[values[arg] for arg in term.args])
        elif term.op is ops.CONST:
            values[term] = term.value
    return values[order[-1]]


def saturated(value: Term, type_: Type) -> Term:
    return make(ops.MAX, make(ops.MIN, value, const(type_.high)), const(type_.low))


def is_typed(*roots: Term) -> bool:
    """Whether any part has a fixed-width type."""
    return any(term.type.bits for term in walk(*roots))


def cast(type_: Type, value: Term, kind: str = CAST) -> Term:
    """`value` wrapped, or saturated, into the type. A literal stays a literal."""
    if value.type is BOOL:
        return make(ops.SELECT, value, const(1, type_), const(0, type_))
    if value.type is type_:
        return value
    op = typed_op(kind, (value.type, type_))
    assert op.meaning is not None
    return const(op.meaning(INTEGERS, value.value), type_) if value.op is ops.CONST else make(op, value)


def constant(value: int, type_: Type) -> Term:
    """The literal of the type that has the same low bits."""
    return const(wrap(INTEGERS, value, type_) if type_.bits else value, type_)


def literal_value(term: Term) -> int | None:
    """The value of a small expression of untyped literals."""
    if term.type is not INT or term.op is ops.CONST:
        return term.value if term.type is INT else None
    parts = [term]
    for part in parts:
        if part.op is ops.VAR or len(parts) > _MOST_IN_A_LITERAL:
            return None
        parts += part.args
    return None if is_typed(term) else evaluate(term, {})


def as_type(term: Term, type_: Type) -> Term:
    """Gives an untyped literal, or a choice between such, the type. Any other term is left as it is."""
    if term.type is not INT or not type_.bits:
        return term
    order, stack = [], [term]
    while stack:
        part = stack.pop()
        order.append(part)
        if len(order) > _MOST_IN_A_LITERAL:
            return term
        stack += part.args[1:] if part.op.arms else ()
    typed: dict[Term, Term] = {}
    for part in reversed(order):
        if part.op.arms:
            typed[part] = make(part.op, part.args[0], typed[part.args[1]], typed[part.args[2]])
        elif (value := literal_value(part)) is None:
            return term
        elif type_.low <= value <= type_.high:
            typed[part] = const(value, type_)
        else:
            raise EqsatError(f"{digits(value)} does not fit {type_}; a cast would wrap it")
    return typed[term]


def resolve(op: Op, args: Sequence[Term]) -> Term:
    """What `make` gives for an operator of the table over operands of which some have a fixed width."""
    shared = next(arg.type for arg in args if arg.type.bits)
    signature = tuple([shared if type_ in (INT, ops.ANY) else type_ for type_ in op.signature])
    operands = [as_type(arg, type_) for arg, type_ in zip(args, signature, strict=False)]
    _require(op.symbol or op.name, operands, signature)
    return make(op if ops.ANY in op.signature else typed_op(op.name, signature), *operands)


def apply(kind: str, *args: Term) -> Term:
    """The operator or intrinsic of this name, at the types of its operands."""
    definition, spelled = DEFINITIONS[kind], SYMBOLS.get(kind, (kind,))[0]
    roles = definition.operands.split()
    first = _first_type(spelled, roles, args)
    wanted = [_relative(spelled, role, first, arg) for role, arg in zip(roles, args, strict=True)]
    operands = [as_type(arg, type_) for arg, type_ in zip(args, wanted, strict=True)]
    amount = operands[-1]
    if "pow2" in definition.value and 0 < amount.type.bits < first.bits:  # Halide widens a shift amount too
        operands[-1] = cast(_shaped(spelled, first.bits, amount.type.signed), amount)
    _require(spelled, operands, wanted)
    result = _relative(spelled, definition.result, first, operands[-1])
    return make(typed_op(kind, (*wanted, result)), *operands)


def _first_type(spelled: str, roles: list[str], args: Sequence[Term]) -> Type:
    for role, arg in zip(roles, args, strict=True):
        if arg.type.bits:
            return _shaped(spelled, arg.type.bits * (2 if role == "N" else 1), arg.type.signed)
    names = [term.value for term in walk(*args) if term.op is ops.VAR and term.type is INT]
    hint = f"; declare a type for {names[0]}" if names else ""
    raise EqsatError(f"{spelled} needs an operand of a fixed-width type such as u8, not {args[0].type}{hint}")


def _relative(spelled: str, role: str, first: Type, operand: Term) -> Type:
    bits = first.bits // 2 if role == "N" else first.bits * 2 if role[0] == "W" else first.bits
    if role == "S" and operand.type.bits:
        return _shaped(spelled, bits, operand.type.signed)
    if role == "S":
        value = literal_value(operand)
        if spelled != "widening_mul":
            return _shaped(spelled, bits, value is not None and value < 0)
        return (
            first if value is None or first.low <= value <= first.high else _shaped(spelled, bits, value < 0)
        )
    signed = {"U": False, "WI": True, "WS": first.signed or operand.type.signed}.get(role, first.signed)
    return _shaped(spelled, bits, signed)


def _shaped(spelled: str, bits: int, signed: bool) -> Type:
    if (type_ := shaped(bits, signed)) is None:
        raise EqsatError(f"{spelled} would need a type of {bits} bits here, and the types have 8 to 64")
    return type_


def _require(spelled: str, operands: Sequence[Term], wanted: Sequence[Type]) -> None:
    for position, (operand, type_) in enumerate(zip(operands, wanted, strict=False)):
        if operand.type is not type_:
            raise TypeMismatch(spelled, position, type_, operand.type)


def as_declared(term: Term, types: Mapping[str, Type], expect: Type | None) -> Term:
    """A term that was built and not parsed, with the fixed-width types declared for its names."""
    names = [name for name in variables(term) if name.type is INT] if types else []
    if typed := {
        name: var(name.value, types[name.value]) for name in names if types.get(name.value, INT).bits
    }:
        term = substitute(term, typed)
    return cast(INT, term) if expect is INT and term.type.bits else term


def as_written(term: Term) -> tuple[Term, ...]:
    """The operands, each literal without its type wherever reading the text would give it back."""
    op, args = term.op, term.args
    for position in reversed(range(len(args))):
        if args[position].op is ops.CONST and args[position].type.bits:
            bare = (*args[:position], const(args[position].value), *args[position + 1 :])
            try:
                again = apply(op.name, *bare) if op.name in DEFINITIONS else make(op.plain, *bare)
            except EqsatError:
                continue
            args = bare if again is term else args
    return args
