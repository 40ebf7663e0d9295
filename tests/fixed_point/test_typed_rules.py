import pytest
import z3

import eqsat
from eqsat.language.library import library, typed_library
from eqsat.language.reader import parse_rules, read_rules
from eqsat.smt.bitwise import AND_LEMMAS, AND_OPERANDS, bitwise_and
from eqsat.smt.verify import prove_rule, smt2_script
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate
from eqsat.terms.parser import parse
from eqsat.terms.term import const, var, walk
from verify.audit_intrinsics import PATTERNS, findings

HEADER = "type T = u8 i16 u64\ntype W = wide(T)\ntype U = unsigned(T)\n"
BYTES = {"a": "u8", "b": "u8"}


def statuses(rule):
    return {instance.name: prove_rule(instance).status for instance in parse_rules(HEADER + rule)}


def test_a_rule_stands_for_each_type_that_exists():
    assert statuses("r: W(x + y) => widening_add(T(x), T(y)) if fits(T, x, y)") == {
        "r[u8]": "proved",
        "r[i16]": "proved",
    }
    assert [*statuses("r: T(x) => T(x) if lowest(T) < 0")] == ["r[i16]"]


@pytest.mark.parametrize(
    "rule",
    [
        "T((x + y) / 2) => halving_add(T(x), T(y)) if fits(T, x)",
        "T((x + y) / 2) => (T(x) + T(y)) >> 1 if fits(T, x, y)",
        "T((x + y) / 2) => (T(x) | T(y)) - ((T(x) ^ T(y)) >> 1) if fits(T, x, y)",
        "T(x * pow2(n)) => T(x) << U(n) if 0 <= n <= bits(T)",
        "T(x / pow2(n)) => rounding_shift_right(T(x), U(n)) if fits(T, x) && 0 <= n < bits(T)",
        "T(bit_and(x, y)) => min(T(x), T(y)) if fits(T, x, y)",
        "T(min(x, y)) => min(T(x), T(y)) if exceeds(T, x + y)",
    ],
)
def test_a_wrong_rule_is_refuted_at_every_width(rule):
    for instance in parse_rules(f"{HEADER}r: {rule}"):
        point = prove_rule(instance).counterexample.point
        assert evaluate(instance.guard, point)
        assert evaluate(instance.lhs, point) != evaluate(instance.rhs, point)


@pytest.mark.parametrize(("guard", "answer"), [("n == 7", z3.unsat), ("n == 8", z3.sat)])
def test_exported_obligations_stand_alone(guard, answer):
    [rule] = parse_rules(f"stage select\nr: u8(pow2(n)) => 1 << u8(n) if {guard}")
    solver = z3.Solver()
    solver.from_string(smt2_script(rule))
    assert solver.check() == answer


def over_bit_vectors(text, values):
    """72 bits hold every sum in the lemmas without wrapping."""
    math = type("Math", (), {"ite": staticmethod(z3.If)})
    found = {}
    for term in walk(parse(text)):
        leaf = values[term.value] if term.op is ops.VAR else term.value
        found[term] = term.op.meaning(math, *[found[arg] for arg in term.args]) if term.args else leaf
    return found[parse(text)]


@pytest.mark.parametrize("lemma", AND_LEMMAS)
def test_lemmas_about_and(lemma):
    a, b = z3.BitVecs("a b", 72)
    values, solver = {"a": a, "b": b, "r": a & b}, z3.SolverFor("QF_BV")
    solver.add(over_bit_vectors(AND_OPERANDS, values), z3.Not(over_bit_vectors(lemma, values)))
    assert solver.check() == z3.unsat


def test_and_with_a_literal():
    for mask in range(-20, 70):
        formula = bitwise_and(var("a"), const(mask))
        assert all(evaluate(formula, {"a": a}) == a & mask for a in range(-70, 70))


def test_typed_rules_are_kept_apart():
    assert all(rule.is_typed for rule in typed_library())
    assert not any(rule.is_typed for rule in library())


def test_own_rules_run_and_bundled_ones_can_be_left_out(tmp_path):
    average = "u8((u16(a) + u16(b)) / 2)"
    assert "halving_add" not in str(eqsat.lift(average, types=BYTES, without=["halving-add", "fixed-lower"]))
    path = tmp_path / "own.rules"
    path.write_text(HEADER + "own: T(bit_or(x, y) - bit_and(x, y)) => T(x) ^ T(y) if fits(T, x, y)\n")
    assert str(eqsat.lift("(a | b) - (a & b)", types=BYTES, rules=path)) == "a ^ b"
    assert str(eqsat.simplify("min(x, x + 1)", rules=path)) == "x"
    path.write_text(HEADER + "own: T(x + y) => saturating_add(T(x), T(y)) if fits(T, x, y)\n")
    with pytest.raises(eqsat.EqsatError, match=r"own\[u8\] is refuted"):
        eqsat.lift(average, types=BYTES, rules=path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("type T = u8 u7", "fixed-width type"),
        ("type W = wide(T)", "earlier type variable"),
        ("type T = u64\ntype W = wide(T)\nr: W(x) => W(x)", "no choice of types"),
        ("type T = u8\nr: T(x) => u16(x)", "must be u8, not u16"),
    ],
)
def test_bad_rule_files(text, message):
    with pytest.raises(eqsat.EqsatError, match=message):
        parse_rules(text)


def test_audit_of_halides_patterns():
    wanted = ("lift-average", "lift-average-then-shift", "lower-sorted-avg")
    rows = findings([rule for rule in read_rules(PATTERNS) if rule.family in wanted and "8]" in rule.name])
    assert [(row["proved"], row["refuted"], row["fault"]) for row in rows] == [
        (2, 0, ""),
        (0, 2, "undefined shift"),
        (1, 1, "wrong value"),
    ]
