"""Users' lemmas: each shape either runs, or is refused with its cause."""

import pytest

import eqsat
from eqsat.language.reader import parse_rules

GOAL, FACTS = "min(x, 2 * y) / 2 + select(z < 3, z, 2) % 4 <= y + 3", ["x % 4 == 0", "z <= max(x, 2 * y)"]


@pytest.mark.parametrize(
    "lemma",
    [
        "c1 - 1 <= x if c1 <= x",
        "c1 - 1 <= r + c0 * t if c1 <= r + c0 * t",
        "c1 - 1 <= x if given(c1 <= x)",
        "2 * c1 <= 2 * x if given(c1 <= x)",
        "c1 + c2 <= r + c0 * t if c1 <= r - s && given(c2 <= s + c0 * t)",
        "min(c1, c2) <= r + c0 * min(a, b) if c1 <= r + c0 * a && c2 <= r + c0 * b",
        "c1 + c2 <= r + s if given(c1 <= r + c0 * t) && given(c2 <= s + c3 * t) && c0 + c3 == 0 && c3 < 0",
    ],
)
def test_a_lemma_runs(lemma):
    assert eqsat.prove(GOAL, FACTS, rules=parse_rules(f"mine: {lemma}")).verdict == "true"


def test_a_lemma_proves_what_the_library_without_it_cannot():
    mine = parse_rules("mine: min(c1, c2) <= r + c0 * max(a, b) if c1 <= r + c0 * a && c2 <= r + c0 * b")
    goal, facts, without = "max(x, y) <= 5", ["x <= 5", "y <= 4"], ["max-cases", "cases", "minmax"]
    assert eqsat.prove(goal, facts, without=without, effort=0).verdict == "unknown"
    assert eqsat.prove(goal, facts, without=without, effort=0, rules=mine).verdict == "true"


@pytest.mark.parametrize(
    ("lemma", "cause"),
    [
        ("c1 / 2 <= x if c1 <= 2 * x", "whole sum"),
        ("c1 <= x if c1 <= x && c2 <= 2 * x", "only for the remainders"),
        ("c1 <= x if given(c1 <= x) && c2 <= x", "only a backward bound"),
        ("x % c0 == c1 if (x + c0) % c0 == c1", "its pattern must be"),
    ],
)
def test_a_lemma_that_cannot_run_is_refused(lemma, cause):
    with pytest.raises(eqsat.EqsatError, match=cause):
        eqsat.prove(GOAL, FACTS, rules=parse_rules(f"mine: {lemma}"))
