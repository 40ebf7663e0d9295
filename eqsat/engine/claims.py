"""Decides claims: the guards of rules, and goals. No rewrite runs here, so a guard cannot recurse."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eqsat.engine.context import Context
from eqsat.engine.nodes import Sum, atoms_within, conjuncts
from eqsat.engine.problems import Problem, congruence, margins
from eqsat.engine.samples import Values
from eqsat.engine.workshop import Task, Workshop
from eqsat.terms import ops

_QUESTIONS_PER_PROBLEM = 48
_CONVINCING_POINTS = 8  # a claim that holds at this many is worth a second try
_DENIAL_SHARE = 4  # no point satisfies a denial, so nothing steers that search, and it gets less budget


class Contradiction(Exception):
    """The facts of the query's outermost context cannot all hold."""


class Goal(NamedTuple):
    """A condition other than a conjunction, to be shown in a context with some more conditions assumed."""

    context: Context
    assumed: tuple[Sum, ...]
    condition: Sum

    def valid(self) -> Values:
        where = self.context.valid()
        for condition in self.assumed:
            where = where & self.context.sampler().truth(condition)
        return where


class Judge:
    def __init__(self, workshop: Workshop, form_budget: int, branch_budget: int) -> None:
        self._workshop = workshop
        self._store = workshop.store
        self._form_budget = form_budget
        self._has_seen_root = False
        self._shown: dict[Goal, bool] = {}
        self.branches_left = branch_budget

    def ask(self, context: Context, sums: Iterable[Sum]) -> Problem:
        """The problem of bounding each sum from below, however low."""
        return Problem(context.definitions, context.facts, self._form_budget, dict.fromkeys(sums))

    def check_facts(self, root: Context) -> Task[None]:
        """Looks for a contradiction, unless a problem has had the chance or a point meets the facts."""
        if root.own_facts and not self._has_seen_root and not np.count_nonzero(root.valid()):
            problem = self.ask(root, ())
            yield [problem]
            if problem.contradictory:
                raise Contradiction

    def decide(self, claims: Mapping[Context, Iterable[Sum]], insist: bool = False) -> Task[None]:
        """Puts each claim in its context's `verdicts`. False means only that it was not proved."""
        goals = {
            (context, claim): self._goals(context, (), claim)
            for context, wanted in claims.items()
            for claim in wanted
        }
        needed = list(dict.fromkeys([goal for some in goals.values() for goal in some]))
        fresh = [goal for goal in needed if goal not in self._shown]
        yield from self._attempt(fresh, self._form_budget)
        doubts = [
            goal
            for goal in (needed if insist else fresh)
            if not self._shown[goal] and (insist or np.count_nonzero(goal.valid()) >= _CONVINCING_POINTS)
        ]
        yield from self._by_cases(doubts, insist)
        for (context, claim), some in goals.items():
            context.verdicts[claim] = all([self._shown[goal] for goal in some])

    def _goals(self, context: Context, assumed: tuple[Sum, ...], claim: Sum) -> list[Goal]:
        """Each side of `&&` is a goal, and the right side of `||` is one that may assume the left false."""
        goals = []
        for part in conjuncts(claim):
            atom = part.atom
            if atom and atom.op is ops.OR and len(assumed) < 4:
                goals += self._goals(context, (self._store.negation(atom.args[0]), *assumed), atom.args[1])
            else:
                goals.append(Goal(context, assumed, part))
        return goals

    def _attempt(self, goals: Sequence[Goal], budget: int) -> Task[None]:
        """One run of the prover. Goals under the same facts share a problem."""
        theory = self._workshop.theory
        groups: dict[tuple[object, ...], list[Goal]] = {}
        for goal in goals:
            groups.setdefault(goal[:2], []).append(goal)
        asked = []
        for group in groups.values():
            context, assumed, _ = group[0]
            facts = [*assumed, *context.facts]
            for start in range(0, len(group), _QUESTIONS_PER_PROBLEM):
                some = group[start : start + _QUESTIONS_PER_PROBLEM]
                sums = {margin: None for goal in some for margin in margins(theory, goal.condition)}
                problem = Problem(context.definitions, facts, budget, {**sums})
                problem.residues = {found[:2]: None for goal in some if (found := congruence(goal.condition))}
                problem.points = context.sampler(), group[0].valid()
                asked.append((some, problem))
        if asked:
            yield [problem for _, problem in asked]
        for some, problem in asked:
            if some[0].context.parent is None and not some[0].assumed:
                self._has_seen_root = True
                if problem.contradictory:
                    raise Contradiction
            for goal in some:
                bounds, found = map(problem.lower.get, margins(theory, goal.condition)), congruence(goal.condition)
                self._shown[goal] = (
                    problem.contradictory
                    or all([least is not None and least >= 0 for least in bounds])
                    or bool(found and problem.residues[found[:2]] == found[2])
                )

    def _by_cases(self, goals: Sequence[Goal], insist: bool) -> Task[None]:
        """Splits each goal into cases until all are shown, one fails, or the budget is gone."""
        open_cases = {goal: [goal] for goal in goals}
        while open_cases and self.branches_left > 0:
            cases: dict[Goal, list[Goal]] = {}
            for goal, some in open_cases.items():
                parts = [self._split(case, insist) for case in some]
                if all(parts) and sum(map(len, parts)) <= self.branches_left:
                    cases[goal] = [case for part in parts for case in part]
                    self.branches_left -= len(cases[goal])
            every = [case for some in cases.values() for case in some]
            steered = {case: bool(np.count_nonzero(case.valid())) for case in every}
            yield from self._attempt([case for case in every if steered[case]], self._form_budget)
            yield from self._attempt([case for case in every if not steered[case]], self._form_budget // _DENIAL_SHARE)
            open_cases = {goal: [case for case in some if not self._shown[case]] for goal, some in cases.items()}
            self._shown.update({goal: True for goal, some in open_cases.items() if not some})
            open_cases = {goal: some for goal, some in open_cases.items() if some}

    def _split(self, goal: Goal, insist: bool) -> list[Goal]:
        """The cases of the outermost split that the samples take both ways; failing that, the goal's denial."""
        context, assumed, condition = goal
        samples, where = context.sampler(), goal.valid()
        denial = self._store.negation(condition)
        one_sided = []
        for atom in atoms_within(condition):
            for split in self._workshop.splits.conditions(atom):
                cases = _cases(split)
                if len(cases) > 1 and not any([case in assumed for case in cases]):
                    if all([np.count_nonzero(where & samples.truth(case)) for case in cases]):
                        return [Goal(context, (case, *assumed), condition) for case in cases]
                    one_sided.append(cases)
        if denial not in assumed:
            return [Goal(context, (denial, *assumed), condition)]
        return [Goal(context, (case, *assumed), condition) for case in one_sided[0]] if one_sided and insist else []


def _cases(disjunction: Sum) -> list[Sum]:
    atom = disjunction.atom
    if atom and atom.op is ops.OR:
        return [case for arg in atom.args for case in _cases(arg)]
    return [disjunction]
