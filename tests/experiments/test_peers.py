"""Each peer runs in a worker, as in the studies, and is skipped where it is absent."""

import json
from random import Random

import pytest

import eqsat
from eqsat.bench.engine import Absent, Unsupported
from eqsat.bench.experiment import Experiment
from eqsat.bench.sweep import Sweep
from eqsat.smt.check import check_equal
from eqsat.terms.cost import MODELS
from eqsat.terms.printer import show
from eqsat.terms.term import substitute, variables
from experiments.peers import PEERS
from experiments.peers.translate import restate
from experiments.study_calls import respell

CASES = [
    {"id": "pick", "expr": "min(x, x + 0)"},
    {"id": "range", "expr": "min(i, 9) + (i + 8 * x) / 8", "facts": ["0 <= i", "i < 8"]},
    {"id": "negative", "expr": "(4 * x + 1) % 2 + (2 * x - 1) / 2", "dialect": "trunc"},
    {"id": "euclid", "expr": "select(x < x + 1, (x * 6 - 1) / 3, -x) + x / -2", "dialect": "halide"},
    {"id": "symbolic", "expr": "(x * n + i) / n", "facts": ["0 <= i", "i < n"]},
    {"id": "goal", "expr": "x < x + 1", "truth": "true"},
    {"id": "open", "expr": "x < y", "truth": "contingent"},
]


@pytest.mark.parametrize("peer", PEERS)
def test_a_peer_answers_soundly(peer, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    file = tmp_path / "cases.jsonl"
    file.write_text("\n".join(map(json.dumps, CASES)))
    try:
        with Sweep() as sweep:
            run = sweep.run(Experiment([file], f"experiments.peers.{peer}", check=True), tmp_path / "run")
    except Absent as reason:
        pytest.skip(str(reason))
    cases = run.cases.set_index("id")
    assert set(cases["status"]) <= {"ok", "unsupported"}
    assert set(cases["checked"]) <= {"", "proved"}
    assert cases["answer"]["pick"] == "x" and cases["seconds"]["pick"] > 0
    assert cases["answer"]["goal"] == "true" or peer == "mlir"


def test_a_division_changes_dialect_only_where_the_signs_agree():
    scope = eqsat.Scope(["0 < n", "x / m == 1"], "trunc")
    with pytest.raises(Unsupported):
        restate(scope.query("x / n"), "floor")
    term, facts = restate(scope.assume("0 <= x").query("x / n"), "floor")
    assert (show(term), [*map(show, facts)]) == ("x / n", ["0 < n", "0 <= x"])


@pytest.mark.parametrize("seed", range(5))
def test_respelling_keeps_the_value_and_the_cost(seed):
    reader = eqsat.Scope()
    case = {"expr": "a - (b - min(a - 3, c * 2) + 1) / 2 - (c - a)", "facts": ["a < 0", "b < 1", "c < 2"]}
    before, after = reader.query(case), reader.query(respell(case, reader, Random(seed)))
    renamed_back = substitute(
        after.term, dict(zip(variables(*after.facts), variables(*before.facts), strict=True))
    )
    assert renamed_back is not before.term
    assert check_equal(before.term, renamed_back).status == "proved"
    assert MODELS["ops"].of_tree(after.term) == MODELS["ops"].of_tree(before.term)
