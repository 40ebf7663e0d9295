"""Finds constants that a term lies between. An upper bound is a lower bound of the negated term."""

from __future__ import annotations

from itertools import compress, product

from eqsat.engine.claims import Contradiction
from eqsat.engine.clouds import FAR
from eqsat.engine.nodes import Atom, Sum, TooLarge, atoms_within
from eqsat.engine.query import Query
from eqsat.engine.saturate import Saturation
from eqsat.engine.workshop import Task, Workshop
from eqsat.terms import ops
from eqsat.terms.term import walk

_LARGEST_USUAL_BITS = 65  # with a longer literal, a bound may lie as far out as the samples do
_TOO_FAR = FAR >> _LARGEST_USUAL_BITS

Bounds = tuple[int | None, int | None]


def find_bounds(query: Query, workshop: Workshop) -> Task[Bounds]:
    store = workshop.store
    try:
        run = Saturation(query, workshop, workshop.normaliser.form(query.term), every_fact=True)
        signs = _limited_sides(run)
        least = yield from _attained(run, signs)
        if signs := [sign for sign in signs if sign not in least]:
            yield from run.saturate(polish=False)
            values = [run.context.lets.opened(value) for value in (run.root, run.best)]
            sides = [(store.scale(value, sign), sign) for sign in signs for value in values]
            yield [problem := run.judge.bound(run.context, [side for side, _ in sides])]
            if problem.contradictory:
                raise Contradiction
            for side, sign in sides:
                if (found := problem.lower[side]) is not None:
                    least[sign] = max(found, least.get(sign, found))
            if not least.keys() >= set(signs) and any(map(_is_nonlinear, atoms_within(*values))):
                _tighten_by_intervals(run, values, least)
    except (TooLarge, Contradiction):
        return None, None
    return least.get(1), -least[-1] if -1 in least else None


def _attained(run: Saturation, signs: list[int]) -> Task[dict[int, int]]:
    """The sides on which the most extreme sample is a bound: none is better, and the proof is short."""
    if not signs:
        return {}
    store, points = run.store, run.context.points
    points.improve()
    values = points.samples.of(run.context.lets.opened(run.root))[points.valid].tolist()
    guesses = {sign: min([sign * value for value in values]) for sign in signs if values}
    claims = [(run.context, store.non_negative(store.scale(run.root, s, -g))) for s, g in guesses.items()]
    verdicts = yield from run.judge.decide(claims, thorough=False)
    return dict(compress(guesses.items(), verdicts))


def _is_nonlinear(atom: Atom) -> bool:
    if atom.op in ops.DIVISIONS:
        return atom.op in ops.NON_FLOOR_DIVISIONS or bool(atom.args[1].items)
    return atom.op is ops.MUL


def _tighten_by_intervals(run: Saturation, values: list[Sum], least: dict[int, int]) -> None:
    """The prover's lemmas need the signs of a product's factors, and those about intervals do not."""
    from eqsat.engine.fixed.ranges import Ranges  # these load the typed rules
    from eqsat.engine.fixed.rulebook import rulebook

    ranges = Ranges(run.store, rulebook(run.workshop.config.rules).lemmas)
    for fact in run.context.facts * 2:  # twice, so that a fact can use the bounds of a later one
        ranges.assume(fact)
    for value, sign in product(values, (1, -1)):
        if isinstance(found := ranges.of(run.store.scale(value, sign))[0], int):
            least[sign] = max(found, least.get(sign, found))


def _limited_sides(run: Saturation) -> list[int]:
    """1 for below and -1 for above, less a side on which a point lies too far out for a bound to exist."""
    terms = walk(run.query.term, *[fact.condition for fact in run.facts])
    if any([term.op is ops.CONST and term.value.bit_length() > _LARGEST_USUAL_BITS for term in terms]):
        return [1, -1]
    try:
        samples, valid, _ = run.workshop.clouds.far(run.context.facts)
        values = samples.of(run.context.lets.opened(run.root))[valid].tolist()
    except TooLarge:
        return [1, -1]
    return [sign for sign in (1, -1) if all([sign * value > -_TOO_FAR for value in values])]
