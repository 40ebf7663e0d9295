"""Decides claims: the guards of rules, and goals. No rewrite runs here, so a guard cannot recurse."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from eqsat.engine.budget import Budget
from eqsat.engine.context import Context
from eqsat.engine.nodes import Sum, conjuncts
from eqsat.engine.points import Points
from eqsat.engine.probes import probes
from eqsat.engine.problems import Problem, congruence, margins
from eqsat.engine.relevance import Reach
from eqsat.engine.samples import how_many
from eqsat.engine.splits import case_splits
from eqsat.engine.workshop import Task, Workshop
from eqsat.terms import ops

_FIRST_REACH = Reach(atoms=6, depth=2)
_CASE_REACH = Reach(atoms=12, depth=4)
_QUESTIONS_PER_PROBLEM = 48
_CONVINCING_POINTS = 16  # a claim that holds at this many is worth a second try
_BLIND_SHARE = 4  # with no valid point nothing steers the search, so it gets less budget
_MOST_ASSUMED = 4
_GOAL_SHARE = 3
_PROBES = 3


class Contradiction(Exception):
    """The facts of the query's outermost context cannot all hold."""


class Goal(NamedTuple):
    """A condition other than a conjunction, to be shown in a context with some more conditions assumed."""

    context: Context
    assumed: tuple[Sum, ...]
    condition: Sum


