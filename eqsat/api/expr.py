"""Terms built with Python's operators."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from numbers import Integral

from eqsat.errors import EqsatError
from eqsat.terms import ops
from eqsat.terms.calls import CALLS, negate
from eqsat.terms.printer import show
from eqsat.terms.sharing import is_too_long, show_shared
from eqsat.terms.term import Term, const, make, var
from eqsat.terms.types import BOOL


def as_term(value: object) -> Term:
    if isinstance(value, Expr):
        return value.term
    if isinstance(value, Term):
        return value
    if isinstance(value, int):
        return const(value)
    if isinstance(value, Integral):  # such as an entry of a NumPy shape
        return const(int(value))
    raise EqsatError(f"expected an expression, found {type(value).__name__}")


def _method(build: Callable[..., Term], reflected: bool = False) -> Callable[..., Expr]:
    def method(*operands: Expr | int) -> Expr:
        return Expr(build(*map(as_term, reversed(operands) if reflected else operands)))

    return method


def _both_ways(op: ops.Op) -> tuple[Callable[..., Expr], Callable[..., Expr]]:
    return _method(partial(make, op)), _method(partial(make, op), reflected=True)


class Expr:
    """An expression. `//` and `%` round down, as in Python, and `&`, `|` and `~` are and, or and not."""

    def __init__(self, term: Term) -> None:
        self.term = term

    __add__, __radd__ = _both_ways(ops.ADD)
    __sub__, __rsub__ = _both_ways(ops.SUB)
    __mul__, __rmul__ = _both_ways(ops.MUL)
    __floordiv__, __rfloordiv__ = _both_ways(ops.FLOOR_DIV)
    __mod__, __rmod__ = _both_ways(ops.FLOOR_MOD)
    __and__, __rand__ = _both_ways(ops.AND)
    __or__, __ror__ = _both_ways(ops.OR)
    __lt__ = _method(partial(make, ops.LT))
    __le__ = _method(partial(make, ops.LE))
    __gt__ = _method(partial(make, ops.GT))
    __ge__ = _method(partial(make, ops.GE))
    __eq__ = _method(partial(make, ops.EQ))  # type: ignore[assignment]
    __ne__ = _method(partial(make, ops.NE))  # type: ignore[assignment]
    __invert__ = _method(partial(make, ops.NOT))
    __neg__ = _method(negate)
    __abs__ = _method(CALLS["abs"].build)

    def __bool__(self) -> bool:
        raise EqsatError("an expression has no truth value: write &, | and ~, and (0 <= i) & (i < n)")

    def __repr__(self) -> str:
        return show_shared(self.term) if is_too_long(self.term) else show(self.term)


def integer(name: str) -> Expr:
    return Expr(var(name))


def integers(names: str) -> list[Expr]:
    """One variable for each name in a list such as "i j n"."""
    return [integer(name) for name in names.replace(",", " ").split()]


def boolean(name: str) -> Expr:
    return Expr(var(name, BOOL))


minimum = _method(CALLS["Min"].build)
maximum = _method(CALLS["Max"].build)
select = _method(CALLS["select"].build)
