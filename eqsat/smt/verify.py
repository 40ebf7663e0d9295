"""Proves rules, for all integers and all values of their constants."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial, reduce

from eqsat.errors import EqsatError
from eqsat.language.marks import TOTAL
from eqsat.language.rule import Rule, is_literal_name
from eqsat.smt import cache
from eqsat.smt.backend import Point
from eqsat.smt.encode import Encoding
from eqsat.smt.formula import all_of, build, equal, negation, smtlib
from eqsat.smt.result import Check, Counterexample, value_at
from eqsat.smt.solve import smaller, solve
from eqsat.terms import ops
from eqsat.terms.printer import show
from eqsat.terms.term import TRUE, Term, walk


class Obligation:
    """One part of a rule's claim. It holds if `failure` has no solution."""

    def __init__(self, rule: Rule, undefined_variables: bool) -> None:
        self.rule = rule
        self.encode = Encoding(lambda variable: undefined_variables and not is_literal_name(variable))
        lhs, guard = self.encode(rule.lhs), self.encode(rule.guard)
        if rule.rhs is None:
            defined, claim = TRUE, lhs.value
        else:
            rhs = self.encode(rule.rhs)
            # Only `total` can see which variables are defined. Without it, one obligation covers the values.
            same = TRUE if undefined_variables and not _asks_total(rule) else equal(lhs.value, rhs.value)
            defined, claim = lhs.defined, all_of([rhs.defined, same])
        self.applies: Term = all_of([self.encode.axioms(), guard.value, defined])
        self.failure: Term = all_of([self.applies, negation(claim)])
        if rule.is_typed:
            from eqsat.smt.bitwise import without_idle_wraps

            self.failure = without_idle_wraps(self.failure)

    def counterexample(self, point: Point) -> Counterexample:
        rule, unknowns = self.rule, self.encode.unknowns
        values = {show(term, rule.dialect): value_at(unknowns[term], point) for term in unknowns}
        if rule.rhs is None:
            return Counterexample(values)
        left, right = (value_at(self.encode(side), point) for side in (rule.lhs, rule.rhs))
        return Counterexample(values, (left, right))


def _asks_total(rule: Rule) -> bool:
    return any(term.op is TOTAL for term in walk(rule.lhs, rule.rhs or rule.lhs, rule.guard))


def obligations(rule: Rule, undefined_variables: bool = True) -> list[Obligation]:
    """The claim at defined values, then, for a rewrite, that it evaluates no variable that was skipped."""
    found = [Obligation(rule, undefined_variables=False)]
    if undefined_variables and (rule.rhs is not None or _asks_total(rule)):
        found.append(Obligation(rule, undefined_variables=True))
    return found


def prove_rule(rule: Rule, undefined_variables: bool = True) -> Check:
    """Proves or refutes the claim in `Rule`'s docstring.

    Without `undefined_variables`, a variable stands for a value and not for a term that may be undefined.
    """
    solutions = []
    for obligation in obligations(rule, undefined_variables):
        solutions.append(found := solve(obligation.failure))
        if found.status == "sat":
            example = obligation.counterexample(smaller(obligation.failure, found.point))
            return Check("refuted", example, found.method)
    if any(found.status == "unknown" for found in solutions):
        return Check("unknown")
    return Check("proved", method=solutions[0].method)


def never_applies(rule: Rule) -> bool:
    """Whether the guard is proved false wherever the left side is defined."""
    return solve(Obligation(rule, undefined_variables=False).applies).status == "unsat"


def smt2_script(rule: Rule, undefined_variables: bool = True) -> str:
    """The rule's claim for any SMT-LIB solver, which answers `unsat` if the rule holds."""
    failures = [obligation.failure for obligation in obligations(rule, undefined_variables)]
    if rule.is_typed:
        from eqsat.smt.bitwise import in_integers

        failures = [in_integers(reduce(partial(build, ops.OR), failures))]
    commands = smtlib(reduce(partial(build, ops.OR), failures))[0]
    return f"; {' '.join(f'{rule.place} {rule}'.split())}\n(set-logic QF_NIA)\n{commands}(check-sat)\n"


def require_proved(rules: Iterable[Rule]) -> None:
    """Raises EqsatError unless every rule is proved. A rule that was proved before is not proved again."""
    for rule in rules:
        key = cache.key(obligation.failure for obligation in obligations(rule))
        if cache.is_proved(key):
            continue
        check = prove_rule(rule)
        if check.status == "refuted":
            raise EqsatError(f"{rule.place}: rule {rule.name} is refuted: {check.counterexample}")
        if check.status == "unknown":
            raise EqsatError(
                f"{rule.place}: rule {rule.name} was neither proved nor refuted, so it cannot be used"
            )
        cache.note_proved(key)
