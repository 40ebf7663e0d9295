"""Applies rules to one query: finds their matches, has their guards decided, and records the equalities."""

from __future__ import annotations

from typing import NamedTuple

from eqsat.engine.claims import Judge
from eqsat.engine.context import Context, Equality
from eqsat.engine.matcher import Match
from eqsat.engine.monotone import is_searchable, monotone_operands
from eqsat.engine.nodes import NONLINEAR, TALLEST, Sum, atoms_within
from eqsat.engine.prices import Prices
from eqsat.engine.problems import congruence
from eqsat.engine.workshop import Task, Workshop
from eqsat.language.rule import Rule
from eqsat.terms import ops
from eqsat.terms.types import BOOL

# A larger guard waits until the small ones have had their effect, which often makes it moot.
_SMALL_GUARD = 4

Place = tuple[Context, Sum]


class Firing(NamedTuple):
    context: Context
    equality: Equality
    rule: Rule | None
    guard: Sum | None
    holds: bool


class _Candidate(NamedTuple):
    context: Context
    match: Match
    guard: Sum

    @property
    def weight(self) -> int:
        """How hard the guard looks."""
        return (
            self.guard.size // 2
            if self.guard.size < NONLINEAR and congruence(self.guard)
            else self.guard.size
        )


class Rewriter:
    def __init__(self, workshop: Workshop, judge: Judge, prices: Prices, root_budget: int) -> None:
        self._workshop = workshop
        self._store = workshop.store
        self._judge = judge
        self._prices = prices
        self._trace = workshop.config.trace
        self._visited: dict[str, set[Place]] = {}
        self._waiting: list[_Candidate] = []  # not tried yet
        self._doubtful: list[_Candidate] = []  # tried once
        self.roots_left = root_budget
        self.firings: list[Firing] = []  # complete only when tracing

    def match(self, stages: tuple[str, ...], places: list[Place]) -> Task[bool]:
        """Runs the stages' rules on what they have not seen. Returns whether they found an equality."""
        matcher, workshop = self._workshop.matcher, self._workshop
        roots = _roots(places, self._visited.setdefault(stages[0], set()), self.roots_left)
        if not roots:
            return False
        self.roots_left -= len(roots)
        if stages[0] not in ("reduce", "respell"):
            roots = [place for place in roots if place[1].height <= TALLEST]
        if stages == ("prune",):
            roots = _outermost(roots)
        is_ready = matcher.request_all(stages, [root for _, root in roots])
        if not is_ready and workshop.is_small and "explore" in stages:  # one egglog run instead of several
            matcher.request_all(("prune", "polish", "regroup"), [root for _, root in roots])
        workshop.charge("match")
        if not is_ready:
            yield ()
        fired = "unfold" in stages and self._multiply_out(roots)
        ready: list[_Candidate] = []
        for stage in stages:
            found = matcher.found[stage]
            for context, root in roots:
                for match in _with_facts(context, found[root]) if found[root] else ():
                    if (candidate := self._with_guard(context, match)) is None:
                        continue
                    if candidate.guard.items:
                        (ready if candidate.weight <= _SMALL_GUARD else self._waiting).append(candidate)
                    elif self._fire(*candidate):
                        fired = True
                        if stage == "reduce" and root.atom:
                            break
        workshop.charge("rewrite")
        if ready:
            fired = (yield from self._decide(ready, thorough=False)) or fired
        return fired

    def resume(self, places: list[Place], thorough: bool, nonlinear: bool = True) -> Task[bool]:
        """Takes up the guards that still matter, smallest first, until one holds."""
        queue = self._doubtful if thorough else self._waiting
        if not queue:
            return False
        alive: set[Place] = set()
        _roots(places, alive, len(places) + self.roots_left + sum(map(len, self._visited.values())))
        queue[:] = sorted([c for c in queue if (c.context, c.match.root) in alive], key=lambda c: c.weight)
        while queue and (nonlinear or queue[0].weight < NONLINEAR):
            largest = queue[0].weight * 3 // 2 + 1
            count = sum([candidate.weight <= largest for candidate in queue])
            some, queue[:] = queue[:count], queue[count:]
            if (yield from self._decide(some, thorough)):
                return True
        return False

    def _decide(self, candidates: list[_Candidate], thorough: bool) -> Task[bool]:
        candidates = [c for c in candidates if c.match.root.atom not in c.context.replacements]
        verdicts = yield from self._judge.decide([(c.context, c.guard) for c in candidates], thorough)
        fired = False
        # Of two rules that would replace one atom, the one with the cheaper result goes first.
        for candidate, holds in sorted(zip(candidates, verdicts, strict=True), key=self._price_of_result):
            if holds:
                fired = self._fire(*candidate) or fired
            elif not thorough:
                self._doubtful.append(candidate)
            elif self._trace:
                self._note_undecided(*candidate)
        self._workshop.charge("rewrite")
        return fired

    def _price_of_result(self, decided: tuple[_Candidate, bool]) -> float:
        match, holds = decided[0].match, decided[1]
        return self._prices.of(match.form(match.rewrite.rule.rhs)) if holds and match.rewrite.rule.rhs else 0

    def _with_guard(self, context: Context, match: Match) -> _Candidate | None:
        """The match with every literal bound, and what is left of its guard; None if that plainly fails."""
        store = self._store
        guard = store.true
        for term, name in match.rewrite.conditions:
            condition = match.form(term)
            if condition.height > TALLEST:
                self._judge.is_spent = True
                return None
            if name is not None:
                value = context.only_value(condition) if condition.items else condition.const
                if value is None:
                    return None
                match = match.rebound({**match.known, name: store.constant(value)})
            elif condition is not store.true:
                if condition is store.false or not context.allows(condition):
                    if self._trace:
                        self._note_undecided(context, match, condition)
                    return None
                guard = condition if guard is store.true else store.apply(ops.AND, (guard, condition), BOOL)
        return _Candidate(context, match, guard)

    def _fire(self, context: Context, match: Match, guard: Sum) -> bool:
        rule, profile = match.rewrite.rule, self._workshop.config.profile
        assert rule.rhs is not None
        if match.root.atom in context.replacements:
            return False
        left, right = (
            match.form(rule.lhs) if match.rewrite.pattern.partial else match.root,
            match.form(rule.rhs),
        )
        if left is right:
            return False
        context.add(equality := Equality(left, right, rule.stage))
        if self._trace:
            self.firings.append(Firing(context, equality, rule, guard, holds=True))
        if profile is not None:
            profile.rule_firings[rule.name] += 1
        return True

    def _note_undecided(self, context: Context, match: Match, guard: Sum) -> None:
        rule = match.rewrite.rule
        self.firings.append(
            Firing(context, Equality(match.root, match.root, rule.stage), rule, guard, holds=False)
        )

    def _multiply_out(self, roots: list[Place]) -> bool:
        found = False
        for context, root in roots:
            atom = root.items[0][0]
            if atom.op is ops.MUL and atom.alone is root:
                equality = Equality(root, self._workshop.polynomials.expand(root), "unfold")
                if equality.right is not root:
                    context.add(equality)
                    self.firings.append(Firing(context, equality, None, None, holds=True))
                    found = True
        return found


