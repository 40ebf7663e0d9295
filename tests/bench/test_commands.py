import csv
from pathlib import Path

import pytest

from eqsat.bench.tables import load_run
from eqsat.cli import main


def test_bench_measures_eqsat_and_compare_shows_what_facts_buy(write_cases, capsys):
    file = write_cases(
        {"id": "side", "app": "a", "expr": "max(x, y)", "facts": ["y <= x"]},
        {"id": "plain", "app": "b", "expr": "x + 0"},
        {"id": "goal", "app": "b", "expr": "x < y + 1", "facts": ["x <= y"], "truth": "true"},
    )
    assert main(["bench", file, "-o", "on", "--check", "--profile", "--repeats", "2"]) == 0
    assert capsys.readouterr().out.splitlines()[-1].split()[:7] == [
        "cases",
        "(all)",
        "3",
        "2",
        "0",
        "100.0%",
        "1",
    ]
    run = load_run("on")
    assert list(run.cases["answer"]) == ["x", "x", "true"]
    assert (run.cases["seconds_low"] <= run.cases["seconds_high"]).all()
    assert set(run.phases["app"]) == {"a", "b"} and run.rules["firings"].sum() > 0
    assert main(["bench", file, "-o", "off", "--no-facts"]) == 0
    capsys.readouterr()
    assert main(["compare", "on", "off"]) == 1
    assert "2 of 3 cases got worse" in capsys.readouterr().out
    assert main(["compare", "off", "on"]) == 0


def test_compare_lists_regressions_first_and_the_worst_on_top(write_cases, capsys):
    runs = {"old": ["x + 0", "x", "x", "x", "x"], "new": ["x", "x + 0", "x + 0 + 0", "y", "x"]}
    for out, answers in runs.items():
        names = ["gain", "small", "large", "wrong", "same"]
        file = write_cases(
            *({"id": name, "expr": "x * 1", "say": say} for name, say in zip(names, answers, strict=True))
        )
        assert main(["bench", file, "--engine", "scripted", "--check", "-o", out]) == (out == "new")
    assert "line 4: wrong: y" in capsys.readouterr().err
    main(["compare", "old", "new"])
    listed = [line.split()[1] for line in capsys.readouterr().out.splitlines() if line.startswith("  cases:")]
    assert listed == ["wrong", "large", "small", "gain"]


def test_users_text_stays_text_in_tables_and_plots(write_cases, capsys):
    file = write_cases(
        {"id": "=1+1", "app": "$\\frac{$", "expr": "0 - x", "say": "-x"},
        {"id": "007", "app": "NA", "expr": "x < x", "truth": "false", "say": "false"},
        {"id": "007", "app": "NA", "expr": "x"},
    )
    for out in "one", "two":
        assert main(["bench", file, "--engine", "scripted", "-o", out]) == 0
    with open("one/cases.csv", encoding="utf-8") as table:
        assert [row["id"] for row in csv.DictReader(table)] == ["'=1+1", "007", "007 #2"]
    capsys.readouterr()
    assert main(["plot", "one", "two", "--format", "svg"]) == 0
    plots = [Path(line) for line in capsys.readouterr().out.splitlines()]
    assert [plot.stem for plot in plots] == ["operators", "time", "goals", "strength"]
    assert "$\\frac{$" in plots[0].read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bench", "missing.jsonl", "-o", "run"], "No such file"),
        (["bench", "empty.jsonl", "-o", "run"], "holds no case"),
        (["bench", "cases.jsonl", "-o", "run", "--without", "no-such-rule"], "no rule or rule file"),
        (["bench", "cases.jsonl", "-o", "run", "--engine", "no_such_module"], "cannot load the engine"),
        (
            ["bench", "cases.jsonl", "-o", "run", "--engine", "scripted", "--greedy"],
            "none of eqsat's options",
        ),
        (["plot", "run"], "holds no run"),
        (["compare", "run", "run"], "holds no run"),
    ],
)
def test_bad_input_gets_a_message_and_leaves_nothing(write_cases, folder, capsys, arguments, message):
    write_cases({"expr": "x"})
    write_cases(name="empty.jsonl")
    assert main(arguments) == 2
    assert message in capsys.readouterr().err
    assert not (folder / "run").exists()
