"""The questions that a simplifier would ask about the other corpora, with Z3's answer to each."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from eqsat.api.cases import read_cases
from eqsat.api.scope import Scope
from eqsat.bench.engine import Case
from eqsat.bench.experiment import evenly_spaced
from eqsat.terms import ops
from eqsat.terms.printer import show
from eqsat.terms.term import Term, make, walk
from experiments.paths import CORPORA
from experiments.peers.z3 import choices
from experiments.peers.z3_terms import holds_somewhere

_ASKED = 1200  # of each corpus
_KEPT = {"true": 70, "false": 30, "contingent": 25}
_TRUTHS = {(True, False): "true", (False, True): "false", (True, True): "contingent"}


def harvest() -> Iterator[Case]:
    reader = Scope()
    for corpus in "halide", "tvm", "inductor", "mlir":
        asked = {}
        for case in read_cases(CORPORA / f"{corpus}.jsonl"):
            query = reader.query(case)
            for goal in _questions(query.term):
                asked[goal] = case, query
        by_truth = defaultdict(list)
        for number, (goal, (case, query)) in enumerate(evenly_spaced([*asked.items()], _ASKED)):
            possible = tuple(holds_somewhere([side, *query.facts]) for side in (goal, make(ops.NOT, goal)))
            if truth := _TRUTHS.get(possible):  # type: ignore[arg-type]
                named = {
                    "id": f"{corpus}/{number}",
                    "app": corpus,
                    "expr": show(goal, query.dialect),
                    "truth": truth,
                }
                by_truth[truth].append(
                    named | {key: case[key] for key in ("dialect", "facts", "bools") if key in case}
                )
        for truth, most in _KEPT.items():
            yield from evenly_spaced(by_truth[truth], most)


def _questions(root: Term) -> Iterator[Term]:
    """Which side each choice takes, and whether each remainder is its dividend."""
    yield from choices(root)
    for term in walk(root):
        if term.op in (ops.FLOOR_MOD, ops.EUCLID_MOD):
            yield make(ops.LT, *term.args)
