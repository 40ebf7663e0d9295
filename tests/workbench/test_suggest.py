import pytest

from eqsat import Scope
from eqsat.language.reader import parse_rules
from eqsat.workbench.halide_rules import as_halide
from eqsat.workbench.suggest import Improvement, covers, suggest


def mined(*examples, **options):
    found = []
    for number, (before, after, *facts) in enumerate(examples):
        scope = Scope(facts, "halide")
        found.append(Improvement(f"case {number}", scope.query(before), scope.read(after)))
    return suggest(found, **options)


def texts(suggestions):
    return [str(suggestion.rule).removeprefix(": ") for suggestion in suggestions]


def rule(text, dialect="floor"):
    return parse_rules(f"r: {text}", dialect=dialect)[0]


def test_cases_of_one_kind_give_one_rule():
    found = mined(
        ("min(n / 8 * 8 + 7, n) * s", "n * s"), ("b + min((h - l) / 4 * 4 + 5, h - l)", "b + (h - l)")
    )
    assert texts(found) == ["min(x / c0 * c0 + c1, x) => x if c0 > 0 && c0 <= c1 + 1"]
    assert found[0].saved == {"case 0": 4, "case 1": 5}


def test_keeps_only_the_facts_that_it_needs():
    found = mined(("max(a * 3, b) + 1", "b + 1", "k > 0", "a * 3 < m", "m < b", "b < k"))
    assert texts(found) == ["max(x, y) => y if x <= y"]


def test_sees_through_lets_and_says_so():
    (found,) = mined(("min(t, n)", "n", "t == max(n, m * 2)"))
    assert (texts([found]), found.through_lets) == (["min(max(x, y), x) => x"], {"case 0"})


def test_a_new_literal_becomes_a_formula():
    (found,) = mined(("min(n + 3, m) + 4 - min(n + 3, m) + 5", "9"))
    assert as_halide(found.rule) == "rewrite(x + c0 - x + c1, fold(c0 + c1))"


def test_a_variable_named_like_a_constant_is_a_variable():
    assert texts(mined(("max(c0, max(c0, c1))", "max(c0, c1)"))) == ["max(x, max(x, y)) => max(x, y)"]


def test_ranks_by_operators_saved():
    found = mined(("a - a", "0"), ("min(a * b * c, a * b * c)", "a * b * c"))
    assert texts(found) == ["min(x, x) => x", "x - x => 0"]


def test_drops_a_rule_that_holds_only_because_its_names_are_boolean():
    scope = Scope(bools=["p", "q", "r"])
    assert (
        suggest([Improvement("case", scope.query("p != q && q != r && p != r"), scope.read("false"))]) == []
    )


def test_drops_what_is_false_or_too_large():
    assert mined(("x / 2 * 2", "x")) == []
    assert mined(("min(n / 8 * 8 + 7, n)", "n"), max_size=3) == []


@pytest.mark.parametrize(
    ("general", "special", "expected"),
    [
        ("min(x + c0, x) => x if c0 >= 0", "min(y * 2, y * 2 + 3) => y * 2", True),
        ("min(x + c0, x) => x if c0 >= 5", "min(x + 3, x) => x", False),
        ("min(x, y) => x if x <= y", "min(x, x + 3) => x", False),
        ("x - x => x * 0", "x - x => 0", False),
    ],
)
def test_covers(general, special, expected):
    assert covers(rule(general), rule(special)) is expected


def test_halide_syntax_is_proved_with_halide_division():
    assert as_halide(rule("x / x => 1")) is None
    assert as_halide(rule("x / x => 1 if x > 0")) == "rewrite(x / x, 1, can_prove(x > 0, this))"
