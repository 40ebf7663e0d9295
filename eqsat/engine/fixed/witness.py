"""Points at which a typed goal is true and false. The evaluator checks each on the goal as it was written."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from random import Random

from eqsat.engine.query import Query
from eqsat.engine.witness import Point, Witnesses
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate_all
from eqsat.terms.term import Term, walk
from eqsat.terms.types import BOOL, Type

_EVALUATIONS = 20_000  # of one operator at one point
_MOST_POINTS = 400


def checked_witnesses(query: Query, suggested: Witnesses | None) -> Witnesses | None:
    """Tries the ordinary engine's points, and then the ends of each type and the goal's own literals."""
    conditions = list(query.facts)
    order = walk(query.term, *conditions)
    names = [term for term in order if term.op is ops.VAR]
    found: Witnesses = {}
    for partial in chain((suggested or {}).values(), _points(order, names)):
        point = {name.value: partial.get(name.value, False if name.type is BOOL else 0) for name in names}
        if all(not name.type.bits or name.type.low <= point[name.value] <= name.type.high for name in names):
            values = evaluate_all(order, point)
            if values[query.term] is not None and all(map(values.get, conditions)):
                found.setdefault("true" if values[query.term] else "false", point)
            if len(found) == 2:
                return {"true": found["true"], "false": found["false"]}
    return None


def _points(order: list[Term], names: list[Term]) -> Iterator[Point]:
    random = Random(0)
    literals = [0, 1, *[term.value for term in order if term.op is ops.CONST and term.type is not BOOL]]
    for _ in range(min(_MOST_POINTS, 1 + _EVALUATIONS // len(order))):
        yield {name.value: interesting_value(name.type, random, literals) for name in names}


def interesting_value(type_: Type, random: Random, literals: list[int]) -> int:
    if type_ is BOOL:
        return random.random() < 0.5
    low, high = (type_.low, type_.high) if type_.bits else (-300, 300)
    near = random.choice([low, high, random.choice(literals), random.choice(literals)]) + random.randint(
        -1, 1
    )
    value = random.choice([near, near, random.randint(low, high) >> random.choice([0, 0, type_.bits // 2])])
    return min(max(value, low), high) if type_.bits else value
