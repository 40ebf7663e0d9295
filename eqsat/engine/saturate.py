"""The schedule of one query: match, decide the guards, add the equalities, extract, and go round again."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from eqsat.engine.budget import BUDGETS
from eqsat.engine.claims import Judge
from eqsat.engine.context import Context, Equality
from eqsat.engine.extract import Extraction
from eqsat.engine.matcher import Match
from eqsat.engine.nodes import Sum
from eqsat.engine.premises import assume_defined, root_context
from eqsat.engine.prices import Prices
from eqsat.engine.query import Query, Stop
from eqsat.engine.workshop import Task, Workshop
from eqsat.language.rule import Rule
from eqsat.terms import ops
from eqsat.terms.term import Term, walk
from eqsat.terms.types import BOOL


_FEW_FACTS = 8  # this many are all read, related or not

# A stage runs only when those before it have nothing new. Only the first two see what exploring made.
SIMPLIFYING = (("reduce",), ("unfold", "explore"), ("prune",), ("polish",))
PROVING = SIMPLIFYING[:3]
_NOT_FLOOR = ops.DIVISIONS - {ops.FLOOR_DIV, ops.FLOOR_MOD}

Place = tuple[Context, Sum]


class Firing(NamedTuple):
    context: Context
    equality: Equality
    rule: Rule | None
    guard: Sum | None
    holds: bool


class Saturation:
    def __init__(self, query: Query, workshop: Workshop, root: Sum, every_fact: bool = False) -> None:
        self.query, self.workshop, self.store, self.root = query, workshop, workshop.store, root
        self.budget = budget = BUDGETS[workshop.config.effort]
        self.terms = walk(query.term)
        facts = query.facts
        if facts.count <= _FEW_FACTS:
            self.facts = facts.everything() if facts.count else []
        else:
            is_plain = not every_fact and not any(
                [term.op.costly or term.type is BOOL for term in self.terms]
            )
            self.facts = facts.near(
                [term for term in self.terms if term.op is ops.VAR], budget.facts, is_plain
            )
        self.context = root_context(workshop, self.facts)
        self.context.arms_left = budget.arms + len(self.terms) // 4
        if facts.count > _FEW_FACTS:
            self.context.narrow = self._facts_that_matter
        self.assumes_defined = False
        if any([term.op.defined and term.args[1].op is not ops.CONST for term in self.terms]):
            self.assumes_defined = assume_defined(self.context, root)
        self.judge = Judge(workshop, budget)
        self.best = root
        self.stop: Stop = "saturated"
        self.firings: list[Firing] = []  # only when tracing
        self._roots_left = budget.roots + 16 * len(self.terms)
        self._reached: dict[Place, None] = {}
        # While saturating, floor division is a little cheaper than the others: most rules are about it.
        self.guide = workshop.prices("floor", _NOT_FLOOR, 1 / 64)
        workshop.charge("prepare")

    def _facts_that_matter(self, facts: list[Sum]) -> list[Sum]:
        subject = self.context.lets.opened(self.root)
        if self.query.term.type is BOOL:
            subject = self.workshop.theory.margin(subject)
        return self.workshop.relevance.pick([subject], facts, self.budget.reach).facts

    def saturate(self, stages: Iterable[tuple[str, ...]]) -> Task[None]:
        is_extracted = not self.context.alternatives
        for _ in range(self.budget.rounds):
            for position, group in enumerate(stages):
                places = [(self.context, self.best), *(self._reached if position < 2 else ())]
                if (yield from self.run_rules(group, places)) or not is_extracted:
                    break
            else:
                return
            self._extract()
            is_extracted = True
            if not self.best.items:
                self.stop = "minimal"
                return
            if self._roots_left <= 0:
                break
        self.stop = "budget"

    def extract(self, prices: Prices) -> Sum:
        return Extraction(self.context, prices, {}).best(self.root)

    def _extract(self) -> None:
        extraction = Extraction(self.context, self.guide, {})
        self.best = extraction.best(self.root)
        self._reached = extraction.reached
        if self.workshop.config.greedy:
            self.root, self._reached = self.best, {}
            self.context.forget()
        self.workshop.charge("extract")

    def run_rules(self, stages: tuple[str, ...], places: list[Place]) -> Task[bool]:
        """One round of the stages' rules, on what they have not seen. Returns whether it found an equality."""
        matcher, workshop = self.workshop.matcher, self.workshop
        roots = self._new_roots(stages[0], places)
        if not roots:
            return False
        for stage in stages:
            found = matcher.found[stage]
            for _, root in roots:
                if root not in found:
                    matcher.request(stage, root)
        workshop.charge("match")
        if matcher.pending and not matcher.pending.isdisjoint([root for _, root in roots]):
            yield ()
        fired = "unfold" in stages and self._multiply_out(roots)
        candidates: list[tuple[Context, Match, Sum]] = []
        claims: dict[Context, list[Sum]] = {}
        for context, root in roots:
            for stage in stages:
                for match in matcher.found[stage][root]:
                    if (candidate := self._with_guard(context, match)) is None:
                        continue
                    candidates.append((context, *candidate))
                    if candidate[1].items:
                        claims.setdefault(context, []).append(candidate[1])
                    elif stage == "reduce" and root.atom:
                        break  # the atom is about to be replaced
        workshop.charge("rewrite")
        if claims:
            yield from self.judge.decide(claims)
        for context, match, guard in candidates:
            holds = not guard.items or context.verdicts[guard]
            if holds or workshop.config.trace:
                fired = self._fire(context, match, guard, holds) or fired
        workshop.charge("rewrite")
        return fired

    def _new_roots(self, stage: str, places: list[Place]) -> list[Place]:
        roots: list[Place] = []
        for context, value in places:  # grows as it goes
            visited = context.visited.get(stage)
            if visited is None:
                visited = context.visited[stage] = set()
            if value in visited or not value.items:
                continue
            if len(roots) >= self._roots_left:
                break
            visited.add(value)
            roots.append((context, value))
            atom = value.items[0][0]
            if atom.alone is not value:
                places += [(context, inner.alone) for inner, _ in value.items]
            elif atom.op.arms:
                places += [(arm, arg) for i, arg in enumerate(atom.args) if (arm := context.arm(atom, i))]
            else:
                places += [(context, arg) for arg in atom.args]
        self._roots_left -= len(roots)
        return roots

    def _with_guard(self, context: Context, match: Match) -> tuple[Match, Sum] | None:
        """The match with every literal bound, and what is left of its guard; None if that plainly fails."""
        store = self.store
        guard = store.true
        for term, name in match.rewrite.conditions:
            condition = match.form(term)
            if name is not None:
                value = context.only_value(condition)
                if value is None:
                    return None
                match = match.rebound({**match.known, name: store.constant(value)})
                continue
            if condition is store.false or (condition.items and not context.allows(condition)):
                if self.workshop.config.trace:
                    self._fire(context, match, condition, holds=False)
                return None
            guard = condition if guard is store.true else store.apply(ops.AND, (guard, condition), BOOL)
        return match, guard

    def _fire(self, context: Context, match: Match, guard: Sum, holds: bool) -> bool:
        rule, config = match.rewrite.rule, self.workshop.config
        assert rule.rhs is not None
        atom = match.root.atom
        if holds and atom in context.replacements:
            return False
        left = match.form(rule.lhs) if match.rewrite.pattern.partial else match.root
        equality = Equality(left, match.form(rule.rhs) if holds else left, rule.stage)
        if holds and equality.left is equality.right:
            return False
        if config.trace:
            self.firings.append(Firing(context, equality, rule, guard, holds))
        if holds:
            context.add(equality)
            if config.profile is not None:
                config.profile.rule_firings[rule.name] += 1
        return holds

    def _multiply_out(self, roots: list[Place]) -> bool:
        found = False
        for context, root in roots:
            atom = root.items[0][0]
            if atom.op is ops.MUL and atom.alone is root:
                equality = Equality(root, self.workshop.polynomials.expand(root), "unfold")
                if equality.right is not root:
                    context.add(equality)
                    self.firings.append(Firing(context, equality, None, None, holds=True))
                    found = True
        return found

    def positions(self) -> dict[Term, int]:
        return {term: position for position, term in enumerate(self.terms) if term.op is ops.VAR}
