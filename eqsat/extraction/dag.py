"""Improves on a tree result when a shared term is paid for once."""

from __future__ import annotations

from eqsat.engine.query import Config, Outcome, Query
from eqsat.extraction import exact, greedy
from eqsat.extraction.build import egraph_of
from eqsat.extraction.problem import Extractor, problem_of
from eqsat.terms import ops
from eqsat.terms.cost import CostModel
from eqsat.terms.sharing import with_lets
from eqsat.terms.term import Term, tree_total, walk

# Each name runs these in turn, and each starts from what those before it found.
EXTRACTORS: dict[str, tuple[Extractor, ...]] = {
    "dag": (greedy.extract,),
    "exact": (greedy.extract, exact.extract),
}


def cheapest_dag(query: Query, outcome: Outcome, config: Config, extraction: str) -> Term:
    """Never dearer as a DAG than the tree result, nor than the input unless the result is to be canonical."""
    cost = config.cost
    if outcome.stop == "contradictory" or not outcome.term.args:
        return outcome.term
    # The input and the steps depend on the order of the operands, which a canonical result must not.
    starts = [outcome.term] if config.canonical else list(dict.fromkeys([outcome.term, query.term]))
    is_traced = outcome.replay is not None and not config.canonical
    normal_form = [outcome.replay(())] if outcome.replay and is_traced else []
    graph = egraph_of(starts + normal_form, outcome.steps if is_traced else ())
    foreign = ops.foreign_divisions(query.dialect, [term.op for term in walk(*starts)])
    problem = problem_of(graph, starts, cost, foreign)
    best = min(starts, key=cost.of_dag)
    for extract in EXTRACTORS[extraction]:
        problem.starts.append(extract(problem))
        found = problem.term(problem.starts[-1])
        if cost.of_dag(found) < cost.of_dag(best) and _as_printed(found, cost) <= _as_printed(best, cost):
            best = found
    return best


def _as_printed(term: Term, cost: CostModel) -> float:
    """More than the DAG cost where two arms each need their own copy of a term."""

    def weight(part: Term) -> float:
        return -cost.of_node(part.args[0]) if part.op is ops.LET else cost.of_node(part)  # its `==` is free

    return tree_total(with_lets(term), weight)