class Judge:
    def __init__(self, workshop: Workshop, budget: Budget) -> None:
        self._workshop = workshop
        self._store = workshop.store
        self._relevance = workshop.relevance
        self._budget = budget
        self._shown: dict[Goal, bool] = {}
        self._lacked_facts: set[Goal] = set()
        self._points: dict[tuple[Context, tuple[Sum, ...]], Points] = {}
        self._probed: dict[Goal, bool] = {}
        self._doubted: set[Goal] = set()
        self._branches_left = budget.branches
        self._problems_left = budget.problems
        self.is_spent = False  # whether a claim went untried for want of budget

    def bound(self, context: Context, sums: Sequence[Sum]) -> Problem:
        """The problem of bounding each sum from below, however low."""
        facts, closed, _ = self._relevance.pick(sums, context.facts, self._budget.reach)
        return Problem(facts, self._budget.forms, dict.fromkeys(sums), closed=closed)

    def check_facts(self, root: Context) -> Task[None]:
        """Looks for a contradiction, unless a point meets the facts."""
        if root.own_facts and root.points.allow(self._store.false):
            problem = Problem(root.facts, self._budget.forms // _BLIND_SHARE, {})
            yield [problem]
            if problem.contradictory:
                raise Contradiction

    def decide(
        self, claims: Sequence[tuple[Context, Sum]], thorough: bool, insist: bool = False
    ) -> Task[list[bool]]:
        """Whether each claim is proved. To insist is to go on where few samples, or none, support it."""
        goals: list[list[Goal] | None] = []
        for context, claim in claims:
            some = self._goals(context, (), context.lets.opened(claim))
            is_plausible = all([self._points_of(goal).allow(goal.condition) for goal in some if goal.assumed])
            goals.append(some if is_plausible else None)
        needed = list(dict.fromkeys([goal for some in goals for goal in some or ()]))
        yield from self._attempt([goal for goal in needed if goal not in self._shown], _FIRST_REACH)
        if thorough:
            doubts = [
                goal for goal in needed if not self._shown.get(goal) and (insist or self._is_promising(goal))
            ]
            self._doubted.update(doubts)
            doubts = [goal for goal in doubts if self._can_go_on(goal) and self._survives_probing(goal)]
            yield from self._attempt(
                [goal for goal in doubts if goal in self._lacked_facts], self._budget.reach
            )
            yield from self._by_cases([goal for goal in doubts if not self._shown.get(goal)], insist)
        return [some is not None and all([self._shown.get(goal) for goal in some]) for some in goals]

    def renew(self) -> None:
        """A fresh budget, with more cases, for the goal itself."""
        self._problems_left = self._budget.problems
        self._branches_left = _GOAL_SHARE * self._budget.branches

    def _can_go_on(self, goal: Goal) -> bool:
        self.is_spent |= not self._problems_left
        return self._problems_left > 0 and (self._branches_left > 0 or goal in self._lacked_facts)

    def _survives_probing(self, goal: Goal) -> bool:
        """A look at the goal's edges costs far less than failing to prove it."""
        if goal not in self._probed:
            points = self._points_of(goal)
            moved = islice(probes(points, [goal.condition]), _PROBES if how_many(points.valid) else 0)
            self._probed[goal] = all(some.allow(goal.condition) for some in moved)
        return self._probed[goal]

    def _is_promising(self, goal: Goal) -> bool:
        """Whether many points bear the goal out, or no point that meets the query's facts was found."""
        is_untested = not how_many(goal.context.root.points.valid)
        return goal not in self._doubted and (
            is_untested or how_many(self._points_of(goal).valid) >= _CONVINCING_POINTS
        )

    def _goals(self, context: Context, assumed: tuple[Sum, ...], claim: Sum) -> list[Goal]:
        """Each side of `&&` is a goal, and the right side of `||` is one that may assume the left false."""
        goals = []
        for part in conjuncts(claim):
            atom = part.atom
            if atom and atom.op is ops.OR and len(assumed) < _MOST_ASSUMED:
                goals += self._goals(context, (self._store.negation(atom.args[0]), *assumed), atom.args[1])
            else:
                goals.append(Goal(context, assumed, part))
        return goals

    def _points_of(self, goal: Goal) -> Points:
        context, assumed, condition = goal
        if not assumed:
            return context.points
        if goal[:2] not in self._points:
            outer = self._points_of(Goal(context, assumed[1:], condition))
            self._points[goal[:2]] = outer.narrowed(conjuncts(assumed[0]))
        return self._points[goal[:2]]

    def _attempt(self, goals: Sequence[Goal], reach: Reach) -> Task[None]:
        """One run of the prover. Goals under the same facts share a problem."""
        groups: dict[tuple[object, ...], list[Goal]] = {}
        for goal in goals:
            groups.setdefault(goal[:2], []).append(goal)
        step = _QUESTIONS_PER_PROBLEM
        shares = [
            group[start : start + step] for group in groups.values() for start in range(0, len(group), step)
        ]
        self.is_spent |= len(shares) > self._problems_left
        del shares[self._problems_left :]
        self._problems_left -= len(shares)
        problems = [self._problem(some, reach) for some in shares]
        if unsolved := [problem for problem in problems if not problem.is_solved]:
            yield unsolved
        for some, problem in zip(shares, problems, strict=True):
            if problem.contradictory and some[0].context.parent is None and not some[0].assumed:
                raise Contradiction
            for goal in some:
                bounds = [
                    problem.lower.get(margin) for margin in margins(self._workshop.theory, goal.condition)
                ]
                found = congruence(goal.condition)
                self._shown[goal] = (
                    problem.contradictory
                    or all([least is not None and least >= 0 for least in bounds])
                    or bool(found and problem.residues[found[:2]] == found[2])
                )

    def _problem(self, goals: Sequence[Goal], reach: Reach) -> Problem:
        context, assumed, _ = goals[0]
        points, budget = self._points_of(goals[0]), self._budget.forms
        if not how_many(points.valid):
            budget //= _BLIND_SHARE
        theory = self._workshop.theory
        subjects = [margin for goal in goals for margin in margins(theory, goal.condition)]
        subjects += [theory.margin(condition) for condition in assumed]
        # A remainder is far cheaper to find than to bound, so a first try at a large one does only that.
        put_off = [
            g for g in goals if reach is _FIRST_REACH and g.condition.size > 3 and congruence(g.condition)
        ]
        self._lacked_facts.update(put_off)
        sums = [margin for goal in goals if goal not in put_off for margin in margins(theory, goal.condition)]
        facts, closed, is_partial = self._relevance.pick(subjects, context.facts, reach)
        self._lacked_facts.update(goals if is_partial else ())
        residues = [found[:2] for goal in goals if (found := congruence(goal.condition))]
        # Queries in one scope often ask the very same.
        facts, steering = [*assumed, *facts], (points.samples, points.valid.tobytes())
        key = (tuple(facts), tuple(sums), tuple(residues), frozenset(closed), budget, steering)
        if key not in self._workshop.problems:
            self._workshop.problems[key] = Problem(
                facts,
                budget,
                dict.fromkeys(sums),
                dict.fromkeys(residues),
                (points.samples, points.valid),
                closed,
            )
        return self._workshop.problems[key]

    def _by_cases(self, goals: Sequence[Goal], insist: bool) -> Task[None]:
        """Splits each goal into cases until all are shown, one fails, or the budget is gone."""
        open_cases = {goal: [goal] for goal in goals}
        while open_cases and self._branches_left > 0:
            cases: dict[Goal, list[Goal]] = {}
            for goal, some in open_cases.items():
                parts = [self._split(case, insist) for case in some]
                if all(parts) and sum(map(len, parts)) <= self._branches_left:
                    cases[goal] = [case for part in parts for case in part]
                    self._branches_left -= len(cases[goal])
            yield from self._attempt([case for some in cases.values() for case in some], _CASE_REACH)
            left = {
                goal: [case for case in some if not self._shown.get(case)] for goal, some in cases.items()
            }
            self._shown.update({goal: True for goal, some in left.items() if not some})
            open_cases = {goal: some for goal, some in left.items() if some}

    def _split(self, goal: Goal, insist: bool) -> list[Goal]:
        """The cases of the first split that the samples take both ways; failing that, the goal's denial."""
        context, assumed, condition = goal
        theory, points, denial = self._workshop.theory, self._points_of(goal), self._store.negation(condition)
        denied = goal if denial in assumed else Goal(context, (denial, *assumed), condition)
        if not self._points_of(denied).allow(self._store.false):  # points aimed at the denial have met it
            return []
        subjects = margins(theory, condition)
        facts = self._relevance.pick(subjects, context.facts, _FIRST_REACH).facts
        one_sided: list[Sum] = []
        for cases in case_splits(self._workshop.splits, [*subjects, *map(theory.margin, facts)]):
            if not any([case in assumed for case in cases]):
                if all([how_many(points.valid & points.samples.truth(case)) for case in cases]):
                    return [Goal(context, (case, *assumed), condition) for case in cases]
                one_sided = one_sided or cases
        if denied is not goal:
            return [denied]
        return [Goal(context, (case, *assumed), condition) for case in one_sided] if insist else []
