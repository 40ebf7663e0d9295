from math import prod
from random import Random

from hypothesis import given, settings
from hypothesis import strategies as st

from eqsat.smt.backend import Budget
from eqsat.smt.cases import refute_by_cases
from eqsat.smt.encode import Encoding
from eqsat.smt.formula import all_of
from eqsat.smt.polynomial import Polynomial
from eqsat.terms.evaluate import evaluate
from eqsat.terms.parser import parse

monomials = st.lists(st.integers(0, 2), max_size=3).map(lambda names: tuple(sorted(names)))
polynomials = st.lists(st.tuples(monomials, st.integers(-3, 3)), max_size=4).map(Polynomial)


def value(polynomial, point):
    return sum(scale * prod(point[name] for name in monomial) for monomial, scale in polynomial.terms)


@settings(derandomize=True, deadline=None)
@given(polynomials, polynomials, st.lists(st.integers(-9, 9), min_size=3, max_size=3))
def test_polynomials_follow_the_integers(p, q, point):
    assert value(p * q - p + 2, point) == value(p, point) * value(q, point) - value(p, point) + 2
    assert value(p.substitute(0, q), point) == value(p, [value(q, point), *point[1:]])
    if solved := p.solved():
        assert not p.substitute(*solved).terms
    if q.terms:
        assert (p * q).quotient(q) == p


def random_text(random, depth):
    if not depth:
        return random.choice(["x", "y", "z", "x", "y", "2", "-1"])
    shape = random.choice(["({} * {})", "({} / {})", "({} % {})", "({} + {})", "({} - {})", "min({}, {})"])
    return shape.format(random_text(random, depth - 1), random_text(random, random.randrange(depth)))


def test_a_formula_with_a_solution_is_never_refuted():
    """Pinning every variable leaves one case, so a slip in that case's constraints cannot hide."""
    random, refuted_neighbours = Random(0), 0
    for _ in range(60):
        dialect, text = random.choice(["floor", "halide", "trunc"]), random_text(random, 2)
        point = {name: random.randint(-5, 5) for name in "xyz"}
        if (result := evaluate(parse(text, dialect), point)) is None:
            continue
        pins = [
            f"{v} <= {name} <= {v}" if random.random() < 0.5 else f"{name} == {v}"
            for name, v in point.items()
        ]
        true, false = (
            all_of(Encoding()(parse(fact, dialect)).holds for fact in [f"{text} == {claimed}", *pins])
            for claimed in (result, result + 1)
        )
        assert not refute_by_cases(true, Budget(20)), (text, dialect, point)
        refuted_neighbours += refute_by_cases(false, Budget(20))
    assert refuted_neighbours > 25
