"""Lifting fixed-point arithmetic to intrinsics, and lowering it from them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf
from typing import Any, Unpack

from eqsat.api import batch
from eqsat.api.results import Simplification
from eqsat.api.scope import Case, Declarations, Scope, Source, Sources
from eqsat.api.text import text_of
from eqsat.engine.facts import Facts
from eqsat.engine.query import Query
from eqsat.errors import EqsatError
from eqsat.terms.intrinsics import INTRINSIC_NAMES
from eqsat.terms.ops import DEFAULT_DIALECT
from eqsat.terms.targets import Target, kind_of, target_named
from eqsat.terms.term import Term, count_operators, variables, walk
from eqsat.terms.types import INT, needs_a_type


@dataclass(slots=True, repr=False)
class Selected(Simplification):
    """Costs are from the target's table, and infinite for a term with an intrinsic that it lacks."""

    cost: float
    input_cost: float
    remaining: tuple[
        str, ...
    ]  # the intrinsics that should have gone, and that no type is wide enough to lower

    def answer(self) -> dict[str, Any]:
        extra = {"remaining": list(self.remaining)} if self.remaining else {}
        return Simplification.answer(self) | {"cost": None if self.cost == inf else self.cost} | extra


def _require_typed(query: Query) -> Query:
    for name in variables(query.term):
        if name.type is INT:
            raise EqsatError(needs_a_type(name.value))
    return query


def select_many(
    scope: Scope, cases: Iterable[Case], target: str | Target, lowers: bool, no_overflow: bool = False
) -> list[Selected]:
    from eqsat.engine.fixed import run  # the engine and the typed rules load only when there is work
    from eqsat.engine.fixed.prices import Aim

    table, settings, results = target_named(target), scope.settings, []
    for chunk in batch.chunks(_require_typed(scope.query(case)) for case in cases):
        outcomes = run.select(chunk, settings.config, Aim(table, lowers, no_overflow))
        for query, (term, stop, *_) in zip(chunk, outcomes, strict=True):
            checked = batch.confirm(_as_assumed(query, no_overflow), term, stop) if settings.check else None
            left = [
                t for t in walk(term) if kind_of(t) in INTRINSIC_NAMES and (lowers or table.price(t) == inf)
            ]
            remaining = tuple(dict.fromkeys(map(kind_of, left)))
            text = text_of(term, query, shared=_repeats_work(term))
            results.append(
                Selected(
                    query, stop, checked, term, text, table.cost(term), table.cost(query.term), remaining
                )
            )
    return results


def _repeats_work(term: Term) -> bool:
    """Whether the text without lets would be several times the size of the term."""
    return count_operators(term) > 2 * len(walk(term))


def _as_assumed(query: Query, no_overflow: bool) -> Query:
    from eqsat.engine.fixed.widen import overflow_conditions

    return query._replace(facts=Facts(overflow_conditions(query.term), query.facts)) if no_overflow else query


def lift_many(
    cases: Iterable[Case],
    facts: Sources = (),
    dialect: str = DEFAULT_DIALECT,
    *,
    target: str | Target = "generic",
    no_overflow: bool = False,
    **options: Unpack[Declarations],
) -> list[Selected]:
    """The cheapest form of each case on the target, with the intrinsics that it has and no others.

    With `no_overflow`, signed 32- and 64-bit arithmetic is as in Halide: the input is taken not to overflow
    there, and the result does not.
    """
    return select_many(Scope(facts, dialect, **options), cases, target, False, no_overflow)


def lower_many(
    cases: Iterable[Case],
    facts: Sources = (),
    dialect: str = DEFAULT_DIALECT,
    *,
    target: str | Target = "generic",
    no_overflow: bool = False,
    **options: Unpack[Declarations],
) -> list[Selected]:
    """Each case without intrinsics, and in wider lanes only where it must be. The target gives prices."""
    return select_many(Scope(facts, dialect, **options), cases, target, True, no_overflow)


def lift(expr: Source, *args: Any, **options: Any) -> Selected:
    """`lift_many`, for one expression."""
    return lift_many([expr], *args, **options)[0]


def lower(expr: Source, *args: Any, **options: Any) -> Selected:
    """`lower_many`, for one expression."""
    return lower_many([expr], *args, **options)[0]
