"""Has Z3 confirm one answer under its facts. A fact holds where it is defined and true."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache

from eqsat.smt.backend import Point, Solution
from eqsat.smt.encode import Encoding
from eqsat.smt.formula import all_of, equal, negation
from eqsat.smt.result import Check, Counterexample, Value, value_at
from eqsat.smt.solve import PATIENT, Effort, smaller, solve
from eqsat.terms.printer import show
from eqsat.terms.term import Term, variables

_FEW_FACTS = 50


def check_equal(before: Term, after: Term, facts: Iterable[Term] = (), effort: Effort = PATIENT) -> Check:
    """Whether `after` is defined and equal to `before` wherever the facts hold and `before` is defined.

    A counterexample names only the variables that the facts connect to the two terms.
    """
    if before is after:
        return Check("proved")
    facts = tuple(facts)
    encode = Encoding()
    left, right = encode(before), encode(after)
    differs = all_of([left.defined, negation(all_of([right.defined, equal(left.value, right.value)]))])
    for nearby in _ever_more(facts, variables(before, after)):
        failure = all_of([*[encode(fact).holds for fact in nearby], encode.axioms(), differs])
        found = solve(failure, effort)
        if found.status == "unsat":
            return Check("proved", method=found.method)
    # The remaining facts share no variable with these, but if they cannot hold there is nothing to refute.
    used = set(nearby)
    others = _satisfy(tuple(fact for fact in facts if fact not in used))[1]
    if others.status == "unsat":
        return Check("proved", method=others.method)
    if "unknown" in (found.status, others.status):
        return Check("unknown")
    point = smaller(failure, found.point)
    sides = value_at(left, point), value_at(right, point)
    return Check("refuted", Counterexample(_values(encode, point), sides), found.method)


def check_contradictory(facts: Iterable[Term]) -> Check:
    """Whether the facts can never all hold. A counterexample is a point where they do."""
    encode, found = _satisfy(tuple(facts))
    if found.status == "sat":
        return Check("refuted", Counterexample(_values(encode, found.point)), found.method)
    return Check("proved" if found.status == "unsat" else "unknown", method=found.method)


def connected_facts(facts: Iterable[Term], *terms: Term) -> list[Term]:
    """The facts that a chain of shared variables ties to the terms, nearest first."""
    return [*_ever_more(tuple(facts), variables(*terms))][-1]


@lru_cache(maxsize=16)
def _satisfy(facts: tuple[Term, ...]) -> tuple[Encoding, Solution]:
    encode = Encoding()
    return encode, solve(all_of([*[encode(fact).holds for fact in facts], encode.axioms()]))


def _values(encode: Encoding, point: Point) -> dict[str, Value]:
    return {show(term): value_at(encoded, point) for term, encoded in encode.unknowns.items()}


@lru_cache(maxsize=16)
def _by_variable(facts: tuple[Term, ...]) -> dict[Term, list[Term]]:
    index = defaultdict(list)
    for fact in facts:
        for variable in _variables_of(fact):
            index[variable].append(fact)
    return dict(index)


@lru_cache(maxsize=50_000)
def _variables_of(fact: Term) -> list[Term]:
    return variables(fact)


def _ever_more(facts: tuple[Term, ...], start: list[Term]) -> Iterator[list[Term]]:
    """Ever larger sets of facts, nearest to `start` first. The last has all that are connected to it."""
    index, queue, seen = _by_variable(facts), list(start), set(start)
    reached: dict[Term, None] = {}
    enough = _FEW_FACTS
    for variable in queue:
        for fact in index.get(variable, ()):
            if fact not in reached:
                if len(reached) == enough:
                    yield list(reached)
                    enough *= 8
                reached[fact] = None
                queue += [other for other in _variables_of(fact) if other not in seen]
                seen.update(_variables_of(fact))
    yield list(reached)
