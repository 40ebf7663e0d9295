"""Cuts an improvement of one expression down to the smallest rule that shows it, literals still in place."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import chain, count

from eqsat.language.rule import Rule, conjuncts, is_literal_name
from eqsat.smt.formula import ZERO, all_of
from eqsat.smt.samples import Samples, sample_points
from eqsat.smt.solve import BRIEF, GLANCE, Effort, solve
from eqsat.smt.verify import Obligation
from eqsat.terms import ops
from eqsat.terms.term import Term, const, count_operators, make, substitute, var, variables, walk
from eqsat.terms.types import INT
from eqsat.workbench.fewest import fewest

MAX_SUBTERMS = 150  # in a pattern that is still to be cut
_POINTS, _FEW_POINTS, _SMALL = 60, 24, 40
WILDCARDS = "xyzwuv"  # Halide's


@lru_cache(maxsize=20_000)
def _is_valid(lhs: Term, rhs: Term | None, guard: Term, effort: Effort) -> bool:
    failure = Obligation(Rule("", lhs, rhs, guard), undefined_variables=False).failure
    # Most trials are wrong nearly everywhere, and a few points show that far sooner than Z3.
    samples = Samples(sample_points(variables(failure), {}, _FEW_POINTS))
    return not samples.where(failure) and solve(failure, effort).status == "unsat"


def is_valid(rule: Rule, effort: Effort = BRIEF) -> bool:
    return _is_valid(rule.lhs, rule.rhs, rule.guard, effort)


def right(rule: Rule) -> Term:
    assert rule.rhs is not None
    return rule.rhs


def mapped(rule: Rule, replacements: dict[Term, Term]) -> Rule:
    lhs, rhs, guard = (substitute(part, replacements) for part in (rule.lhs, right(rule), rule.guard))
    return replace(rule, lhs=lhs, rhs=rhs, guard=guard)


def renamed(rule: Rule, literals: bool = False) -> Rule:
    """The rule with the usual names, in order of first use. With `literals`, `c0`, ... stay constants."""
    plain, constants = chain(WILDCARDS, (f"x{n}" for n in count())), (f"c{n}" for n in count())
    names = variables(rule.lhs, right(rule), rule.guard)
    return mapped(
        rule, {v: var(next(constants if literals and is_literal_name(v) else plain), v.type) for v in names}
    )


def differences(rule: Rule) -> Iterator[Rule]:
    """The innermost places at which the two sides differ and are equal, each under its arm's condition."""
    stack = [rule]
    while stack:
        rule = stack.pop()
        lhs, rhs, inner = rule.lhs, right(rule), []
        if lhs.op is rhs.op:
            swap = lhs.op.commutes and (lhs.args[0] is rhs.args[1] or lhs.args[1] is rhs.args[0])
            for position, (a, b) in enumerate(zip(lhs.args, rhs.args[:: -1 if swap else 1], strict=True)):
                taken = [] if (when := lhs.op.arms.get(position)) is None else [_literal(lhs.args[0], when)]
                part = replace(rule, lhs=a, rhs=b, guard=all_of([rule.guard, *taken]))
                if a.type is b.type and count_operators(a) > count_operators(b) and is_valid(part):
                    inner.append(part)
        stack += inner
        if not inner:
            yield rule


def _literal(condition: Term, value: bool) -> Term:
    return condition if value else make(ops.NOT, condition)


def with_nearest_facts(rule: Rule) -> Rule | None:
    """The rule under a short run of its first facts that makes it valid, if any does. Far facts slow Z3."""
    facts, size = conjuncts(rule.guard), 0
    while size < len(facts):
        if is_valid(shorter := replace(rule, guard=all_of(facts[:size])), GLANCE):
            return shorter
        size = 2 * size + 1
    return rule if is_valid(rule, GLANCE) or is_valid(rule) else None


def with_needed_facts(rule: Rule) -> tuple[Rule, bool]:
    """Drops the facts that a valid rule does not need and inlines its lets; says whether there were any."""
    rule, inlined = _fewest(rule, conjuncts(rule.guard)), False
    while let := next(filter(_is_let, conjuncts(rule.guard)), None):
        rest = all_of(fact for fact in conjuncts(rule.guard) if fact is not let)
        rule, inlined = mapped(replace(rule, guard=rest), {let.args[0]: let.args[1]}), True
    return renamed(rule), inlined


