import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eqsat.errors import LimitError, SourceError
from eqsat.limits import MAX_DIGITS, MAX_TOKENS
from eqsat.terms import term as term_module
from eqsat.terms.evaluate import evaluate
from eqsat.terms.ops import DIALECTS
from eqsat.terms.parser import parse
from eqsat.terms.printer import show
from eqsat.terms.term import count_operators
from tests.strategies import TYPES, seeded, terms


@seeded
@given(terms, st.sampled_from(sorted(DIALECTS)))
def test_printed_text_reads_back(term, dialect):
    assert parse(show(term, dialect), dialect, TYPES) is term


@pytest.mark.parametrize(
    ("pasted", "plain"),
    [
        ("x // 4", "x / 4"),
        ("d0 floordiv 4 + d1 mod 8", "d0 / 4 + d1 % 8"),
        ("floordiv(x, 4) + floormod(x, 3) + mod(x, 2)", "x / 4 + x % 3 + x % 2"),
        ("x ceildiv 4", "(x + 3) / 4"),
        ("ceildiv(x, n)", "-(-x / n)"),
        ("0 <= i < n", "0 <= i && i < n"),
        ("n > i >= 0", "n > i && i >= 0"),
        ("not x == 3 and y < 2 or z < 1", "!(x == 3) && y < 2 || z < 1"),
        ("!p == q", "(!p) == q"),
        ("clamp(x, 0, 9)", "max(min(x, 9), 0)"),
        ("abs(x)", "max(x, -x)"),
        ("Min(a, b, c) + Max(a)", "min(min(a, b), c) + a"),
        ("ModularIndexing(x, 4, 8) + FloorDiv(x, 2)", "x / 4 % 8 + x / 2"),
        ("let a = x + 1 in let a = a * 2 in a - a", "(x + 1) * 2 - (x + 1) * 2"),
        ("(let a = 1 in a) + a", "1 + a"),
        ("(uint1)1 && !(uint1)0", "true && !false"),
        ("select(p, 1, q, 2, 3)", "select(p, 1, select(q, 2, 3))"),
        (" x\t+\r\n 1 ", "x + 1"),
    ],
)
def test_what_people_paste(pasted, plain):
    assert parse(pasted, types=TYPES) is parse(plain, types=TYPES)


@pytest.mark.parametrize("name", ["min", "let", "in", "not", "mod", "lambda", "rule", "größe", "f$1.s0.x"])
def test_keywords_and_other_alphabets_are_just_names(name):
    assert show(parse(f"2 * {name} + {name} * 3")) == f"2 * {name} + {name} * 3"


@pytest.mark.parametrize(
    ("dialect", "values"),
    [("floor", [-4, 1, -4, -1, None]), ("halide", [-4, 1, -3, 1, 0]), ("trunc", [-3, -1, -3, 1, None])],
)
def test_each_dialect_divides_in_its_own_way(dialect, values):
    texts = ["-7 / 2", "-7 % 2", "7 / -2", "7 % -2", "7 / 0"]
    assert [evaluate(parse(text, dialect), {}) for text in texts] == values


def test_only_the_taken_arm_can_be_undefined():
    assert evaluate(parse("select(y != 0, x / y, 5)"), {"x": 1, "y": 0}) == 5
    assert evaluate(parse("y == 0 || x / y > 0"), {"x": 1, "y": 0}) is True
    assert evaluate(parse("x / y > 0 || y == 0"), {"x": 1, "y": 0}) is None


@pytest.mark.parametrize(
    ("text", "offset", "message"),
    [
        ("x +", 3, "expected an operand"),
        ("(x + 1", 6, "expected ')'"),
        ("x y", 2, "expected an operator"),
        ("x = 3", 2, "=="),
        ("min(x)", 0, "takes at least 2"),
        ("foo(x)", 0, "unknown function"),
        ("x + (y < 2)", 2, "must be int"),
        ("a < b > c", 6, "chained"),
        ("x + 1.5", 4, "not an integer"),
        ("a && x < 1", 2, "declare it"),
    ],
)
def test_an_error_points_at_its_place(text, offset, message):
    with pytest.raises(SourceError) as caught:
        parse(text)
    assert message in caught.value.message
    assert str(caught.value).splitlines()[1:] == [f"  {text}", "  " + " " * offset + "^"]


def test_input_past_a_limit_is_refused():
    with pytest.raises(LimitError):
        parse("x+" * MAX_TOKENS + "1")
    with pytest.raises(LimitError):
        parse("9" * (MAX_DIGITS + 1))


def test_an_exponential_tree_is_counted_and_pickled_as_a_dag():
    term = parse("".join(f"let a{i + 1} = a{i} + a{i} in " for i in range(2000)) + "a2000")
    assert count_operators(term) == 2**2000 - 1
    assert pickle.loads(pickle.dumps(term)) is term


def test_unused_terms_are_forgotten_and_live_ones_kept():
    kept = parse("kept + 1")
    parse("dropped * 2 + 3")
    term_module._sweep()
    assert parse("kept + 1") is kept
    assert "dropped" not in [term.value for term in term_module.interned.values()]
