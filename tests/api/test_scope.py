import gc
import sys

import numpy as np
import pytest

import eqsat
from eqsat import EqsatError
from eqsat.api.batch import UnsoundAnswer
from eqsat.engine.query import Profile


def test_a_child_scope_leaves_its_parent_alone():
    outer = eqsat.Scope(["0 <= i"])
    inner = outer.assume("i < 8")
    assert (str(inner.simplify("i % 8")), str(outer.simplify("i % 8"))) == ("i", "i % 8")


def test_terms_built_with_operators():
    i, j = eqsat.integers("i j")
    assert str(eqsat.simplify((i * 8 + j) // 8 + eqsat.minimum(j, 7), [(j >= 0) & (j < 8)])) == "i + j"
    with pytest.raises(EqsatError, match="no truth value"):
        eqsat.simplify(i, [0 <= i < 8])


def test_a_case_brings_its_own_facts_dialect_and_booleans():
    cases = [
        {"expr": "(2 * x + 1) / 2", "dialect": "trunc"},
        {"expr": "(2 * x + 1) / 2", "dialect": "trunc", "facts": ["x >= 0"]},
        {"expr": "select(p, x, y)", "facts": ["p == q", "q"], "bools": ["p", "q"]},
        {"expr": "p - q", "facts": ["p == q"]},
        "(2 * x + 1) / 2",
    ]
    assert [str(result) for result in eqsat.simplify_many(cases)] == ["(2 * x + 1) / 2", "x", "x", "0", "x"]


def test_contradictory_facts_touch_only_their_own_query():
    absurd = {"expr": "min(x, 5) < 3", "facts": ["x < y", "y < x"]}
    first, second = eqsat.simplify_many([absurd, "min(x, 5) < 3"])
    assert first.answer() == {"result": "min(x, 5) < 3", "contradictory": True}
    assert second.answer() == {"result": "x <= 2"}
    assert eqsat.prove("z > 0", ["x < 0", "x > 0"]).answer() == {"verdict": "true", "contradictory": True}


def test_dividing_by_zero_is_not_a_contradiction_in_the_facts():
    assert not eqsat.simplify("x / y", ["y == 0"]).contradictory


def test_a_result_uses_a_let_name_where_that_is_cheaper():
    assert str(eqsat.simplify("min(a, b) * 4 + c + d", ["t == min(a, b)", "u == c + d"])) == "t * 4 + u"


def test_circular_lets_are_just_facts():
    assert str(eqsat.simplify("x - y", ["x == y + 1", "y == x - 1"])) == "1"
    assert eqsat.prove("x < 0", ["x == y + 1", "y == x"]).contradictory


def test_the_input_comes_back_when_nothing_is_cheaper():
    assert str(eqsat.simplify("1 + b + 2 * a")) == "1 + b + 2 * a"


def test_the_canonical_form_ignores_order():
    spellings = ["3 + b + a * c + min(z, y)", "min(y, z) + c * a + (b + 3)"]
    assert len({str(result) for result in eqsat.simplify_many(spellings, canonical=True)}) == 1


def test_nothing_leaves_the_arm_of_a_branch():
    assert str(eqsat.simplify("select(x < y, x, y)")) == "min(x, y)"
    assert str(eqsat.simplify("branch(x < y, min(x, y), y)")) == "branch(x < y, x, y)"


def test_bounds_and_divisibility():
    assert eqsat.bounds("i * 8 + j / 2", ["0 <= i < 4", "0 <= j < 8"]) == (0, 27)
    assert eqsat.bounds("max(x, 3)") == (3, None)
    assert eqsat.divisible("f - f % S", "S", ["S > 0"])
    assert not eqsat.divisible("f + 1", "S", ["S > 0"])


def test_effort_trades_strength():
    chain = [f"x{i} <= x{i + 1}" for i in range(16)]
    assert [eqsat.prove("x0 <= x16", chain, effort=effort).verdict for effort in (0, 2)] == [
        "unknown",
        "true",
    ]


def test_a_users_rule_is_proved_and_then_used(tmp_path):
    path = tmp_path / "my.rules"
    path.write_text("square: x % 2 * (x % 2) => x % 2")
    assert str(eqsat.simplify("(b + a) % 2 * ((a + b) % 2)", rules=path)) == "(b + a) % 2"
    path.write_text("square: x % 3 * (x % 3) => x % 3")
    with pytest.raises(EqsatError, match=r"my\.rules:1"):
        eqsat.simplify("x", rules=path)


def test_a_users_guard_may_name_a_term_that_the_input_lacks(tmp_path):
    path = tmp_path / "my.rules"
    path.write_text("scaled: max(x * c0, y) / c0 => x if c0 > 0 && y / c0 <= x")
    options = {"facts": "b / 8 <= a + 1", "without": ["minmax", "division"]}
    assert str(eqsat.simplify("max(b, 8 + 8 * a) / 8", **options)) != "a + 1"
    assert str(eqsat.simplify("max(b, 8 + 8 * a) / 8", rules=path, **options)) == "a + 1"


@pytest.mark.parametrize(
    ("text", "facts", "expected"),
    [
        ("x * 2", f"0 <= x <= {10**300}", (0, 2 * 10**300)),
        ("x * x * x * x", f"0 <= x <= {2**63}", (0, 2**252)),
        ("x * y", "-1 <= x <= 7 && -2 <= y <= 7", (-14, 49)),
        ("x / y", "-9 <= x <= 5 && -7 <= y <= 1", (-9, 9)),
        ("truncmod(x, y)", "-7 <= y <= 13", (-12, 12)),
        ("min(x, 1000000) - y", "0 <= y", (None, 1000000)),
        ("x - x % 3 - x / 3 * 3", "x == y * y + 7", (0, 0)),
        ("x + y", "x < 0 && 0 < x", (None, None)),
    ],
)
def test_far_and_nonlinear_bounds(text, facts, expected):
    assert eqsat.bounds(text, facts, check=True) == expected


def test_check_covers_bounds(monkeypatch):
    assert eqsat.bounds("x % 4", check=True) == (0, 3)
    monkeypatch.setattr("eqsat.engine.run.bounds", lambda queries, config: [(0, 2)])
    with pytest.raises(UnsoundAnswer):
        eqsat.bounds("x % 4", check=True)


@pytest.mark.parametrize("key", ["times", "default_by_constant", "mul_by_power_of_two_by_constant"])
def test_a_cost_key_that_would_do_nothing_is_refused(key):
    with pytest.raises(EqsatError, match="unknown cost key"):
        eqsat.simplify("x", cost={key: 2})


@pytest.mark.parametrize("name", ["größe", "gro\u0308\u00dfe", "宽度", "चौड़ाई", "กว้าง"])
def test_a_name_may_be_in_any_script(name):
    assert str(eqsat.simplify(f"max({name}, 0)*1", f"0 <= {name}", check=True)) == name


def test_numpy_integers_are_constants():
    assert str(eqsat.simplify(eqsat.integer("x") * np.int64(4) // np.int32(2))) == "x * 2"


def test_a_profile_counts_without_changing_the_answer():
    profile = Profile()
    assert str(eqsat.simplify("max(x, y)", "y <= x", profile=profile)) == "x"
    assert profile.rule_firings == {"max-picks": 1}
    assert profile.rule_matches["max-picks"] == 2


def test_the_interpreter_is_left_as_it_was():
    before = gc.isenabled(), sys.getrecursionlimit()
    eqsat.simplify("min(x, x + 1)")
    assert (gc.isenabled(), sys.getrecursionlimit()) == before


@pytest.mark.parametrize(
    "call",
    [
        lambda: eqsat.prove("x + 1"),
        lambda: eqsat.simplify("x", ["x + 1"]),
        lambda: eqsat.simplify("x", dialect="c"),
        lambda: eqsat.simplify("x", effort=9),
        lambda: eqsat.simplify(1.5),
        lambda: eqsat.simplify_many([{"expr": "x", "facts": 3}]),
        lambda: eqsat.simplify_many([{"expr": "x", "facts": [None]}]),
        lambda: eqsat.simplify_many([{"facts": []}]),
    ],
)
def test_bad_input_is_an_eqsat_error(call):
    with pytest.raises(EqsatError):
        call()