def _is_let(fact: Term) -> bool:
    return fact.op is ops.EQ and fact.args[0].op is ops.VAR and fact.args[0] not in variables(fact.args[1])


def _fewest(rule: Rule, conditions: list[Term]) -> Rule:
    """The rule under a minimal guard out of `conditions`, which suffice. Earlier ones are preferred."""
    # Most subsets do not suffice, which is slow to show and need not be shown.
    easy = is_valid(replace(rule, guard=all_of(conditions)), GLANCE)
    effort = GLANCE if easy or len(walk(rule.lhs, *conditions)) > _SMALL else BRIEF

    def suffice(some: list[Term]) -> bool:
        return is_valid(replace(rule, guard=all_of(some)), effort)

    return replace(rule, guard=all_of(fewest(conditions, suffice)))


def smallest(rule: Rule) -> Rule | None:
    """A valid rule with each sub-term that does not matter made a variable; None if no rule is left."""
    if len(walk(rule.lhs)) > MAX_SUBTERMS:
        return None
    rule = _aligned(rule)
    if conjuncts(rule.guard):
        implied = [c for c in dict.fromkeys(_deciders(rule.lhs)) if _is_valid(c, None, rule.guard, GLANCE)]
        usable = implied + [fact for fact in conjuncts(rule.guard) if _is_bound(rule.lhs, fact)]
        if not is_valid(replace(rule, guard=all_of(usable))):
            return None
        rule = _fewest(rule, usable)
    for number, part in enumerate(reversed(walk(rule.lhs)[:-1])):  # a term comes before its operands
        if part.op is not ops.VAR and part in walk(rule.lhs):
            trial = mapped(rule, {part: var(f"#{number}", part.type)})
            if _is_bound(trial.lhs, right(trial), trial.guard) and is_valid(trial):
                rule = trial
    says_nothing = rule.lhs in conjuncts(rule.guard) or count_operators(rule.lhs) <= count_operators(
        right(rule)
    )
    return renamed(rule) if _is_bound(rule.lhs, right(rule), rule.guard) and not says_nothing else None


def _is_bound(lhs: Term, *others: Term) -> bool:
    return set(variables(*others)) <= set(variables(lhs))


def _deciders(lhs: Term) -> Iterator[Term]:
    """The conditions that would decide an operator of `lhs`. They are better guards than a case's facts."""
    for term in reversed(walk(lhs)):
        if term.op is ops.MIN or term.op is ops.MAX:
            yield from (make(ops.LE, *term.args), make(ops.LE, *reversed(term.args)))
        elif term.op.arms:
            yield from (_literal(term.args[0], value) for value in (True, False))
        elif term.op in ops.DIVISIONS:
            a, b = term.args
            remainder = next(d.mod for d in ops.DIALECTS.values() if term.op in (d.div, d.mod))
            yield from (make(ops.LT, ZERO, b), make(ops.LE, ZERO, a), make(ops.LT, a, b))
            yield make(ops.EQ, make(remainder, a, b), ZERO)


def _aligned(rule: Rule) -> Rule:
    """Respells parts of the right side as the left side has them, so that both can become one variable."""
    rhs = right(rule)
    samples = Samples(sample_points(variables(rule.lhs, rhs), {}, _POINTS))

    def shape(term: Term) -> tuple[int, ...]:
        values = samples.values(term)
        return tuple([value - values[0] for value in values])

    parts: dict[tuple[int, ...], list[Term]] = {}
    for part in walk(rule.lhs)[:-1]:
        if part.type is INT:
            parts.setdefault(shape(part), []).append(part)
    for term in reversed(walk(rhs)):
        if term.type is INT and term.args and term not in walk(rule.lhs):
            for part in reversed(parts.get(shape(term), [])):
                gap = samples.values(term)[0] - samples.values(part)[0]
                twin = make(ops.ADD, part, const(gap)) if gap else part
                trial = replace(rule, rhs=substitute(right(rule), {term: twin}))
                if count_operators(twin) <= count_operators(term) and is_valid(trial):
                    rule = trial
                    break
    return rule
