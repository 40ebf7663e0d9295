"""Decides claims: the guards of rules, and goals. No rewrite runs here, so a guard cannot recurse."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from eqsat.engine.context import Context
from eqsat.engine.nodes import Sum, atoms_within, conjuncts
from eqsat.engine.problems import Problem, congruence, margins
from eqsat.engine.workshop import Task, Workshop
from eqsat.terms import ops

_QUESTIONS_PER_PROBLEM = 48
_CONVINCING_POINTS = 8  # a claim that holds at this many is worth a second try


class Contradiction(Exception):
    """The facts of the query's outermost context cannot all hold."""


class _Branch(NamedTuple):
    """One case of the proof of `0 <= margin`."""

    context: Context
    margin: Sum
    assumed: tuple[Sum, ...]
    splits: list[Sum]  # the disjunctions left to split on


class Judge:
    def __init__(self, workshop: Workshop, form_budget: int, branch_budget: int) -> None:
        self._workshop = workshop
        self._store = workshop.store
        self._form_budget = form_budget
        self.branches_left = branch_budget
        self.has_seen_root = False

    def ask(self, context: Context, sums: Iterable[Sum], residues: Iterable[tuple[Sum, int]] = ()) -> Problem:
        facts = context.facts
        return Problem(
            context.definitions, facts, self._form_budget, dict.fromkeys(sums), dict.fromkeys(residues)
        )

    def check_facts(self, root: Context) -> Task[None]:
        """Looks for a contradiction, unless a problem has had the chance or a point meets the facts."""
        if root.own_facts and not self.has_seen_root and not np.count_nonzero(root.valid()):
            problem = self.ask(root, ())
            yield [problem]
            if problem.contradictory:
                raise Contradiction

    def decide(self, claims: Mapping[Context, Iterable[Sum]], insist: bool = False) -> Task[None]:
        """Puts each claim in its context's `verdicts`. False means only that it was not proved."""
        theory = self._workshop.theory
        asked: list[tuple[Context, list[Sum], Problem]] = []
        for context, wanted in claims.items():
            parts = [
                *{part: None for claim in wanted for part in conjuncts(claim) if part not in context.verdicts}
            ]
            for start in range(0, len(parts), _QUESTIONS_PER_PROBLEM):
                some = parts[start : start + _QUESTIONS_PER_PROBLEM]
                sums = [margin for part in some for margin in margins(theory, part)]
                residues = [found[:2] for part in some if (found := congruence(part))]
                asked.append((context, some, self.ask(context, sums, residues)))
        if asked:
            yield [problem for _, _, problem in asked]
        doubts: dict[tuple[Context, Sum], list[Sum]] = {}
        for context, parts, problem in asked:
            if context.parent is None:
                self.has_seen_root = True
                if problem.contradictory:
                    raise Contradiction
            for part in parts:
                found = congruence(part)
                unproved = [margin for margin in margins(theory, part) if not _shows(problem, margin)]
                context.verdicts[part] = not unproved or bool(
                    found and problem.residues[found[:2]] == found[2]
                )
                if not context.verdicts[part] and (
                    insist or np.count_nonzero(context.valid()) >= _CONVINCING_POINTS
                ):
                    doubts[context, part] = unproved
        if doubts and self.branches_left > 0:
            failed = yield from self._by_cases(
                {(c, m): None for (c, _), some in doubts.items() for m in some}
            )
            for (context, part), unproved in doubts.items():
                context.verdicts[part] = not any([(context, margin) in failed for margin in unproved])
        for context, wanted in claims.items():
            for claim in wanted:
                context.verdicts[claim] = all([context.verdicts[part] for part in conjuncts(claim)])

    def _by_cases(self, goals: Iterable[tuple[Context, Sum]]) -> Task[set[tuple[Context, Sum]]]:
        """Tries each goal under its own negation, then case by case. Returns those that are still open."""
        store = self._store
        failed: set[tuple[Context, Sum]] = set()
        branches = []
        for context, margin in goals:
            denial = store.non_negative(store.scale(margin, -1, -1))
            splits = [
                split for atom in atoms_within(margin) for split in self._workshop.splits.conditions(atom)
            ]
            branches.append(_Branch(context, margin, (denial,), list(dict.fromkeys(reversed(splits)))))
        while branches:
            allowed = max(self.branches_left, 0)
            failed.update([branch[:2] for branch in branches[allowed:]])
            branches = [branch for branch in branches if branch[:2] not in failed]
            self.branches_left -= len(branches)
            problems = [self.ask(branch.context, [branch.margin]) for branch in branches]
            for branch, problem in zip(branches, problems, strict=True):
                problem.facts = [*branch.assumed, *problem.facts]
            if problems:
                yield problems
            still_open = [
                b for b, problem in zip(branches, problems, strict=True) if not _shows(problem, b.margin)
            ]
            failed.update([branch[:2] for branch in still_open if not branch.splits])
            branches = [
                _Branch(context, margin, (case, *assumed), splits[1:])
                for context, margin, assumed, splits in still_open
                if (context, margin) not in failed
                for case in _cases(splits[0])
            ]
        return failed


def _shows(problem: Problem, margin: Sum) -> bool:
    least = problem.lower[margin]
    return problem.contradictory or (least is not None and least >= 0)


def _cases(disjunction: Sum) -> list[Sum]:
    atom = disjunction.atom
    return (
        [case for arg in atom.args for case in _cases(arg)] if atom and atom.op is ops.OR else [disjunction]
    )
