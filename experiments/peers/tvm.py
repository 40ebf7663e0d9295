"""TVM's analyser, with loop variables bound and the other facts entered as constraints.

Goals are proved at the default strength, since the stronger one calls Z3.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import tvm
from tvm import ir, prim, sym

from eqsat.engine.query import Query
from eqsat.terms.term import FALSE, TRUE, Term, variables
from experiments.peers.peer import Peer
from experiments.peers.translate import restate, variable_bounds
from experiments.peers.tvm_terms import from_tvm, to_tvm


class Engine(Peer):
    version = tvm.__version__

    def simplify(self, query: Query) -> Term:
        with self._analysing(query) as (analyzer, expr):
            result = analyzer.simplify(expr)
        return from_tvm(result)

    def prove(self, query: Query) -> Term:
        with self._analysing(query) as (analyzer, goal):
            return (
                TRUE
                if analyzer.can_prove(goal)
                else FALSE
                if analyzer.can_prove(prim.Not(goal))
                else query.term
            )

    @contextmanager
    def _analysing(self, query: Query) -> Iterator[tuple[Any, Any]]:
        term, facts = restate(query, "floor", "trunc")
        starts, ends = variable_bounds(facts)
        built = to_tvm(term, *facts, *starts.values(), *ends.values())
        loops, in_bounds = [], set()
        for variable in filter(starts.__contains__, ends):
            in_bounds |= set(variables(starts[variable], ends[variable]))
            if variable not in in_bounds:  # TVM follows the bounds, so they must form no cycle
                loops.append((built[variable], ir.Range(built[starts[variable]], built[ends[variable]])))
        analyzer = sym.Analyzer()
        analyzer.enabled_extensions = sym.Extension.TransitivelyProveInequalities
        with self.timed(), ExitStack() as constraints:
            for loop in loops:
                analyzer.bind(*loop)
            for fact in facts:
                constraints.enter_context(analyzer.constraint_scope(built[fact]))
            yield analyzer, built[term]
