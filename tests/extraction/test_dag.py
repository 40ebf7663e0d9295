from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eqsat
from eqsat.engine.query import Step
from eqsat.extraction import exact, greedy
from eqsat.extraction.build import egraph_of
from eqsat.extraction.egraph import Node
from eqsat.extraction.problem import Option, Problem
from eqsat.terms import ops
from eqsat.terms.cost import MODELS
from eqsat.terms.evaluate import evaluate
from eqsat.terms.parser import parse
from eqsat.terms.term import const, make, var, walk

both = pytest.mark.parametrize("extraction", ["dag", "exact"])


def operators(term):
    return [part.op for part in walk(term) if part.args]


@both
@pytest.mark.parametrize(
    ("expr", "count"),
    [
        ("(a + b + c) * (a + d + c)", 4),
        ("(a + b + c) * (c + d + a) * (e + a + c)", 6),
        ("(x * 4 + y + z) / (z + w + 4 * x)", 5),
        ("(a - b + c) * (b + d - a)", 4),
    ],
)
def test_partial_sums_are_shared(expr, count, extraction):
    result = eqsat.simplify(expr, extraction=extraction, check=True)
    assert len(operators(result.term)) == count
    assert result.result.startswith("let ")
    assert parse(result.result) is result.term


@both
def test_a_remainder_reuses_its_quotient_when_division_is_dear(extraction):
    result = eqsat.simplify("(x / y) * (x % y)", cost="latency", extraction=extraction)
    assert [op for op in operators(result.term) if op in ops.DIVISIONS] == [ops.FLOOR_DIV]


@both
def test_nothing_is_regrouped_for_a_share_that_two_arms_cannot_have(extraction):
    expr = "branch(p < q, (a + b) * 2 + c, (a + c) * 2 + b)"
    assert eqsat.simplify(expr, extraction=extraction).term is eqsat.simplify(expr).term


@both
def test_a_canonical_result_ignores_the_order_of_operands(extraction):
    spellings = ["(a + b + c) * (a + d + c)", "(d + (c + a)) * (c + b + a)"]
    first, second = eqsat.simplify_many(spellings, extraction=extraction, canonical=True)
    assert first.result == second.result


@both
def test_an_exponential_tree_takes_dag_time(extraction):
    text = "let a = x in " + "let a = (a + y + 1) / 3 * ((a + 1 + z) / 5) in " * 40 + "a"
    result = eqsat.simplify(text, extraction=extraction, effort=0)
    assert len(operators(result.term)) <= 6 * 40


def test_only_equalities_that_hold_and_are_defined_everywhere_merge():
    whole, x, risky = parse("select(y != 0, x * y / y, x + z)"), parse("x"), parse("x * y / y")
    steps = [Step(parse("x + z"), parse("z"), None, (parse("x == 0"),)), Step(risky, x, None)]
    graph = egraph_of([whole, parse("x + (x / z - x / z) + 1")], steps)
    assert graph.class_of(parse("x + z")) != graph.class_of(parse("z"))
    assert graph.class_of(risky) != graph.class_of(x)
    assert graph.class_of(parse("x + (x / z - x / z)")) != graph.class_of(x)
    graph = egraph_of([risky], steps)
    assert graph.class_of(risky) == graph.class_of(x)


@st.composite
def dags(draw):
    pool = [const(2), const(-3), var("x"), var("y"), var("z")]
    divisions = [ops.FLOOR_DIV, ops.FLOOR_MOD, ops.TRUNC_DIV]
    for _ in range(draw(st.integers(4, 12))):
        a, b, c = (draw(st.sampled_from(pool[::-1])) for _ in range(3))
        op = draw(st.sampled_from([ops.ADD, ops.ADD, ops.SUB, ops.MUL, ops.MIN, ops.SELECT, *divisions]))
        pool.append(make(op, make(ops.NE, a, const(0)), b, c) if op.arms else make(op, a, b))
    return make(ops.MUL, pool[-1], pool[-2])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(dags(), st.sampled_from(list(MODELS)), st.sampled_from(list(ops.DIALECTS)))
def test_results_are_equal_to_the_input_and_never_dearer(term, cost, dialect):
    tree, dag, best = (
        eqsat.simplify(term, dialect=dialect, cost=cost, extraction=name, effort=1).term
        for name in ("tree", "dag", "exact")
    )
    price, spelled = MODELS[cost].of_dag, ops.DIALECTS[dialect]
    assert price(best) <= price(dag) <= min(price(tree), price(term))
    allowed = {spelled.div, spelled.mod, *operators(term)}
    assert ops.DIVISIONS.intersection(operators(dag) + operators(best)) <= allowed
    for values in product((-3, 0, 1, 4), repeat=3):
        point = dict(zip("xyz", values, strict=True))
        if (value := evaluate(term, point)) is not None:
            assert evaluate(dag, point) == evaluate(best, point) == value


@st.composite
def problems(draw):
    """Each class's first option needs only lower classes; the others may close cycles."""
    options = {0: [Option(0, (), Node(ops.VAR))]}
    for number in range(1, 6):
        others = [other for other in range(6) if other != number]
        needs = [
            draw(st.sets(st.sampled_from(some), max_size=2)) for some in (others[:number], others, others)
        ]
        options[number] = [Option(draw(st.integers(1, 30)), tuple(n), Node(ops.ADD)) for n in needs]
    return Problem(5, options, [{number: some[0] for number, some in options.items()}])


def is_acyclic(choice, number, above=()):
    return number not in above and all(is_acyclic(choice, n, (*above, number)) for n in choice[number].needs)


@settings(max_examples=80, derandomize=True, deadline=None)
@given(problems())
def test_exact_extraction_matches_brute_force(problem):
    choices = [dict(enumerate(picks)) for picks in product(*problem.options.values())]
    least = min(problem.cost(choice) for choice in choices if is_acyclic(choice, problem.root))
    assert problem.cost(exact.extract(problem)) == least
    found = greedy.extract(problem)
    assert is_acyclic(found, problem.root)
    assert least <= problem.cost(found) <= problem.cost(problem.starts[0])
