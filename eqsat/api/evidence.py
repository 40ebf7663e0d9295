"""Has the engine prove claims about a deep index in small pieces, with inner layers as fresh variables."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

from eqsat.api.digits import ONE, QUOTIENTS, ZERO, Shapes, between, plus
from eqsat.api.scope import Scope
from eqsat.terms import ops
from eqsat.terms.term import Term, make, substitute, var, walk

_MOST_PROOFS = 2_000
_SMALL = 48  # sub-terms in a goal that is worth trying whole
_SOURCE, _DIVISOR = var("(source)"), var("(divisor)")  # no text can name these


def is_small(term: Term) -> bool:
    return len(walk(term)) <= _SMALL


class Evidence:
    """False always means only that the claim was not shown."""

    def __init__(self, scope: Scope, shapes: Shapes) -> None:
        self._scope, self._shapes = scope, shapes
        self._verdicts: dict[tuple[Term, ...], bool] = {}
        self._sign = cache(self._find_sign)
        self._is_bounded = cache(self._find_is_bounded)

    def holds(self, goal: Term, *premises: Term) -> bool:
        key = (goal, *premises)
        if key not in self._verdicts:
            is_affordable = len(self._verdicts) < _MOST_PROOFS
            self._verdicts[key] = is_affordable and bool(self._scope.assume(premises).prove(goal))
        return self._verdicts[key]

    def is_positive(self, term: Term) -> bool:
        return self._sign(term) > 0

    def _find_sign(self, term: Term) -> int:
        """1 or -1, or 0 if neither is shown."""
        if term.op is ops.MUL and (sign := self._sign(term.args[0]) * self._sign(term.args[1])):
            return sign
        return self._shapes.sign(term) * self.holds(make(ops.LT, ZERO, self._shapes.size(term)))

    def holds_of(self, goal: Term, source: Term, divisors: Sequence[Term] = ()) -> bool:
        """Tries `goal` for any `source`, and any one positive value of the `divisors`, and then as it is."""
        names, premises = {source: _SOURCE}, []
        if self._is_bounded(source) and self.holds(make(ops.LE, ZERO, self._shapes.extreme(source, -1))):
            premises.append(make(ops.LE, ZERO, _SOURCE))
        if divisors and divisors[0].args and self.is_positive(divisors[0]):
            names |= {other: _DIVISOR for other in divisors if self.holds(make(ops.EQ, other, divisors[0]))}
            premises.append(make(ops.LT, ZERO, _DIVISOR))
        return self.holds(substitute(goal, names), *premises) or (is_small(goal) and self.holds(goal))

    def spans_less(self, term: Term, width: Term) -> bool:
        """Whether `term` stays in one window of `width` values in all iterations."""
        least, greatest = self._shapes.extreme(term, -1), self._shapes.extreme(term, 1)
        if self._is_bounded(term) and self.holds(make(ops.LT, greatest, plus(least, width))):
            return True
        return is_small(term) and self.holds(between(least, term, plus(least, width)))

    def _find_is_bounded(self, term: Term) -> bool:
        """Whether `term` lies between its extremes, because each digit does and each stride has its sign."""
        return all(
            self._sign(stride) == self._shapes.sign(stride) and self._digit_is_bounded(digit)
            for digit, stride in self._shapes.linear(term).strides.items()
        )

    def _digit_is_bounded(self, digit: Term) -> bool:
        def in_range(term: Term, value: Term) -> Term:
            return between(self._shapes.extreme(term, -1), value, plus(self._shapes.extreme(term, 1), ONE))

        if digit.op not in ops.DIVISIONS:
            return is_small(digit) and self.holds(in_range(digit, digit))
        source, divisor = digit.args
        if digit.op in QUOTIENTS and not self._shapes.varies(divisor):  # division keeps the order of extremes
            return self._is_bounded(source) and self.is_positive(divisor)
        goal = in_range(digit, make(digit.op, _SOURCE, divisor))
        return self.holds(goal) or (self._is_bounded(source) and self.holds(goal, in_range(source, _SOURCE)))