def _outermost(roots: list[Place]) -> list[Place]:
    """The atoms that are not an operand of one that pruning looks through. It sees the most from outside."""
    atoms = [(context, atom) for context, root in roots if (atom := root.atom)]
    inner = {
        (context, term)
        for context, atom in atoms
        if is_searchable(atom.alone)
        for operand in monotone_operands(atom)
        for term, _ in operand.items
    }
    return [(context, atom.alone) for context, atom in atoms if (context, atom) not in inner]


def _with_facts(context: Context, matches: list[Match]) -> list[Match]:
    """The matches, where one that needs a congruence stands once for each that shares an atom with it."""
    found = []
    for match in matches:
        if not match.rewrite.congruence:
            found.append(match)
            continue
        for values in [values for place in context.chain for values in place.congruences]:
            if not set(atoms_within(values[0])).isdisjoint(atoms_within(match.root)):
                found.append(
                    match.rebound(match.known | dict(zip(match.rewrite.congruence, values, strict=True)))
                )
    return found


def _roots(places: list[Place], visited: set[Place], limit: int) -> list[Place]:
    """The sums and atoms under the places that have not been visited, each in its own context."""
    roots: list[Place] = []
    queue = list(places)
    for place in queue:
        if place in visited or not place[1].items:
            continue
        if len(roots) >= limit:
            break
        visited.add(place)
        roots.append(place)
        context, value = place
        atom = value.items[0][0]
        if atom.alone is not value:
            for inner, _ in value.items:
                queue.append((context, inner.alone))
        elif atom.op.arms:
            queue += [(arm, arg) for i, arg in enumerate(atom.args) if (arm := context.arm(atom, i))]
        else:
            for arg in atom.args:
                queue.append((context, arg))
    return roots
