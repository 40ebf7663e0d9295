import json
from functools import partial
from pathlib import Path

import pytest
import z3

from eqsat.errors import EqsatError
from eqsat.language.reader import parse_rules
from eqsat.language.rule import Rule
from eqsat.smt import cache, verify
from eqsat.smt.formula import all_of
from eqsat.smt.solve import BRIEF, solve
from eqsat.smt.verify import never_applies, prove_rule, require_proved, smt2_script
from eqsat.terms.parser import parse
from verify.mutate import replays

TRAPS = [
    json.loads(line) for line in (Path(__file__).parents[1] / "cases/traps.jsonl").read_text().splitlines()
]


def rule(text, dialect="floor"):
    return parse_rules(f"r: {text}", "my.rules", dialect)[0]


@pytest.mark.parametrize(
    "text",
    [
        "(x / c0 + y) / c1 => (x + c0*y) / (c0*c1) if c0 > 0 && c1 > 0",
        "x / s => quotient(x, s) + (x - quotient(x, s)*s) / s if s != 0",
        "(r + c0*(x % c1)) % c2 => (r + c0*x) % c2 if (c0*c1) % c2 == 0 && c1 != 0",
        "(x*c0 + y) / c1 => x / (c1/c0) if c0 > 0 && c1 > 0 && c1 % c0 == 0 && 0 <= y && y < c0",
        "(x % (a*b)) / a => (x / a) % b if a > 0 && b > 0",
        "x % (a*b*c) / (a*b) => x / a / b % c if a > 0 && b > 0 && c > 0",
        "(x*c0 + y) % c1 => y % c1 if c0 % c1 == 0",
        "ceildiv(c2 - c0*(c1 - 1), c1) <= r + c0*(x / c1) if c0 > 0 && c1 > 0 && c2 <= c1*r + c0*x",
        "rising(min(x, y)) => min(rising(x), rising(y))",
        "falling(min(x, y)) => max(falling(x), falling(y))",
        "quotient(x, s) == quotient(y, s) if given(x == y)",
        "x / s == 0 if s == 0",
        "x / y * 0 => 0",
        "select(p, x + y, 0) => x + select(p, y, -x) if total(x)",
    ],
)
def test_proves(text):
    assert prove_rule(rule(text)).status == "proved"


@pytest.mark.parametrize(
    "text",
    [
        "(x / c0 + y) / c1 => (x + c0*y) / (c0*c1) if c0 > 0",
        "x / s => quotient(x, s)",
        "falling(min(x, y)) => min(falling(x), falling(y))",
        "rising(x) < rising(x + 1)",
        "x * 0 => x / x * 0",
        "select(p, x, 0) => 1 if !total(x)",
        "x * x * y => 0 if x > 1000 && y > x",
    ],
)
def test_refutes_with_a_point_that_the_evaluator_confirms(text):
    check = prove_rule(rule(text))
    assert check.status == "refuted"
    assert replays(rule(text), check.counterexample)


@pytest.mark.parametrize("trap", TRAPS, ids=lambda trap: trap["id"])
def test_every_trap_is_refuted_at_defined_values(trap):
    before, after, *facts = (parse(t, trap["dialect"]) for t in [trap["expr"], trap["wrong"], *trap["facts"]])
    written = Rule(trap["id"], before, after, all_of(facts), dialect=trap["dialect"])
    check = prove_rule(written)
    assert check.status == "refuted"
    assert None not in check.counterexample.point.values()
    assert replays(written, check.counterexample)


@pytest.mark.parametrize("dialect", ["floor", "halide", "trunc"])
@pytest.mark.parametrize("text", ["p && q => q && p", "select(p, x + y, 0) => x + select(p, y, -x)"])
def test_a_skipped_variable_must_stay_skipped(text, dialect):
    assert None in prove_rule(rule(text, dialect)).counterexample.point.values()
    assert prove_rule(rule(text, dialect), undefined_variables=False).status == "proved"


def test_constants_are_always_defined():
    assert prove_rule(rule("select(p, c0 + y, 0) => c0 + select(p, y, -c0)")).status == "proved"


def test_a_counterexample_is_small_and_has_both_sides():
    example = prove_rule(rule("min(x*c0, y*c0) => min(x, y)*c0")).counterexample
    assert max(map(abs, example.point.values())) == 1
    assert example.sides[0] < example.sides[1]


def test_what_is_beyond_the_prover_is_unknown(monkeypatch):
    monkeypatch.setattr(verify, "solve", partial(solve, effort=BRIEF))
    fermat = rule("x*x*x + y*y*y != z*z*z if x > 0 && y > 0 && z > 0")
    assert prove_rule(fermat).status == "unknown"
    with pytest.raises(EqsatError, match="neither proved nor refuted"):
        require_proved([fermat])


def test_sees_a_guard_that_never_holds():
    assert never_applies(rule("x => 0 if x < x"))
    assert never_applies(rule("x / c0 => 1 if c0 == 0"))
    assert not never_applies(rule("x => 0 if x == 0"))


def test_require_proved_names_the_place_and_the_point():
    with pytest.raises(EqsatError, match=r"my.rules:1: rule r is refuted: at x = 0"):
        require_proved([rule("x / x => 1", "halide")])


def test_proofs_are_cached_by_content(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(cache, "_proved", set())
    require_proved([rule("x / x => 1")])
    cache._proved.clear()
    with monkeypatch.context() as patch:
        patch.setattr(verify, "prove_rule", None)
        require_proved([rule("x/x=>1")])
    with pytest.raises(EqsatError):
        require_proved([rule("x / x => 1", "halide")])


def test_a_cache_that_cannot_be_written_is_no_error(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setattr(cache, "_proved", set())
    require_proved([rule("x + 0 => x")])
    assert len(cache._proved) == 1


@pytest.mark.parametrize(
    ("text", "answer"),
    [("max(mod, é) => mod if é <= mod", "unsat"), ("x / 2 * 2 => x", "sat"), ("p && q => q && p", "sat")],
)
def test_the_smt2_script_stands_alone(text, answer):
    solver = z3.Solver()
    solver.from_string(smt2_script(rule(text)))
    assert str(solver.check()) == answer
