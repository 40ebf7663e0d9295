"""The schedule of one query: apply rules until one finds an equality, extract, and go round again."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from eqsat.engine.budget import BUDGETS
from eqsat.engine.claims import Judge
from eqsat.engine.extract import Extraction, Search
from eqsat.engine.lets import Lets
from eqsat.engine.nodes import Sum
from eqsat.engine.premises import assume_defined, root_context
from eqsat.engine.prices import Prices
from eqsat.engine.query import Query, Stop
from eqsat.engine.relevance import Reach, Relevance
from eqsat.engine.rewriting import Place, Rewriter
from eqsat.engine.workshop import Task, Workshop
from eqsat.terms import ops
from eqsat.terms.term import Term, walk
from eqsat.terms.types import BOOL

_FEW_FACTS = 8  # this many are all read, related or not


class Saturation:
    def __init__(self, query: Query, workshop: Workshop, root: Sum, every_fact: bool = False) -> None:
        self.query, self.workshop, self.store, self.root = query, workshop, workshop.store, root
        self.terms = terms = walk(query.term)
        self.budget = budget = BUDGETS[workshop.config.effort].grown(len(terms))
        facts = query.facts
        if facts.count <= _FEW_FACTS:
            self.facts = facts.everything() if facts.count else []
        else:
            is_plain = not every_fact and not any([term.op.costly or term.type is BOOL for term in terms])
            names = [term for term in terms if term.op is ops.VAR]
            self.facts = facts.near(names, budget.facts, is_plain, budget.lets)
        self.context = root_context(workshop, self.facts)
        self.context.arms_left = budget.arms
        if facts.count > _FEW_FACTS:
            # Not a method: a cycle would let any thread free the workshop, which egglog forbids.
            self.context.narrow = partial(
                _facts_that_matter, workshop.relevance, self.context.lets, root, budget.reach
            )
        may_trap = any([term.op.defined and term.args[1].op is not ops.CONST for term in terms])
        self.assumes_defined = may_trap and assume_defined(self.context, root)
        self.judge = Judge(workshop, budget)
        # While saturating, floor division is a little cheaper than the others: most rules are about it.
        self.guide = workshop.prices("floor", ops.NON_FLOOR_DIVISIONS, 1 / 64)
        self.rewriter = Rewriter(workshop, self.judge, self.guide, budget.roots)
        self.best = root
        self.stop: Stop = "saturated"
        self._search = Search(budget.moves)
        workshop.charge("prepare")

    def saturate(self, polish: bool, rounds: int | None = None) -> Task[None]:
        is_extracted = not self.context.alternatives
        for _ in range(rounds or self.budget.rounds):
            for step in self._steps(polish):
                if (yield from step) or not is_extracted:
                    break
            else:
                self.stop = "budget" if self.judge.is_spent else "saturated"
                return
            self._extract()
            is_extracted = True
            if not self.best.items:
                self.stop = "minimal"
                return
            if self.rewriter.roots_left <= 0 or self._search.moves_left <= 0:
                break
        self.stop = "budget"

    def _steps(self, polish: bool) -> Iterator[Task[bool]]:
        """Cheapest first. A step runs only when those before it have nothing new."""
        rewriter = self.rewriter
        best: list[Place] = [(self.context, self.best)]
        reached = self._search.reached
        everything = [*best, *[place for place in reached if not reached[place]]]
        yield rewriter.match(("reduce",), everything)
        yield rewriter.resume(everything, thorough=False, nonlinear=False)
        yield rewriter.match(("unfold", "explore"), everything)
        yield rewriter.resume(everything, thorough=False)
        conditions = [place for place in reached if place[1].items[0][0].type is BOOL]
        yield rewriter.match(("prune",), best + conditions)
        yield rewriter.resume(best + conditions, thorough=False)
        yield rewriter.resume(best, thorough=True)
        if polish:
            yield rewriter.match(("polish",), [*best, *filter(reached.get, reached)])
            yield rewriter.resume(best, thorough=False)
            yield rewriter.match(("regroup",), best)

    def extract(self, prices: Prices) -> Sum:
        """The cheaper of what the input and the best term so far come to."""
        extraction = Extraction(self.context, prices, Search(self.budget.moves))
        return min([extraction.best(self.root), extraction.best(self.best)], key=prices.of)

    def _extract(self) -> None:
        self._search.reached = {}
        extraction = Extraction(self.context, self.guide, self._search)
        found = extraction.best(self.root)
        if self.guide.of(found) > self.guide.of(self.best):  # the search is short, and can lose its way
            found = min(found, extraction.best(self.best), key=self.guide.of)
        self.best = found
        if self.workshop.config.greedy:
            self.root, self._search.reached = self.best, {}
            self.context.forget()
        self.workshop.charge("extract")

    def positions(self) -> dict[Term, int]:
        return {term: position for position, term in enumerate(self.terms) if term.op is ops.VAR}


def _facts_that_matter(
    relevance: Relevance, lets: Lets, root: Sum, reach: Reach, facts: list[Sum]
) -> list[Sum]:
    subject = lets.opened(root)
    if subject.atom and subject.atom.type is BOOL:
        subject = relevance.theory.margin(subject)
    # Counted shallowly: a fact's first levels often say all that is needed.
    return relevance.pick([subject], facts, reach._replace(depth=3)).facts
