"""Why an expression simplifies as it does: the fewest facts and rewrites that give the result."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Unpack

from eqsat.api.batch import confirm
from eqsat.api.results import Simplification
from eqsat.api.scope import Declarations, Scope, Source, Sources
from eqsat.api.settings import Settings
from eqsat.api.text import result_of
from eqsat.engine.facts import Facts
from eqsat.engine.query import Outcome, Query, Step
from eqsat.errors import SourceError
from eqsat.terms import ops
from eqsat.terms.ops import DEFAULT_DIALECT
from eqsat.terms.sharing import sure_divisors
from eqsat.terms.term import TRUE, Term, const, make, walk
from eqsat.workbench.explain_results import Expectation, Explanation, Link, OpenGuard
from eqsat.workbench.fewest import fewest

# A search for the fewest visits about this many sub-terms, so a huge input keeps some that it could spare.
_FACT_WORK = 10_000
_STEP_WORK = 100_000
_MOST_GUARDS_TRIED = 40


def explain(
    expr: Source,
    facts: Sources = (),
    dialect: str = DEFAULT_DIALECT,
    *,
    expect: Source | None = None,
    **options: Unpack[Declarations],
) -> Explanation:
    """Simplifies `expr` and says why. With `expect`, also says why that is or is not the result."""
    return explain_in(Scope(facts, dialect, **options), expr, expect)


def explain_in(scope: Scope, expr: Source, expect: Source | None = None) -> Explanation:
    query = scope.query(expr)
    try:
        expected = None if expect is None else scope.read(expect, query.term.type)
    except SourceError as error:
        raise error.within("the expected result") from None
    settings = replace(scope.settings, config=replace(scope.settings.config, trace=True, greedy=False))
    outcome, result = _simplify(query, settings)

    traces = {tuple(query.facts): outcome}  # for each set of facts that gives the result

    def gives_result(facts: list[Term]) -> bool:
        trace, other = _simplify(query._replace(facts=Facts(facts)), settings)
        if other.term is result.term and other.contradictory == result.contradictory:
            traces[tuple(facts)] = trace
        return tuple(facts) in traces

    facts = fewest(list(query.facts), gives_result, _FACT_WORK / len(walk(query.term)))
    lean = query._replace(facts=Facts(facts))
    trace = traces[tuple(facts)]
    links = [] if result.term is query.term else list(_links(lean, trace, result.term, settings))
    if settings.check:
        result.checked = confirm(lean, result.term, result.stop)
        links = [_checked(link, lean) for link in links]
    expectation = None if expected is None else _expectation(expected, result, outcome, settings)
    return Explanation(result, tuple(facts), tuple(links), expectation, outcome.steps)


def _simplify(query: Query, settings: Settings) -> tuple[Outcome, Simplification]:
    from eqsat.engine import run  # numpy and egglog load only when there is work

    [outcome] = run.simplify([query], settings.config)
    return outcome, Simplification(query, outcome.stop, None, *result_of(query, outcome, settings))


def _links(query: Query, outcome: Outcome, result: Term, settings: Settings) -> Iterator[Link]:
    """The whole expression after each needed rewrite is what extraction makes of the rewrites so far."""
    whole, facts, replay = query.term, tuple(query.facts), outcome.replay
    if replay is not None:
        most_replays = _STEP_WORK / len(walk(query.term))
        fired = [index for index, step in enumerate(outcome.steps) if step.after]
        target = replay(fired)
        needed = fewest(fired, lambda some: replay(some) is target, most_replays)
        if (normal := replay(())) is not whole:
            yield Link("normal form", Step(whole, normal, None), _equations(facts), whole, normal)
            whole = normal
        for count, index in enumerate(needed, start=1):
            step = outcome.steps[index]
            after = replay(needed[:count]) if len(needed) <= most_replays or count == len(needed) else whole
            name = step.rule.name if step.rule else "multiply out"
            yield Link(name, step, _facts_behind(step, query, settings), whole, after)
            whole = after
    if whole is not result:
        yield Link("extraction", Step(whole, result, None), facts, whole, result)


def _equations(facts: Sequence[Term]) -> tuple[Term, ...]:
    """The facts that extraction can use with no rule."""
    return tuple(fact for fact in facts if any(term.op is ops.EQ for term in walk(fact)))


def _facts_behind(step: Step, query: Query, settings: Settings) -> tuple[Term, ...]:
    from eqsat.engine import run

    if step.guard is None or step.guard is TRUE:
        return ()
    goal, premises = step.guard, _premises(step, query)

    def show_guard(facts: list[Term]) -> bool:
        [decision] = run.prove([Query(goal, Facts([*facts, *premises]), query.dialect)], settings.config)
        return decision.value is True

    return tuple(fewest(list(query.facts), show_guard))


def _premises(step: Step, query: Query) -> list[Term]:
    """What holds at a step besides the facts: its arms' conditions, and that the input is defined."""
    divisors = sure_divisors(query.term, step.before)
    return [*step.conditions, *[make(ops.NE, divisor, const(0)) for divisor in divisors]]


def _checked(link: Link, query: Query) -> Link:
    """Has Z3 confirm the rewrite from only the facts that it names, and then the move of the whole."""
    step = link.rewrite
    assert step.after is not None
    is_defined = make(ops.EQ, query.term, query.term)
    local = Query(step.before, Facts([*link.facts, *step.conditions, is_defined]), query.dialect)
    whole = Query(link.before, Facts([is_defined], query.facts), query.dialect)
    answers = {confirm(local, step.after), confirm(whole, link.after)}
    return replace(link, checked="confirmed" if answers == {"confirmed"} else "unknown")


def _expectation(expected: Term, result: Simplification, outcome: Outcome, settings: Settings) -> Expectation:
    from eqsat.smt.check import check_equal  # Z3 stays off the usual path

    query, cost = result.query, settings.config.cost
    check = check_equal(query.term, expected, query.facts)
    if check.status == "refuted":
        return Expectation(expected, "false", check)
    price = cost.of_tree if settings.extraction == "tree" else cost.of_dag
    if result.term is expected or (check.status == "proved" and price(result.term) <= price(expected)):
        return Expectation(expected, "reached", check)
    fired = dict.fromkeys(step.rule for step in outcome.steps if step.rule and step.after)
    undecided = dict.fromkeys(
        step for step in outcome.steps if not step.after and step.guard and step.guard.args
    )
    guards = [
        OpenGuard(step, check_equal(step.guard, TRUE, [*query.facts, *_premises(step, query)]))
        for step in list(undecided)[:_MOST_GUARDS_TRIED]
        if step.guard
    ]
    guards.sort(key=lambda guard: ("proved", "unknown", "refuted").index(guard.check.status))
    return Expectation(expected, "missed", check, tuple(fired), tuple(guards), len(undecided) - len(guards))
