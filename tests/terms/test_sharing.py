import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eqsat
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate
from eqsat.terms.parser import parse
from eqsat.terms.sharing import show_shared, with_lets
from eqsat.terms.term import make, var


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("x + y", "x + y"),
        ("(x + y) * (x + y)", "let t1 = x + y in t1 * t1"),
        ("(t1 + y) * (t1 + y)", "let t2 = t1 + y in t2 * t2"),
        (
            "select(x < y, x / 2, 0) + select(x < 0, x / 2, 1)",
            "let t1 = x / 2 in select(x < y, t1, 0) + select(x < 0, t1, 1)",
        ),
        ("select(x < y, x / y, 0) + select(x < 0, x / y, 1)", None),
        ("branch(x < y, x + 1, 0) + branch(x < 0, x + 1, 1)", None),
        ("branch(x < y, (x + 1) * (x + 1), 0)", "branch(x < y, let t1 = x + 1 in t1 * t1, 0)"),
        ("branch(x < y, x / y, 0) + x / y", "let t1 = x / y in branch(x < y, t1, 0) + t1"),
        ("y != 0 && x / y * (x / y) < 9", "y != 0 && (let t1 = x / y in t1 * t1 < 9)"),
    ],
)
def test_where_lets_stand(text, shared):
    assert show_shared(parse(text)) == (shared or text)


@st.composite
def dags(draw):
    pool = [var("x"), var("y"), var("t1")]
    for _ in range(draw(st.integers(1, 12))):
        a, b, c, d = (draw(st.sampled_from(pool[::-1])) for _ in range(4))
        op = draw(st.sampled_from([ops.FLOOR_DIV, ops.SUB, ops.SELECT, ops.BRANCH, ops.AND]))
        if op is ops.AND:
            pool.append(make(ops.SELECT, make(op, make(ops.LT, a, b), make(ops.LT, c, d)), a, b))
        else:
            pool.append(make(op, make(ops.LT, a, b), c, d) if op.arms else make(op, a, b))
    return pool[-1]


def run_eagerly(term, point):
    """The value when every let is computed where it stands; raises ZeroDivisionError."""
    if term.op is ops.LET:
        name, value = term.args[0].args
        return run_eagerly(term.args[1], {**point, name.value: run_eagerly(value, point)})
    if not term.args:
        return evaluate(term, point)
    first = run_eagerly(term.args[0], point)
    if term.op is ops.AND:
        return first and run_eagerly(term.args[1], point)
    if term.op.arms:
        return run_eagerly(term.args[1 if first else 2], point)
    second = run_eagerly(term.args[1], point)
    return first // second if term.op is ops.FLOOR_DIV else term.op.meaning(None, first, second)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(dags(), st.lists(st.integers(-2, 2), min_size=3, max_size=3))
def test_lets_read_back_and_never_divide_by_zero_early(term, values):
    assert parse(show_shared(term)) is term
    point = dict(zip(["x", "y", "t1"], values, strict=True))
    if (value := evaluate(term, point)) is not None:
        assert run_eagerly(with_lets(term), point) == value


@pytest.mark.parametrize("step", ["min(a, y) * max(a, z)", "branch(x < y, a + 1, 0) + branch(x < z, a, 1)"])
def test_an_exponential_tree_has_a_short_text(step):
    term = parse("let a = x in " + f"let a = {step} in " * 200 + "a")
    text = show_shared(term)
    assert len(text) < 20_000
    assert parse(text) is term


def test_a_huge_result_is_printed_with_names_that_the_facts_do_not_have():
    result = eqsat.simplify("let a = x in " + "let a = a / y + a / z in " * 30 + "a", ["t1 < t2"], effort=0)
    assert result.result.startswith("let t3 = ")
    assert parse(result.result) is result.term
