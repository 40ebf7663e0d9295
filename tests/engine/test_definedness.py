"""A proved rule must not move a division to where the input did not evaluate it."""

from contextlib import closing, suppress
from random import Random

import pytest

import eqsat
from eqsat.engine.database import Scratch
from eqsat.engine.query import Config
from eqsat.engine.spell import Speller
from eqsat.engine.workshop import Workshop
from eqsat.language.reader import parse_rules
from eqsat.language.rule import Rule, is_literal_name
from eqsat.terms.evaluate import evaluate
from eqsat.terms.ops import DIALECTS
from eqsat.terms.parser import parse
from eqsat.terms.term import const, substitute, variables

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


def random_pattern(random, size):
    if not size:
        return random.choice(["x", "x", "y", "y", "s", "c0", "c1", "0", "1"])
    shapes = ["{} + {}", "{} - {}", "{} * {}", "{} / {}", "{} % {}", "min({}, {})"]
    shapes += ["select(z != 0, {}, {})", "select(x < {}, y, {})", "select(z != 0 && {} < 0, {}, 0)"]
    left = random.randrange(size)
    operands = [f"({random_pattern(random, part)})" for part in (left, size - 1 - left)]
    return random.choice(shapes).format(*operands)


def test_a_left_side_with_its_bindings_is_defined_and_equal_wherever_the_match_is():
    random, compared = Random(0), 0
    values = [parse(text) for text in ("a", "d", "0", "a / d", "b - a / d", "a / d + b", "a * (b / d)")]
    for lhs in [parse(random_pattern(random, random.randint(1, 4))) for _ in range(400)]:
        with suppress(eqsat.EqsatError), closing(Scratch()) as scratch:  # some cannot be matched
            workshop = Workshop(Config((Rule("any", lhs, lhs),)))
            spell = Speller(workshop.store, DIALECTS["floor"], None).term
            choices = {
                name: [*map(const, range(-1, 3))] if is_literal_name(name) else values
                for name in variables(lhs)
            }
            terms = [substitute(lhs, {n: random.choice(c) for n, c in choices.items()}) for _ in range(20)]
            roots = [root for root in map(workshop.normaliser.form, terms) if root.items]
            workshop.matcher.request_all(["explore"], roots)
            workshop.matcher.run(scratch, None)
            for match in [match for found in workshop.matcher.found["explore"].values() for match in found]:
                instance = substitute(lhs, {name: spell(match.known[name]) for name in choices})
                for point in {"a": 5, "b": -3, "d": 0}, {"a": -7, "b": 4, "d": 2}:
                    if (expected := evaluate(spell(match.root), point)) is not None:
                        found, compared = evaluate(instance, point), compared + 1
                        assert found is not None if match.rewrite.pattern.partial else found == expected
    assert compared > 2_000
