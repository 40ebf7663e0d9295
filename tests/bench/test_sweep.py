import signal
import subprocess
import sys
import time

import pytest

from eqsat import EqsatError
from eqsat.bench.experiment import Experiment
from eqsat.bench.sweep import Sweep
from eqsat.bench.tables import load_run, summarise


def scripted(file, out="run", earlier="resume", **settings):
    with Sweep() as sweep:
        return sweep.run(Experiment([file], "scripted", **settings), out, earlier).cases


def test_counts_operators_over_the_tree_and_by_kind(write_cases):
    case = {"id": "a", "expr": "let t = min(x, 3) / 2 in t + t - -4", "say": "x % 2", "best": "x + 1"}
    (row,) = scripted(write_cases(case)).to_dict("records")
    assert [row[f"{kind}_in"] for kind in ("ops", "min", "div", "add", "mod")] == [6, 2, 2, 2, 0]
    assert (row["ops_out"], row["mod_out"], row["changed"], row["reached_best"]) == (1, 1, 1, 0)
    assert row["dag_cost_in"] < row["cost_in"]


def test_a_failing_case_costs_only_its_own_answer(write_cases):
    good = [{"id": f"good{n}", "expr": "x + 0", "say": "x"} for n in range(3)]
    bad = [{"id": do, "expr": "x + 0", "do": do} for do in ("crash", "raise")]
    cases = scripted(write_cases(good[0], bad[0], "{oops", good[1], bad[1], {"expr": "x +"}, good[2]))
    assert list(cases["status"]) == ["ok", "error", "error", "ok", "error", "error", "ok"]
    for line, reason in (1, "status 3"), (2, "not one JSON object"), (4, "boom"), (5, "expected an operand"):
        assert reason in cases["answer"][line]
    assert summarise(cases)[["ops_in", "ops_out", "error"]].to_numpy().tolist() == [[5, 2, 4]]


def test_a_hang_is_a_timeout(write_cases):
    file = write_cases({"expr": "x + 0", "do": "wait"}, {"expr": "x + 0", "say": "x"})
    assert list(scripted(file, timeout=1.5, batch_size=1)["status"]) == ["timeout", "ok"]


def test_wrong_answers_are_caught_and_earn_nothing(write_cases):
    file = write_cases(
        {"expr": "max(x, y)", "facts": ["y <= x"], "say": "x"},
        {"expr": "max(x, y)", "facts": ["x <= y"], "say": "x"},
        {"expr": "x < y", "say": "x"},
        {"expr": "x < x + 1", "truth": "true", "say": "false"},
        {"expr": "x < x + 1", "truth": "unknown", "say": "true"},
        {"expr": "x < x + 1", "truth": "unknown", "say": "contingent"},
    )
    for out in "cold", "cached":
        cases = scripted(file, out, check=True)
        assert list(cases["checked"]) == ["proved", "refuted", "refuted", "refuted", "proved", "refuted"]
    assert summarise(cases)[["ops_out", "decided", "wrong"]].to_numpy().tolist() == [[2, 0, 4]]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_run_resumes_without_redoing_or_losing_work(write_cases, folder, stop):
    cases = [{"id": f"c{n}", "expr": "x" + " + 0" * n, "say": "x"} for n in range(6)]
    cases[3]["do"] = "wait"
    file = write_cases(*cases)
    command = [
        sys.executable,
        "-m",
        "eqsat",
        "bench",
        file,
        "--engine",
        "scripted",
        "--batch-size",
        "1",
        "-o",
        "run",
    ]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while process.poll() is None and not (folder / "run/batches/2.json").exists():
            time.sleep(0.02)
        process.send_signal(stop)
        process.wait()
        (folder / "go").touch()
        assert b"Traceback" not in process.stderr.read()
    with pytest.raises(EqsatError, match="unfinished"):
        load_run("run")
    (folder / "asked.log").unlink()
    resumed = scripted(file, batch_size=1)
    assert (folder / "asked.log").read_text().split() == ["c3", "c4", "c5"]
    assert resumed.equals(scripted(file, "whole", batch_size=1))


def test_another_run_is_replaced_only_on_request(write_cases):
    scripted(write_cases({"expr": "x + 0", "say": "x"}))
    changed = write_cases({"expr": "y + 0", "say": "y"})
    with pytest.raises(EqsatError, match="differs in: cases"):
        scripted(changed)
    with pytest.raises(OSError):
        scripted("missing.jsonl", earlier="restart")
    assert list(load_run("run").cases["answer"]) == ["x"]
    assert list(scripted(changed, earlier="refresh")["answer"]) == ["y"]


def test_a_users_own_table_is_not_overwritten(write_cases, folder):
    (folder / "cases.csv").write_text("mine")
    with pytest.raises(EqsatError, match="would be overwritten"):
        scripted(write_cases({"expr": "x"}), ".", "restart")
    assert (folder / "cases.csv").read_text() == "mine"


def test_a_dask_cluster_gives_the_same_rows(write_cases):
    distributed = pytest.importorskip("distributed")
    file = write_cases(*({"expr": f"x + {n} - {n}", "say": "x", "do": "crash" * (n == 2)} for n in range(4)))
    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, dashboard_address=None, host="127.0.0.1"
    )
    with cluster, Sweep(dask=cluster.scheduler_address) as sweep:
        remote = sweep.run(Experiment([file], "scripted", batch_size=2), "remote").cases
    assert list(remote["status"]) == ["ok", "ok", "error", "ok"]
    assert remote.equals(scripted(file, batch_size=2))
