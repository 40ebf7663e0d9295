"""Mines proved rules from cases: those that their compiler lacks, or those that eqsat does."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from eqsat.api.scope import Scope
from eqsat.engine.query import Query
from eqsat.errors import EqsatError
from eqsat.language.reader import parse_rules
from eqsat.language.rule import Rule, conjuncts
from eqsat.smt.check import connected_facts
from eqsat.smt.formula import all_of
from eqsat.smt.verify import prove_rule
from eqsat.terms.term import Term, count_operators, substitute, tree_total, walk
from eqsat.workbench import cut
from eqsat.workbench.generalize import generalized
from eqsat.workbench.matching import is_constant, matches

MAX_SIZE = 10  # operators on a rule's left side; a larger rule serves little but its own case


class Improvement(NamedTuple):
    case: str
    query: Query
    better: Term


@dataclass
class Suggestion:
    rule: Rule
    saved: Counter[str] = field(default_factory=Counter)  # operators, for each case
    through_lets: set[str] = field(
        default_factory=set
    )  # the cases in which it matches only with lets inlined

    def absorb(self, other: Suggestion) -> None:
        self.saved += other.saved
        self.through_lets |= other.through_lets


def improvements(cases: Sequence[tuple[str, Query]], scope: Scope) -> list[Improvement]:
    """The innermost sub-terms of the cases that eqsat makes smaller."""
    improved = [
        (name, query)
        for (name, query), term in zip(cases, _simplified(cases, scope), strict=True)
        if _saves(query.term, term)
    ]
    found: list[Improvement] = []
    minimal: set[tuple[str, Term]] = set()  # the sub-terms in which nothing is improved
    waiting = [
        (name, query._replace(term=part))
        for name, query in improved
        for part in walk(query.term)
        if part.args
    ]
    while True:
        ready = [
            (name, q) for name, q in waiting if all(not a.args or (name, a) in minimal for a in q.term.args)
        ]
        if not ready:
            return found
        for (name, query), term in zip(ready, _simplified(ready, scope), strict=True):
            if _saves(query.term, term):
                found.append(Improvement(name, query, term))
            elif len(walk(query.term)) < cut.MAX_SUBTERMS:
                minimal.add((name, query.term))
        done = set(ready)
        waiting = [item for item in waiting if item not in done]


def gaps(targets: Sequence[Improvement], scope: Scope) -> list[Improvement]:
    """What separates eqsat's result from the better one that each case names."""
    results = _simplified([(target.case, target.query) for target in targets], scope)
    return [
        target._replace(query=target.query._replace(term=result))
        for target, result in zip(targets, results, strict=True)
        if _saves(result, target.better)
    ]


def _simplified(cases: Sequence[tuple[str, Query]], scope: Scope) -> list[Term]:
    return [result.term for result in scope.simplify_many(query for _, query in cases)]


def _saves(before: Term, after: Term) -> int:
    return max(0, count_operators(before) - count_operators(after))


def suggest(
    found: Sequence[Improvement],
    max_size: int = MAX_SIZE,
    progress: Callable[[str], None] = lambda line: None,
) -> list[Suggestion]:
    """Proved rules, none a special case of another, those that save the most operators first."""
    progress(f"cutting {len(found):,} improvements to their patterns")
    patterns = _merged(pattern for improvement in found for pattern in _patterns(improvement))
    patterns = _merged(replace(p, rule=small) for p in patterns if (small := cut.smallest(p.rule)))
    small_enough = [pattern for pattern in patterns if count_operators(pattern.rule.lhs) <= max_size]
    progress(f"generalizing the {len(small_enough):,} of {len(patterns):,} patterns that are small enough")
    kept: list[Suggestion] = []
    for pattern in sorted(small_enough, key=lambda pattern: count_operators(pattern.rule.lhs)):
        if wider := next((other for other in kept if covers(other.rule, pattern.rule)), None):
            wider.absorb(pattern)
        elif _is_proved_as_printed(rule := generalized(pattern.rule)):
            new = replace(pattern, rule=rule)
            for narrower in [other for other in kept if covers(rule, other.rule)]:
                new.absorb(narrower)
                kept.remove(narrower)
            kept.append(new)
    return sorted(kept, key=lambda suggestion: (-suggestion.saved.total(), str(suggestion.rule)))


def _is_proved_as_printed(rule: Rule) -> bool:
    """Text does not say which names are boolean, so what is read back may claim more."""
    try:
        (printed,) = parse_rules(str(replace(rule, name="rule")), dialect=rule.dialect)
    except EqsatError:
        return False
    return prove_rule(printed).status == "proved"


def _patterns(improvement: Improvement) -> Iterator[Suggestion]:
    case, (term, facts, dialect), better = improvement
    whole = Rule("", term, better, all_of(connected_facts(facts, term, better)), dialect=dialect)
    if valid := cut.with_nearest_facts(cut.renamed(whole)):
        for part in cut.differences(valid):
            rule, inlined = cut.with_needed_facts(part)
            inner = list(cut.differences(rule)) if inlined else []
            rule = cut.renamed(inner[0]) if len(inner) == 1 else rule
            yield Suggestion(
                rule, Counter({case: _saves(part.lhs, cut.right(part))}), {case} if inlined else set()
            )


def _merged(suggestions: Iterable[Suggestion]) -> list[Suggestion]:
    by_rule: dict[Rule, Suggestion] = {}
    for suggestion in suggestions:
        by_rule.setdefault(suggestion.rule, Suggestion(suggestion.rule)).absorb(suggestion)
    return list(by_rule.values())


def covers(general: Rule, special: Rule) -> bool:
    """Whether `general` fires wherever `special` does, needs no more facts, and leaves no more operators."""
    if _facts_needed(general) > _facts_needed(special):
        return False
    for bound, equations in matches(general.lhs, special.lhs, commute=True):
        fires = all_of([*equations, substitute(general.guard, bound)])
        no_worse = _size(substitute(cut.right(general), bound)) <= _size(cut.right(special))
        if no_worse and cut.is_valid(Rule("", fires, None, special.guard)):
            return True
    return False


def _facts_needed(rule: Rule) -> int:
    return sum(not is_constant(condition) for condition in conjuncts(rule.guard))


def _size(term: Term) -> float:
    """Operators, once those on constants are folded."""
    return tree_total(term, lambda part: not is_constant(part))
