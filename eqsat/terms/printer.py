"""Prints a term with few parentheses, in a form that reads back as the same term."""

from __future__ import annotations

from collections.abc import Mapping
from decimal import Decimal

from eqsat.terms import ops
from eqsat.terms.ops import DEFAULT_DIALECT, Level, dialect_named
from eqsat.terms.term import Term
from eqsat.terms.types import BOOL, widths_in_use

_COMPARISONS = (Level.EQUALITY, Level.ORDER)
_BITWISE = (Level.BIT_OR, Level.BIT_XOR, Level.BIT_AND, Level.SHIFT)


def digits(value: int) -> str:
    """`str(value)` at any size; Python's own conversion stops at 4,300 digits."""
    return str(value) if value.bit_length() < 14_000 else str(Decimal(value))


def show(root: Term, dialect: str = DEFAULT_DIALECT, names: Mapping[Term, str] | None = None) -> str:
    """The text of `root`, with each proper sub-term that is in `names` written as its name."""
    spelled = dialect_named(dialect)
    divisions = {spelled.div: "/", spelled.mod: "%"}
    if typed := widths_in_use():
        from eqsat.terms.typed import as_written
    pieces: list[str] = []
    stack: list[str | tuple[Term, int]] = [(root, Level.LET)]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            pieces.append(item)
            continue
        term, needed = item
        op, args = term.op, term.args
        if typed and args and (args[0].type.bits or args[-1].type.bits) and op is not ops.LET:
            op, args = op.plain, as_written(term)
        if names and term is not root and term in names:
            pieces.append(names[term])
        elif op is ops.VAR:
            pieces.append(term.value)
        elif op is ops.CONST and term.type.bits:
            pieces.append(f"{term.type}({term.value})")
        elif op is ops.CONST:
            pieces.append(str(term.value).lower() if term.type is BOOL else digits(term.value))
        elif op is ops.LET:
            name, value = args[0].args
            pieces.append(f"{'(' * (needed > Level.LET)}let {name.value} = ")
            stack += (")" * (needed > Level.LET), (args[1], Level.LET), " in ", (value, Level.LET))
        elif op in divisions or op.symbol:
            level = Level.PRODUCT if op in divisions else op.level
            if level < needed:
                pieces.append("(")
                stack.append(")")
            if len(args) == 1:
                stack += ((args[0], Level.ATOM), op.symbol)
            elif level in _BITWISE:  # few readers know how C ranks these
                first = level if args[0].op is op else Level.PREFIX
                stack += ((args[1], Level.PREFIX), f" {op.symbol} ", (args[0], first))
            elif level in _COMPARISONS:  # nested comparisons group differently in C and in Python
                stack += ((args[1], Level.SUM), f" {op.symbol} ", (args[0], Level.SUM))
            else:
                stack += ((args[1], level + 1), f" {op.symbol or divisions[op]} ", (args[0], level))
        else:
            pieces.append(f"{op.name}(")
            stack.append(")")
            for arg in args[:0:-1]:
                stack += ((arg, Level.LET), ", ")
            stack.append((args[0], Level.LET))
    return "".join(pieces)
