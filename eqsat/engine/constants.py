"""The parts of a rule that mention only its literals, `c0`, `c1`, ..."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from eqsat.engine.nodes import Sum
from eqsat.language.rule import is_literal_name
from eqsat.terms import ops
from eqsat.terms.evaluate import INTEGERS
from eqsat.terms.term import Term, walk

Bindings = Mapping[Term, Sum]


def is_constant(term: Term) -> bool:
    return all(part.op.meaning or part.op is ops.CONST or is_literal_name(part) for part in walk(term))


def evaluator(term: Term) -> Callable[[Bindings], Any]:
    """A function from bindings to the value of a constant term."""
    meaning = term.op.meaning
    if meaning is None:
        value = term.value
        return (lambda bindings: value) if term.op is ops.CONST else lambda bindings: bindings[term].const
    operands = [evaluator(arg) for arg in term.args]
    if len(operands) == 2:
        left, right = operands
        return lambda bindings: meaning(INTEGERS, left(bindings), right(bindings))
    return lambda bindings: meaning(INTEGERS, *[operand(bindings) for operand in operands])
