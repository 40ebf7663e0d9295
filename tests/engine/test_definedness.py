"""A proved rule must not move a division to where the input did not evaluate it."""

import pytest

import eqsat
from eqsat.language.reader import parse_rules
from eqsat.terms.evaluate import evaluate

SPARE = " + 0 * (z + z + z + z + z + z)"  # so that any result is cheaper than the input


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        ("select(p, x * s, y * s) => select(p, x, y) * s", "select(y != 0, a / y * (b / y), 0)"),
        ("select(p, x, x + z) => x + select(p, 0, z)", "select(y != 0, a / y, 7)"),
        ("select(p, x, z + x - x) => x + select(p, 0, z - x)", "select(y != 0, a / y, 7)"),
        ("select(p, x + c0, c0 * x) => x + select(p, c0, (c0 - 1) * x)", "select(y != 0, a / y, 0)"),
        ("select(0 < x - z, x, w) => x + select(0 < x - z, 0, w - x)", "select(0 < y, a / y + y, b)"),
        ("max(z * z, 1) + 0 * (1 / z) => z * z", "max(y * y, 1)"),
    ],
)
def test_a_part_that_cancelled_is_not_taken_to_be_defined(rule, text):
    result = eqsat.simplify(text + SPARE, rules=parse_rules(f"stage reduce\nmine: {rule}"))
    point = {"a": 5, "b": 3, "y": 0, "z": 1}
    assert evaluate(result.term, point) == evaluate(result.query.term, point), result


def test_a_part_that_is_evaluated_anyway_may_move():
    rules = parse_rules("stage reduce\nmine: select(0 < x, x, x + z) => x + select(0 < x, 0, z)")
    result = eqsat.simplify("select(0 < a / y, a / y, a / y + b)", rules=rules, without="polish")
    assert str(result) == "select(0 < a / y, 0, b) + a / y"
