"""Reads an index as digits with strides. Signs, extremes and digits are guesses for the engine to confirm."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import cache, partial, reduce
from itertools import count
from typing import NamedTuple

from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate
from eqsat.terms.term import Term, const, make

ZERO, ONE, _MINUS_ONE = const(0), const(1), const(-1)
QUOTIENTS = {dialect.div for dialect in ops.DIALECTS.values()}
_REMAINDERS = {dialect.mod for dialect in ops.DIALECTS.values()}
_HUGE = 1 << 1024


def plus(*terms: Term) -> Term:
    return reduce(partial(make, ops.ADD), [term for term in terms if term is not ZERO] or [ZERO])


def times(a: Term, b: Term) -> Term:
    if a.op is ops.CONST and b.op is ops.CONST:
        return const(a.value * b.value)
    return ZERO if ZERO in (a, b) else b if a is ONE else a if b is ONE else make(ops.MUL, a, b)


def between(low: Term, value: Term, high: Term) -> Term:
    """`high` is excluded."""
    return make(ops.AND, make(ops.LE, low, value), make(ops.LT, value, high))


class Digit(NamedTuple):
    """`term` looks like `source % high / low`."""

    term: Term
    source: Term
    low: Term
    high: Term | None


class Linear(NamedTuple):
    strides: dict[Term, Term]
    offset: Term


class Shapes:
    """Strides, offsets and extremes never vary between iterations."""

    def __init__(self, loops: Mapping[Term, Term], lets: Iterable[Term]) -> None:
        self.loops = loops
        self._varying = {*loops, *lets}
        self._typical_values = count(101, 2)
        self.varies = cache(self._varies)
        self.linear = cache(self._linear)
        self.extreme = cache(self._extreme)
        self.typical = cache(self._typical)

    def _varies(self, term: Term) -> bool:
        return term in self._varying or any(map(self.varies, term.args))

    def _typical(self, term: Term) -> int:
        """The value when the parameters are large and unlike."""
        if term.op is ops.VAR:
            return next(self._typical_values)
        if term.args:
            term = make(term.op, *[const(self.typical(arg), arg.type) for arg in term.args])
        return max(-_HUGE, min(evaluate(term, {}) or 0, _HUGE))

    def sign(self, stride: Term) -> int:
        return 1 if self.typical(stride) > 0 else -1

    def size(self, stride: Term) -> Term:
        return times(stride, const(self.sign(stride)))

    def _linear(self, term: Term) -> Linear:
        op, args = term.op, term.args
        if not self.varies(term):
            return Linear({}, term)
        if op in (ops.ADD, ops.SUB):
            parts = [(args[0], ONE), (args[1], ONE if op is ops.ADD else _MINUS_ONE)]
        elif op is ops.NEG:
            parts = [(args[0], _MINUS_ONE)]
        elif op is ops.MUL and self.varies(args[0]) != self.varies(args[1]):
            parts = [(args[0], args[1]) if self.varies(args[0]) else (args[1], args[0])]
        else:
            return Linear({term: ONE}, ZERO)
        strides: dict[Term, Term] = {}
        for part, factor in parts:
            for digit, stride in self.linear(part).strides.items():
                strides[digit] = plus(strides.get(digit, ZERO), times(stride, factor))
        return Linear(strides, plus(*[times(self.linear(part).offset, factor) for part, factor in parts]))

    def _extreme(self, term: Term, side: int) -> Term:
        """The least value for side -1, and the greatest for 1."""
        strides, offset = self.linear(term)
        ends = [
            times(self._digit_extreme(digit, side * self.sign(stride)), stride)
            for digit, stride in strides.items()
        ]
        return plus(*ends, offset)

    def _digit_extreme(self, digit: Term, side: int) -> Term:
        if digit.op in QUOTIENTS and not self.varies(digit.args[1]):
            dividend = self.extreme(digit.args[0], side)
            return ZERO if dividend is ZERO else make(digit.op, dividend, digit.args[1])
        extent = digit.args[1] if digit.op in _REMAINDERS else self.loops.get(digit)
        return ZERO if side < 0 or extent is None or self.varies(extent) else plus(extent, _MINUS_ONE)

    def digits(self, term: Term) -> list[Digit]:
        """`term` as a digit of each dividend inside it."""
        found: list[Digit] = []
        source, low, high = term, ONE, None
        while source.op in ops.DIVISIONS and not self.varies(by := source.args[1]):
            if source.op in QUOTIENTS:
                low, high = times(low, by), high and times(high, by)
            else:
                high = high or by
            source = source.args[0]
            found.append(Digit(term, source, low, high))
        return found
