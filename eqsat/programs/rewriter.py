"""Simplifies the sites of a program in batches, and keeps only the results that can be written back."""

from __future__ import annotations

import gc
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TypeVar, Unpack

from eqsat.api import batch
from eqsat.api.batch import UnsoundAnswer, chunks
from eqsat.api.scope import Scope
from eqsat.api.settings import Options, Settings
from eqsat.engine.facts import Facts
from eqsat.engine.query import DEFAULT_EFFORT, Query
from eqsat.programs.overflow import Obligations, OverflowGuard
from eqsat.programs.site import Goal, Site
from eqsat.terms import ops
from eqsat.terms.term import FALSE, TRUE, Term, const, make, walk
from eqsat.terms.types import INT

Question = tuple[Term, Facts]
Answer = TypeVar("Answer")


class Rewriter:
    """Call it under `deep_recursion`."""

    def __init__(self, dialect: str, **options: Unpack[Options]) -> None:
        self._options = options.copy()
        self.check = options.pop("check", False)  # only what is written back is checked
        self.scope = Scope(dialect=dialect, **options)
        self._settings = replace(
            self.scope.settings, config=replace(self.scope.settings.config, witnesses=False)
        )
        self.cost = self.scope.settings.config.cost
        self.checked: Counter[str] = Counter()
        self.rewritten: list[Site] = []
        self._guard: OverflowGuard | None = None

    def thorough_scope(self) -> Scope:
        """For work that is not the sites': it checks its own answers, with at least the usual effort."""
        options = self._options.copy()
        options["effort"] = max(self.scope.settings.config.effort, DEFAULT_EFFORT)
        return Scope(dialect=self.scope.dialect, **options)

    def run(self, sites: Iterable[Site], goals: Sequence[Goal] = ()) -> None:
        """Fills in the `result` of each site that can be improved, and `proved` for each goal."""
        sites = [site for site in sites if site.invented or not site.is_trivial]
        verdicts = self._verdicts([(goal.term, goal.context.facts) for goal in goals])
        for goal in goals:
            goal.proved = verdicts[goal.term, goal.context.facts] is True
        answers = self._ask(batch.simplify, [(site.term, site.context.facts) for site in sites])
        doubtful: list[tuple[Site, Term, Obligations]] = []
        refused = []
        for site in sites:
            simplified = answers[site.term, site.context.facts].term
            if site.invented or self._improves(site, simplified):
                if obligations := self._obligations(site, simplified):
                    doubtful.append((site, simplified, obligations))
                else:
                    refused.append((site, simplified))
        verdicts = self._verdicts([(goal, facts) for _, _, (open_, facts) in doubtful for goal in open_])
        for site, simplified, obligations in doubtful:
            if all(verdicts[goal, obligations.facts] for goal in obligations.goals):
                site.result = simplified
            else:
                refused.append((site, simplified))
        self._decide(
            [
                site
                for site, best in refused
                if not site.invented and _count_choices(best) < _count_choices(site.term)
            ]
        )

    def _ask(
        self, job: Callable[[list[Query], Settings], list[Answer]], questions: list[Question]
    ) -> dict[Question, Answer]:
        answers: dict[Question, Answer] = {}
        for chunk in chunks(dict.fromkeys(questions)):
            if answers:
                gc.collect(0)  # the collector is paused, and each run of the engine leaves cycles
            results = job([Query(*question, self.scope.dialect) for question in chunk], self._settings)
            answers.update(zip(chunk, results, strict=True))
        return answers

    def _verdicts(self, questions: list[Question]) -> dict[Question, bool | None]:
        """Code whose facts contradict each other never runs, and is left as it is."""
        return {
            question: None if proof.contradictory else {"true": True, "false": False}.get(proof.verdict)
            for question, proof in self._ask(batch.prove, questions).items()
        }

    def _improves(self, site: Site, term: Term) -> bool:
        if term.op is ops.CONST:
            return site.term.op is not ops.CONST
        return term is not site.term and self.cost.of_tree(term) < self.cost.of_tree(site.term)

    def _obligations(self, site: Site, term: Term) -> Obligations | None:
        """What is left to prove before `term` can be written at `site`; None if it never can."""
        if not site.accepts(term):
            return None
        if site.bits is None:
            return Obligations([], site.context.facts)
        self._guard = self._guard or OverflowGuard(site.context.names)
        return self._guard.obligations(site, term)

    def _decide(self, sites: list[Site]) -> None:
        """Where the best term is refused: the input's own shape, less the choices that facts settle.

        Every part that is left has the value that it had, so nothing new can overflow.
        """
        questions = [
            (q, site.context.facts) for site in sites for part in walk(site.term) for q in _choices(part)
        ]
        verdicts = self._verdicts(questions)
        for site in sites:
            decided: dict[Term, Term] = {}
            for part in walk(site.term):
                answers = [verdicts[question, site.context.facts] for question in _choices(part)]
                decided[part] = _settled(part, [decided[arg] for arg in part.args], answers)
            result = decided[site.term]
            if self._improves(site, result) and site.accepts(result):
                site.result = result

    def keep(self, site: Site) -> None:
        """Notes that a site's result goes into the program."""
        self.confirm(site.term, site.best, site.context.facts, site.line)
        if not site.invented:
            self.rewritten.append(site)

    def confirm(self, before: Term, after: Term, facts: Facts, line: int) -> None:
        if not self.check:
            return
        from eqsat.programs.checking import check_rewrite  # Z3 stays off the usual path

        check = check_rewrite(before, after, facts)
        if check.status == "refuted":
            raise UnsoundAnswer(
                f"Z3 refutes the rewrite of line {line} {check.counterexample}; please report it"
            )
        self.checked["confirmed" if check.status == "proved" else "unknown"] += 1


def _count_choices(term: Term) -> int:
    return sum(bool(_choices(part)) for part in walk(term))


def _choices(term: Term) -> list[Term]:
    """The conditions that would settle what `term` is."""
    if term.op is ops.MIN or term.op is ops.MAX:
        a, b = term.args if term.op is ops.MIN else term.args[::-1]
        return [make(ops.LE, a, b), make(ops.LE, b, a)]
    is_test = term.type is not INT and (term.op is ops.VAR or any(arg.type is INT for arg in term.args))
    return [term] if is_test else []


def _settled(term: Term, args: list[Term], answers: list[bool | None]) -> Term:
    op = term.op
    if op is ops.MIN or op is ops.MAX:
        if True in answers:
            return args[answers.index(True)]
    elif answers and answers[0] is not None:
        return const(answers[0])
    elif op is ops.SELECT and args[0].op is ops.CONST:
        return args[1] if args[0].value else args[2]
    elif op is ops.NOT and args[0].op is ops.CONST:
        return const(not args[0].value)
    elif op is ops.AND or op is ops.OR:
        neutral, absorbing = (TRUE, FALSE) if op is ops.AND else (FALSE, TRUE)
        if absorbing in args:
            return absorbing
        if neutral in args:
            return args[1] if args[0] is neutral else args[0]
    return make(op, *args) if args else term
