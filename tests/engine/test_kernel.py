"""The parts that no rule covers, against the evaluator."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqsat.engine import monotone
from eqsat.engine.nodes import Store
from eqsat.engine.normal import Normaliser
from eqsat.engine.patterns import compile_pattern
from eqsat.engine.polynomials import Polynomials
from eqsat.engine.spell import Speller
from eqsat.engine.theory import Theory
from eqsat.terms.evaluate import evaluate
from eqsat.terms.ops import DIALECTS
from eqsat.terms.parser import parse
from tests.strategies import conditions, integers, points, seeded, terms


class Bench:
    def __init__(self, dialect="floor", positions=None):
        self.store = Store()
        self.form = Normaliser(self.store, {}, {}).form
        self.polynomials = Polynomials(self.store)
        self.spell = Speller(self.store, DIALECTS[dialect], positions).term

    def value(self, form, point):
        return evaluate(self.spell(form), point)


@seeded
@given(terms, points, st.sampled_from(sorted(DIALECTS)), st.sampled_from([None, {}]))
def test_the_normal_form_keeps_the_value(term, point, dialect, positions):
    bench, expected = Bench(dialect, positions), evaluate(term, point)
    assert expected is None or evaluate(bench.spell(bench.form(term), term.type), point) == expected


@seeded
@given(integers(2), integers(2), points)
def test_polynomial_division_is_exact(dividend, divisor, point):
    bench, a, b = Bench(), evaluate(dividend, point), evaluate(divisor, point)
    quotient, remainder = bench.polynomials.split(bench.form(dividend), bench.form(divisor))
    assert None in (a, b) or bench.value(quotient, point) * b + bench.value(remainder, point) == a


@seeded
@given(conditions(), points)
def test_a_margin_is_not_negative_just_where_its_condition_holds(condition, point):
    bench, expected = Bench(), evaluate(condition, point)
    margin = Theory([], bench.polynomials, {}).margin(bench.form(condition))
    value = bench.value(margin, point | {f"\0{name}": point[name] - 1 for name in "pq"})
    assert None in (expected, value) or (value >= 0) == expected


@seeded
@given(integers(), points, st.integers(-9, 9))
def test_a_hole_is_monotone(term, point, low):
    bench = Bench()
    form = bench.form(term)
    for choice in monotone.choices(form):
        assert monotone.replace(bench.store, form, choice, choice[0].alone) is form
        filled = [monotone.replace(bench.store, form, choice, bench.store.constant(low + k)) for k in (0, 3)]
        a, b = [bench.value(value, point) for value in filled]
        assert None in (a, b) or (a <= b if choice[1] else a >= b)


def test_grouping_and_order_vanish():
    form = Bench().form
    assert form(parse("min(a + (b + 2 * c), d * e) - 1")) is form(parse("-1 + min(e * d, c + b + a + c)"))
    assert form(parse("3 * x - 6 * y <= 2")) is form(parse("!(4 * y < 2 * x)"))


def test_a_pattern_splits_a_sum_by_its_divisor():
    bench = Bench()
    pattern = compile_pattern(parse("(x * s + y) / s"))
    reading = pattern.read(bench.polynomials, bench.form(parse("(k + (a + 1) * n * m) / n")), [])
    bindings = {name.value: value for name, value in reading.bindings.items()}
    assert bindings == {
        name: bench.form(parse(text)) for name, text in {"x": "a*m + m", "y": "k", "s": "n"}.items()
    }


@pytest.mark.parametrize(
    ("pattern", "text", "choices"),
    [
        ("min(x, y)", "max(a, b)", [0]),
        ("x % select(y < 0, c0, c1)", "a % 3", []),
        ("eucliddiv(x, y)", "a / b", []),
        ("min(x, y)", "min(a, b)", [2]),
        ("r + c0 * min(x, y) + c1 * min(z, w)", "min(a, b) + c", [0, 0, 0, 0]),
        ("r + c0 * min(x, y) + c1 * min(z, w)", "min(a, b) + c", [1, 0, 1, 0]),
    ],
)
def test_a_false_match_is_not_read(pattern, text, choices):
    bench = Bench()
    assert compile_pattern(parse(pattern)).read(bench.polynomials, bench.form(parse(text)), choices) is None
