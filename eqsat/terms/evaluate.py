"""Evaluates terms at a point: the reference semantics, taken from the operator table."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from eqsat.terms import ops
from eqsat.terms.term import Term, walk


class IntegerMath:
    """`ops.Math` over Python's integers."""

    @staticmethod
    def ite(condition: Any, then: Any, otherwise: Any) -> Any:
        return then if condition else otherwise

    @staticmethod
    def div(a: int, b: int) -> int:
        return a // b if b > 0 else -(a // -b) if b else 0

    @staticmethod
    def mod(a: int, b: int) -> int:
        return a % abs(b) if b else 0


INTEGERS = IntegerMath()


def evaluate(term: Term, point: Mapping[str, int]) -> int | None:
    """The value of `term`, or None where it is undefined. Only the taken arm can be undefined."""
    return evaluate_all(walk(term), point)[term]


def evaluate_all(order: list[Term], point: Mapping[str, int]) -> dict[Term, int | None]:
    """The value of every term in `order`, a result of `walk` that can serve for many points."""
    values: dict[Term, Any] = {}
    for term in order:
        op = term.op
        if op.meaning is None:
            values[term] = point[term.value] if op is ops.VAR else term.value
            continue
        args = [values[arg] for arg in term.args]
        for position, taken_when in op.arms.items():
            if args[0] != taken_when:
                args[position] = 0
        if None in args or (op.defined and not op.defined(INTEGERS, *args)):
            values[term] = None
        else:
            values[term] = op.meaning(INTEGERS, *args)
    return values
