"""Large inputs, budgets and threads."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import eqsat
from eqsat.api.cases import read_cases
from eqsat.bench.engine import Eqsat
from eqsat.engine import workshop
from eqsat.engine.database import Database
from eqsat.engine.nodes import Store
from eqsat.language.reader import parse_rules


def nested_lets(body, count):
    return "".join(f"let a{i + 1} = {body.format(a=f'a{i}', i=i)} in " for i in range(count)) + f"a{count}"


def test_a_long_sum():
    terms = [f"x{i} % 4 + x{i} / 4 * 4" for i in range(2500)]
    assert str(eqsat.simplify(" + ".join(terms))) == " + ".join(f"x{i}" for i in range(2500))


def test_nested_lets():
    assert str(eqsat.simplify(nested_lets("{a} + {i}", 2000))) == "a0 + 1999000"


def test_an_exponential_tree_is_simplified_as_a_dag():
    assert str(eqsat.simplify(nested_lets("min({a}, {a} + y) + {a}", 40), "y >= 0")) == f"a0 * {2**40}"


@pytest.mark.parametrize("body", ["select({a} < y{i}, {a}, {a} + 1)", "{a} * {a}"])
def test_a_term_too_deep_to_finish_comes_back_whole(body):
    result = eqsat.simplify(nested_lets(body, 2000))
    assert result.stop == "budget"
    assert eqsat.Scope().read(result.result) is result.query.term


def test_huge_constants_are_exact():
    big = 10**1000
    assert str(eqsat.simplify(f"min(x * {big}, y) / {big}", f"x * {big} <= y")) == "x"
    assert str(eqsat.simplify("*".join([str(big)] * 5))) == "1" + "0" * 5000
    assert eqsat.prove(f"x < {big + 1}", f"x <= {big}").verdict == "true"


def test_the_fact_that_matters_is_found_among_thousands():
    scope = eqsat.Scope([f"x <= y{i}" for i in range(10_000)] + ["x <= 3"])
    assert str(scope.simplify("min(x, y7777)")) == "x"
    assert scope.prove("x <= 5")


def test_a_long_chain_of_scopes():
    scope = eqsat.Scope()
    for i in range(3000):
        scope = scope.assume(f"x{i} < x{i + 1}")
    assert scope.prove("x0 < x5") and scope.prove("x1500 < x1505") and scope.prove("x2995 < x3000")


def test_a_sound_but_explosive_rule_does_no_harm():
    rules = parse_rules(
        "spread: min(x, y) => min(x * 2, y * 2) - min(x, y)\nshift: min(x, y) => min(x + 1, y + 1) - 1"
    )
    result = eqsat.simplify("min(a, b) + max(c, c + 1)", rules=rules)
    assert result.result == "min(a, b) + c + 1"


def test_threads_get_the_same_answers():
    def work(_):
        return [str(eqsat.simplify(f"max(x, y) + {i}", "y <= x")) for i in range(1, 9)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(4))) == [[f"x + {i}" for i in range(1, 9)]] * 4


def test_a_full_workshop_changes_no_answer(monkeypatch):
    cases = read_cases("tests/cases/core.jsonl")
    whole = list(map(str, eqsat.simplify_many(cases)))
    runs = []
    finish = workshop.Workshop.finish
    monkeypatch.setattr(workshop, "_MOST_NODES", 200)
    monkeypatch.setattr(workshop.Workshop, "finish", lambda *a, **k: runs.append(1) or finish(*a, **k))
    assert list(map(str, eqsat.simplify_many(cases))) == whole
    assert len(runs) > 1


def test_calls_in_a_row_answer_as_a_batch_does():
    cases = read_cases("tests/cases/reported.jsonl")
    scope = eqsat.Scope()
    assert [str(scope.simplify(case)) for case in cases * 2] == list(map(str, scope.simplify_many(cases))) * 2


def test_a_let_links_facts_about_a_crowded_variable():
    crowd = [f"t{i} == x + u{i}" for i in range(100)]
    assert eqsat.prove("x <= 5", [*crowd, "t70 <= 5", "0 <= u70"]).verdict == "true"


def test_the_hash_seed_changes_no_answer():
    command = [sys.executable, "-m", "eqsat", "simplify", "--cases", "tests/cases/reported.jsonl"]
    outputs = {
        subprocess.run(
            command, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True, check=True
        ).stdout
        for seed in "12"
    }
    assert len(outputs) == 1


def test_a_timed_repeat_does_its_work_again(monkeypatch):
    made, engine, cases = [], Eqsat({}), [{"expr": "max(x, x + 1)"}]
    engine.answer(cases, "simplify")
    monkeypatch.setattr(workshop, "Store", lambda: made.append(1) or Store())
    eqsat.simplify_many(cases)
    assert not made
    engine.answer(cases, "simplify")
    assert made


def test_an_interrupted_load_does_not_spoil_later_calls(monkeypatch):
    load = Database._load

    def interrupted(commands):
        yield from commands[:2]
        raise KeyboardInterrupt

    def load_badly(self, commands):
        load(self, interrupted(commands) if commands[0] == "(ruleset derive)" else commands)

    def work():
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(Database, "_load", load_badly)
            eqsat.simplify("max(x, y)", "y <= x")
        return str(eqsat.simplify("max(x, y)", "y <= x"))

    with ThreadPoolExecutor(1) as pool:  # a new thread has loaded nothing yet
        assert pool.submit(work).result() == "x"
