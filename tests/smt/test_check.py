from concurrent.futures import ThreadPoolExecutor

import pytest

from eqsat.smt.check import check_contradictory, check_equal
from eqsat.terms.parser import parse


def check(before, after, *facts):
    return check_equal(parse(before), parse(after), map(parse, facts))


@pytest.mark.parametrize(
    ("before", "after", "facts", "status"),
    [
        ("max(x, y)", "x", ["y <= x"], "proved"),
        ("max(x, y)", "y", ["y <= x"], "refuted"),
        ("x / x", "1", [], "proved"),
        ("1", "x / x", [], "refuted"),
        ("1", "x / x", ["y / x > 0"], "proved"),
        ("select(y != 0, x / y, 0)", "x / y", [], "refuted"),
        ("(i*s + j) / s", "i", ["0 <= j < s"], "proved"),
        ("x", "0", ["y < y"], "proved"),
        ("x", "0", ["1 < 0"], "proved"),
        ("x * 2 + " + "9" * 3000 + " * " + "9" * 3000, "x", [], "refuted"),
    ],
    ids=range(10),
)
def test_answers(before, after, facts, status):
    assert check(before, after, *facts).status == status


def test_a_counterexample_keeps_to_the_facts():
    example = check("x < 10", "false", "x > 8", "z > 0").counterexample
    assert str(example) == "at x = 9 the left side is true and the right side is false"


def test_many_facts():
    unrelated = [f"a{n} < b{n}" for n in range(1000)]
    chain = [f"x{n} < x{n + 1}" for n in range(200)]
    assert check("x0 < x200", "true", *unrelated, *chain).status == "proved"
    assert check("a7 + 1 < b7", "true", *unrelated).counterexample.point.keys() == {"a7", "b7"}


def test_quotients_that_differ_by_a_constant_inside_a_product():
    area, same = "((h - 1) / 2 + 1) * ((w - 1) / 2 + 1)", "(h + 1) / 2 * ((w + 1) / 2)"
    assert check(f"({area} * 8 + 31) / 32", f"({same} + 3) / 4").status == "proved"
    assert check(f"x % ({area})", f"x % ({same})").status == "proved"


def test_a_deep_term():
    assert check("x" + " + 1" * 5000, "x + 5000").status == "proved"


def test_contradictions():
    assert check_contradictory(map(parse, ["x % 4 == 1", "x % 2 == 0"])).status == "proved"
    assert check_contradictory([parse("1 / 0 == 0")]).status == "proved"
    assert check_contradictory([parse("2 < x < 4")]).counterexample.point == {"x": 3}
    assert check_contradictory([]).status == "refuted"


def test_threads_agree():
    def status(n):
        return check(f"x * {n} % 4", "0", "x > 0").status

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(status, range(40))) == ["refuted" if n % 4 else "proved" for n in range(40)]
