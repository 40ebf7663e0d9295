"""What the library must reach. Each answer is also checked against the evaluator."""

import random
from pathlib import Path

import pytest

import eqsat
from eqsat.api.cases import read_cases
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate
from eqsat.terms.parser import parse
from eqsat.terms.term import count_operators, variables

FOLDER = Path(__file__).parent.parent / "cases"
COSTLY = [op for op in ops.OPS.values() if op.costly]
CASES = {
    case["id"]: case
    for name in ("core", "reported", "kinds", "traps")
    for case in read_cases(FOLDER / f"{name}.jsonl")
}


@pytest.fixture(scope="module")
def results():
    return dict(zip(CASES, eqsat.simplify_many(CASES.values()), strict=True))


@pytest.mark.parametrize("name", [name for name in CASES if "best" in CASES[name]])
def test_reaches_the_best_known(name, results):
    best, found = parse(CASES[name]["best"], CASES[name]["dialect"]), results[name].term
    assert count_operators(found) <= count_operators(best), results[name]
    assert name.startswith("kind") or count_operators(found, COSTLY) <= count_operators(best, COSTLY)


def test_every_result_reads_back_and_agrees_with_its_input(results):
    draw, compared = random.Random(0), 0
    for result in results.values():
        term, facts, dialect = result.query
        assert parse(result.result, dialect) is result.term
        names = [name.value for name in variables(term, *facts)]
        for size in (2, 4, 9, 70) * 10:
            point = {name: draw.randint(-size // 2, size) for name in names}
            if all(evaluate(fact, point) for fact in facts) and evaluate(term, point) is not None:
                assert evaluate(result.term, point) == evaluate(term, point), (result, point)
                compared += 1
    assert compared > 5_000


def test_an_answer_depends_on_its_own_query_alone(results):
    names = list(CASES)
    random.Random(1).shuffle(names)
    for some in (names[:150], names[150:160], *[[name] for name in names[160:200]]):
        assert [r.answer() for r in eqsat.simplify_many(map(CASES.get, some))] == [
            results[n].answer() for n in some
        ]


@pytest.mark.parametrize(
    ("goal", "facts", "verdict"),
    [
        ("x < y + 1", ["x <= y"], "true"),
        ("x == y", ["x <= y", "y <= z", "z <= x"], "true"),
        ("max(x, -x) >= 0", [], "true"),
        ("(x * 32 + 443) / 20 == 0", [], "false"),
        ("min(x * 8, y * 12 + 4) / 4 * 4 == min(x * 8, y * 12 + 4)", [], "true"),
        ("(x + 3) / 4 <= (y + 5) / 4", ["x <= y + 2"], "true"),
        ("select(x < y, y - x, x - y) >= 0", [], "true"),
        ("i * B + j < A * B", ["i < A", "0 <= j < B"], "true"),
        ("S > 0", ["0 <= j < S"], "true"),
        ("lo <= r + t", ["t == min(lo, hi)", "0 <= r < hi - t"], "true"),
        ("y < 3", ["x < 0 || y < 3", "x >= 0"], "true"),
        ("x * 4611686018427387904 + y > 0", ["x >= 2", "y >= -5"], "true"),
        ("x == 123456", [], "contingent"),
        ("max(min(x * -24 + y, -476), -500) % 4 == 0", [], "contingent"),
        ("x / y * y == x", ["z < w"], "contingent"),
        ("a * b * c * d == a * b * c * e", ["a > 0", "b > 0", "c > 0"], "contingent"),
    ],
)
def test_verdicts(goal, facts, verdict):
    proof = eqsat.prove(goal, facts, check=True)
    assert proof.verdict == verdict
    for truth, point in (proof.witnesses or {}).items():
        assert all(evaluate(parse(fact), point) for fact in facts)
        assert evaluate(parse(goal), point) == (truth == "true")
    assert (proof.witnesses is not None) == (verdict == "contingent")


def test_long_products_with_different_factors_stay_apart():
    facts = ["a * b * c * d * e != 0", "a * b * c * d * e == 2 * a * b * c * d", "0 <= x <= a"]
    assert eqsat.prove("x < a", facts).verdict == "contingent"
