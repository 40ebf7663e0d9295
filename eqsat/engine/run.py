"""The engine's entry points. Each runs a batch of queries, and no query's answer depends on the others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

from eqsat.engine.bounds import Bounds, find_bounds
from eqsat.engine.claims import Contradiction
from eqsat.engine.fixed.routing import also_typed
from eqsat.engine.nodes import Sum, TooLarge, atoms_within
from eqsat.engine.prices import Prices, spelled_op
from eqsat.engine.query import Config, Outcome, Query, Step, Stop
from eqsat.engine.saturate import Saturation
from eqsat.engine.spell import Speller
from eqsat.engine.witness import Witnesses, WitnessSearch
from eqsat.engine.workshop import Task, Workshop, answer_all
from eqsat.limits import collector_paused, deep_recursion
from eqsat.terms import ops
from eqsat.terms.term import Term
from eqsat.terms.types import BOOL

_FORBIDDING = 1e9


class Decision(NamedTuple):
    value: bool | None  # None if the goal is not always the same, as far as is known
    stop: Stop
    witnesses: Witnesses | None = None


@collector_paused
@deep_recursion
@also_typed
def simplify(queries: Sequence[Query], config: Config) -> list[Outcome]:
    return answer_all(_simplify, queries, config)


@collector_paused
@deep_recursion
@also_typed
def prove(queries: Sequence[Query], config: Config) -> list[Decision]:
    return answer_all(partial(_prove, WitnessSearch()), queries, config)


@collector_paused
@deep_recursion
@also_typed
def bounds(queries: Sequence[Query], config: Config) -> list[Bounds]:
    return answer_all(find_bounds, queries, config)


def _simplify(query: Query, workshop: Workshop) -> Task[Outcome]:
    try:
        run = Saturation(query, workshop, workshop.normaliser.form(query.term))
    except TooLarge:
        return Outcome(query.term, "budget")
    dialect = ops.DIALECTS[query.dialect]
    foreign = ops.foreign_divisions(query.dialect, [term.op for term in run.terms])
    prices = workshop.prices(query.dialect, foreign, _FORBIDDING)
    try:
        if run.facts or any([atom.args for atom, _ in run.root.items]):
            yield from run.saturate(polish=True)
        yield from run.judge.check_facts(run.context)
        if prices.of(run.best) >= _FORBIDDING and _has_any(run, run.best, foreign):
            best = [(run.context, run.best)]
            run.judge.renew()
            run.rewriter.roots_left = run.budget.roots
            yield from run.rewriter.match(("respell",), best)
            for thorough in (False, True):
                while (yield from run.rewriter.resume(best, thorough)):
                    pass
            run.best = run.extract(prices)
    except TooLarge:
        run.stop = "budget"
    except Contradiction:
        return Outcome(query.term, "saturated" if run.assumes_defined else "contradictory")
    config = workshop.config
    speller = Speller(workshop.store, dialect, None if config.canonical else run.positions())
    term = query.term
    if prices.of(run.best) < _FORBIDDING or not _has_any(run, run.best, foreign):
        spelled = speller.term(run.best, term.type)
        if spelled is not term and (
            config.canonical or config.cost.of_tree(spelled) < config.cost.of_tree(term)
        ):
            term = spelled
    workshop.charge("extract")
    if not config.trace:
        return Outcome(term, run.stop)
    return Outcome(term, run.stop, _steps(run, speller), partial(_replay, run, prices, speller))


def _has_any(run: Saturation, value: Sum, operators: frozenset[ops.Op]) -> bool:
    dialect = ops.DIALECTS[run.query.dialect]
    return any([spelled_op(atom, dialect) in operators for atom in atoms_within(value)])


def _steps(run: Saturation, speller: Speller) -> tuple[Step, ...]:
    steps = []
    for context, (left, right, _), rule, guard, holds in run.rewriter.firings:
        before = speller.term(left)
        after = speller.term(right, before.type) if holds else None
        conditions = tuple([speller.term(condition, BOOL) for condition in context.conditions])
        steps.append(Step(before, after, rule, conditions, speller.term(guard, BOOL) if guard else None))
    return tuple(steps)


@deep_recursion
def _replay(run: Saturation, prices: Prices, speller: Speller, indices: Iterable[int]) -> Term:
    run.context.forget()
    run.best = run.root
    firings = [run.rewriter.firings[index] for index in sorted(indices) if run.rewriter.firings[index].holds]
    for firing in firings:
        firing.context.add(firing.equality)
    is_respelled = any([firing.equality.stage == "respell" for firing in firings])
    run.best = run.extract(run.guide)
    return speller.term(run.extract(prices) if is_respelled else run.best, run.query.term.type)


def _prove(search: WitnessSearch, query: Query, workshop: Workshop) -> Task[Decision]:
    try:
        goal = workshop.normaliser.form(query.term)
        if not goal.items and not query.facts.count:
            return Decision(bool(goal.const), "minimal")
        run = Saturation(query, workshop, goal)
    except TooLarge:
        return Decision(None, "budget")
    try:
        atom = goal.atom
        # An equation between divisions usually rewrites to an identity, and is slow to bound.
        terms = atom.args[0].items if atom and atom.op in (ops.EQ, ops.NE) else ()
        is_direct = goal.size < 4 or not any([term.op in ops.DIVISIONS and abs(k) > 1 for term, k in terms])
        value = (yield from _decide(run, insist=False)) if is_direct else None
        if not is_direct and _candidates(run):
            yield from run.saturate(polish=False, rounds=1)
            value = None if run.best.items else bool(run.best.const)
        is_sought = value is None and workshop.config.witnesses
        if is_sought and (witnesses := search.find(workshop, query.term, query.facts)):
            return Decision(None, "minimal", witnesses)
        if value is None and _candidates(run):
            yield from run.saturate(polish=False)
        if value is None:
            value = yield from _decide(run, insist=True)
        yield from run.judge.check_facts(run.context)
    except TooLarge:
        return Decision(None, "budget")
    except Contradiction:
        return Decision(None, "saturated") if run.assumes_defined else Decision(True, "contradictory")
    return Decision(value, run.stop if value is None else "minimal")


def _candidates(run: Saturation) -> dict[bool, Sum]:
    """The goal and its negation, less any that the samples refute."""
    sides = {True: run.best, False: run.store.negation(run.best)}
    return {value: claim for value, claim in sides.items() if run.context.allows(claim)}


def _decide(run: Saturation, insist: bool) -> Task[bool | None]:
    if not run.best.items:
        return bool(run.best.const)
    claims = _candidates(run)
    if insist:
        run.judge.renew()
    verdicts = yield from run.judge.decide(
        [(run.context, claim) for claim in claims.values()], insist, insist
    )
    return next((value for value, holds in zip(claims, verdicts, strict=True) if holds), None)
