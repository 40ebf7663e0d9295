import json
import subprocess
import sys

import pandas as pd
import pytest

import eqsat
from eqsat.api.cases import read_cases
from eqsat.programs.api import optimise
from eqsat.terms.term import count_operators
from experiments import workloads
from experiments.paths import CORPORA, ROOT
from experiments.study_headline import z3_seconds

CASES = [
    {"id": "side", "app": "a", "expr": "max(x, y) + 1", "facts": ["y <= x"], "best": "x + 1"},
    {"id": "stays", "app": "b", "expr": "x + y", "facts": ["0 <= x"]},
]
GOALS = [{"id": "g", "expr": "x <= max(x, y)", "truth": "true"}]


def python(*words):
    done = subprocess.run([sys.executable, "-m", *map(str, words)], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_studies_on_a_users_files_reach_the_report(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    files = []
    for name, cases in {"mine": CASES, "claims": GOALS}.items():
        files.append(tmp_path / f"{name}.jsonl")
        files[-1].write_text("\n".join(map(json.dumps, cases)))
    out = tmp_path / "results"
    options = ["--only", "--repeats", 1, "--jobs", 1, "-o", out, "--runs", tmp_path / "runs"]
    for study in "headline", "facts":
        python(f"experiments.study_{study}", *files, *options)
    python("experiments.report", out)

    facts = pd.read_csv(out / "facts.csv").set_index(["arm", "app"])
    assert facts["max_out"]["facts on", "a"] == 0 and facts["max_out"]["facts off", "a"] == 1
    report = (out / "README.md").read_text()
    assert "| mine | 2 | 3 | 2 | 33.3% | 1 of 1 | 0 | 0 |" in report
    assert "| claims | 1 | 1 of 1 |" in report
    assert "| mine | facts off | 2 of 2 |" in report
    assert "](operators_by_app.png)" in report and str(tmp_path) not in report


def test_z3_is_timed_only_where_there_is_something_to_decide():
    choice, no_choice, goal = z3_seconds([*CASES, *GOALS])
    assert no_choice == 0 < min(choice, goal)


@pytest.mark.parametrize("name", ["halide", "tvm", "inductor", "mlir", "goals"])
def test_every_bundled_case_is_readable(name):
    cases, reader = read_cases(CORPORA / f"{name}.jsonl"), eqsat.Scope()
    assert len({case["id"] for case in cases}) == len(cases) > 50
    assert sum(count_operators(reader.query(case).term) for case in cases) > len(cases)


def test_generated_statements_have_something_to_remove():
    result = optimise(text=workloads.statement(2, 0), halide_version=21)
    assert (result.before["min"], result.after["min"]) == (2, 0)
