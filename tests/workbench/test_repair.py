from dataclasses import replace

import pytest

from eqsat.language.reader import parse_rules
from eqsat.smt.formula import all_of
from eqsat.smt.verify import never_applies, prove_rule
from eqsat.terms.printer import show
from eqsat.workbench.repair import find_guard


@pytest.mark.parametrize(
    ("text", "dialect", "expected"),
    [
        ("min(x*c0, y*c0) => min(x, y)*c0", "floor", "c0 >= 0"),
        ("(x % c0) % c1 => x % c1", "floor", "c0 % c1 == 0"),
        ("(x % c0) % c1 => x % c1", "halide", "c0 != 0 && c0 % c1 == 0"),
        ("x / x => 1", "halide", "x != 0"),
        ("min(x + c0, x + c1) => x + c0", "floor", "c0 <= c1"),
        ("x / 4 * 4 => x", "floor", "x % 4 == 0"),
        ("(x*c0 + y) / c0 => x if c0 > 0", "floor", "y >= 0 && y < c0"),
    ],
)
def test_finds_the_weak_guard(text, dialect, expected):
    (rule,) = parse_rules(f"r: {text}", dialect=dialect)
    guard = find_guard(rule)
    assert show(guard, dialect) == expected
    repaired = replace(rule, guard=all_of([rule.guard, guard]))
    assert prove_rule(repaired).status == "proved"
    assert not never_applies(repaired)


@pytest.mark.parametrize("text", ["x + 1 => x", "x * 2 => x", "p && q => q && p"])
def test_offers_nothing_useless(text):
    assert find_guard(parse_rules(f"r: {text}")[0]) is None
