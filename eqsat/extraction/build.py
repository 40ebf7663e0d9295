"""Builds the e-graph of one query from the input, the tree result and the engine's equalities."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from eqsat.engine.query import Step
from eqsat.extraction.egraph import EGraph
from eqsat.extraction.sums import share_partial_sums
from eqsat.terms import ops
from eqsat.terms.sharing import may_trap, sure_divisors
from eqsat.terms.term import Term, walk


def egraph_of(wholes: Sequence[Term], steps: Iterable[Step], regroup: bool = True) -> EGraph:
    """`wholes` are equal wherever the facts hold and the input is defined, and so is each class's every term.

    A class is the same in every arm, so it takes only the equalities that hold and are defined everywhere.
    """
    pairs = [
        (step.before, step.after)
        for step in steps
        if step.after and not step.conditions and step.before.type is step.after.type
    ]
    sides = [side for pair in pairs for side in pair]
    graph = EGraph()
    graph.add(*wholes, *sides)
    nonzero = {graph.terms[divisor] for divisor in sure_divisors(*wholes)}
    risky: set[Term] = set()
    for term in walk(*sides):
        has_safe_divisor = term.op in ops.DIVISIONS and graph.terms[term.args[1]] in nonzero
        if not risky.isdisjoint(term.args) or (may_trap(term) and not has_safe_divisor):
            risky.add(term)
    if regroup:
        share_partial_sums(graph, [graph.terms[term] for term in (*wholes, *sides)])
    for a, b in [*[(wholes[0], whole) for whole in wholes], *filter(risky.isdisjoint, pairs)]:
        graph.merge(graph.terms[a], graph.terms[b])
    graph.close()
    return graph
