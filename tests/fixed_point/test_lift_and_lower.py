import json
from itertools import groupby, permutations, product

import pytest

import eqsat
from eqsat.cli import main
from eqsat.language.reader import read_rules
from eqsat.language.rule import conjuncts, is_literal_name
from eqsat.language.typed_marks import FITS
from eqsat.smt.check import check_equal
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate
from eqsat.terms.intrinsics import CAST, INTRINSIC_NAMES, INTRINSICS
from eqsat.terms.targets import GENERIC, TARGETS, kind_of, widest
from eqsat.terms.term import const, make, substitute, var, variables, walk
from eqsat.terms.typed import apply, cast, constant
from eqsat.terms.types import INT
from eqsat.terms.widths import FIXED, shaped
from verify import fuzz_fixed_point
from verify.audit_intrinsics import PATTERNS

TYPES = {
    "a": "u8",
    "b": "u8",
    "n": "u8",
    "s": "i8",
    "u": "u16",
    "p": "i16",
    "q": "i16",
    "w": "u32",
    "k": "i32",
    "m": "i32",
    "y": "u64",
    "z": "u64",
}


def lift(text, *facts, **options):
    return str(eqsat.lift(text, facts, types=TYPES, check=True, **options))


@pytest.mark.parametrize("order", [*permutations(["u16(a)", "u16(b)", "1"])])
def test_rounded_average_in_any_order(order):
    for text in ("u8(({} + {} + {}) / 2)", "u8(({} + ({} + {})) >> 1)"):
        assert lift(text.format(*order)) in ("rounding_halving_add(a, b)", "rounding_halving_add(b, a)")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("u8((u16(a) + 8) / 16)", "rounding_shift_right(a, 4)"),
        ("u8(min(u16(a) + u16(b), 255))", "saturating_add(a, b)"),
        ("i16(clamp((i32(p) * i32(q) + 16384) >> 15, -32768, 32767))", "rounding_mul_shift_right(p, q, 15)"),
        ("i8(i16(s) << 11)", "i8(0)"),
        ("max(i32(w), 0)", "max(i32(w), 0)"),
        ("(u + 8) >> 4", "(u + 8) >> 4"),  # the sum may wrap, and a rounding shift does not
        ("u8(u16(a) >> 9)", "u8(0)"),
        ("let t = u16(a) in let v = u16(b) in u8((t + v) / 2)", "halving_add(a, b)"),
        ("select(a < b, b - a, a - b)", "absd(a, b)"),
        ("u16(a) * 8", "widening_shift_left(a, 3)"),
        ("u8(u32(u16(a)))", "a"),
        ("u8(clamp(k, 0, 200))", "min(u8_sat(k), 200)"),
        ("i16(a) * i16(s)", "widening_mul(a, s)"),
    ],
)
def test_lifts(text, expected):
    assert lift(text) == expected


def test_facts_decide_narrowing():
    assert lift("(u + 8) >> 4", "u < 60000") == "rounding_shift_right(u, 4)"
    assert lift("u8((u + u16(b)) / 2)", "u == u16(a)") == "halving_add(b, a)"
    rounded = "u8((u16(a) + ((u16(1) << n) >> 1)) >> n)"
    assert lift(rounded, "n < 8") == "rounding_shift_right(a, n)"
    assert "u16(a)" in lift(rounded)  # n may be 8 or more


def test_a_shift_keeps_to_its_arm():
    result = eqsat.lift("select(n < 8, a >> n, 0) + u8(u16(a) >> n)", types=TYPES).term
    assert evaluate(result, {"a": 200, "n": 9}) == 0


def test_no_overflow_is_halides_rule():
    assert lift("(k + m) / 2") == "(k + m) >> 1"
    assert lift("(k + m) / 2", no_overflow=True) == "halving_add(k, m)"
    wrapping = eqsat.lift("i32(i64(k) + i64(m))", types=TYPES, no_overflow=True)
    assert str(wrapping) == "i32(u32(k) + u32(m))"


def test_targets_lower_what_they_lack():
    assert lift("rounding_shift_right(a, 4)", target="arm") == "rounding_shift_right(a, 4)"
    assert lift("rounding_shift_right(a, 4)", target="x86") == "rounding_halving_add(a, 7) >> 3"
    assert lift("mul_shift_right(p, 1000, 12)", target="x86") == "mul_shift_right(p, 16000, 16)"
    with pytest.raises(eqsat.EqsatError, match="generic, x86, arm"):
        lift("a", target="mips")


def calls_of(kind):
    """The intrinsic at each type, with each kind of shift amount."""
    definition = INTRINSICS[kind]
    for type_ in FIXED:
        choices = []
        for number, role in enumerate(definition.operands.split()):
            signs = {"S": (False, True), "U": (False,)}.get(role, (type_.signed,))
            types = [shaped(type_.bits // 2 if role == "N" else type_.bits, sign) for sign in signs]
            choices.append([var(f"x{number}", t) for t in types if t])
        if "pow2" in definition.value:
            choices[-1] += [const(n) for n in (1, type_.bits - 1)]
        if type_.bits < 64 or definition.result[0] != "W":
            yield from (apply(kind, *args) for args in product(*choices))


@pytest.mark.parametrize("kind", INTRINSICS)
def test_every_intrinsic_lowers_at_every_type(kind):
    calls = [call for call in calls_of(kind) if not fuzz_fixed_point.needs_128_bits(call)]
    for call, result in zip(calls, eqsat.lower_many(calls), strict=True):
        assert not {*map(kind_of, walk(result.term))} & {*INTRINSIC_NAMES}, result
        assert fuzz_fixed_point.fault(fuzz_fixed_point.Case("lower", call, (), "floor"), result) is None
        if "mul_shift" not in kind:
            assert max(map(widest, walk(result.term))) == widest(call), result
    for target in TARGETS.values():
        assert all(target.cost(r.term) < float("inf") for r in eqsat.lift_many(calls, target=target))


def test_bounds_from_the_prover_do_not_hide_a_wraps_own():
    text = "rounding_mul_shift_right(i8(a), s, n) - i8(widen_right_sub(p, i8(a)))"
    assert not eqsat.lower(text, ["k < select(u16(a) != 2047, 5, k + m)"], types=TYPES).remaining


def test_what_cannot_be_lowered_is_reported(capsys):
    assert main(["lower", "mul_shift_right(y, y, z)", "--var", "y:u64", "--var", "z:u64"]) == 1
    assert "cannot lower mul_shift_right" in capsys.readouterr().err


def concrete(rule):
    """A pattern's sides and conditions over typed variables, at the first literals that it allows."""
    conditions = conjuncts(rule.guard)
    types = {c.args[0]: t for c in reversed(conditions) for t, op in FITS.items() if c.op is op}
    literals = [name for name in variables(rule.lhs) if is_literal_name(name)]
    closed = [c for c in conditions if {*variables(c)} <= {*literals}]
    points = (
        {x.value: v for x, v in zip(literals, values, strict=True)}
        for values in product(range(2, 64), repeat=len(literals))
    )
    point = next(point for point in points if all(evaluate(c, point) for c in closed))
    new = {}
    for term in walk(rule.lhs, rule.rhs):
        if term.op is ops.VAR:
            new[term] = (
                const(point[term.value]) if term in literals else var(term.value, types.get(term, INT))
            )
        elif term.args and {*variables(term)} <= {*literals}:
            new[term] = constant(evaluate(term, point), term.type)
        else:
            args = [new[arg] for arg in term.args]
            new[term] = (
                cast(term.type, args[0]) if kind_of(term) == CAST else make(term.op, *args) if args else term
            )
    return new[rule.lhs], new[rule.rhs]


def test_lift_matches_every_sound_pattern_of_halides():
    checked = 0
    for family, instances in groupby(read_rules(PATTERNS), key=lambda rule: rule.family):
        rule = next(instances)
        if not family.startswith("lift"):
            continue
        before, theirs = concrete(rule)
        if amount := next((name for name in variables(before) if name.type is INT), None):
            [use] = {t for t in walk(before) if t.args == (amount,)}
            typed = {use: var("n", use.type)}
            before, theirs = (substitute(side, typed) for side in (before, theirs))
        is_exact = family.startswith("lift-exact")
        ours = eqsat.lift(before, dialect="halide", no_overflow=is_exact)
        if ours.cost > GENERIC.cost(theirs):
            assert not is_exact and check_equal(before, theirs).status == "refuted", (rule.name, ours)
        checked += 1
    assert checked > 70


def test_typed_simplify_prove_and_bounds():
    proof = eqsat.prove("a + 1 > a", types=TYPES)
    assert (proof.verdict, proof.witnesses["false"]) == ("contingent", {"a": 255})
    a = eqsat.integer("a")
    assert eqsat.prove(a + 1 > a, types=TYPES).verdict == "contingent"
    assert eqsat.bounds(a // 2, types=TYPES) == (0, 127)
    assert eqsat.prove("a + 1 > a", ["a < 255"], types=TYPES)
    assert eqsat.prove("u16(a) + 1 > u16(a)", types=TYPES)
    assert eqsat.prove("x < 256", ["x == int(a)"], types=TYPES)
    assert eqsat.prove("(a & b) == 3", types=TYPES).verdict == "contingent"
    assert eqsat.prove("a == 1", ["a < 5", "a > 9"], types=TYPES).contradictory
    assert eqsat.bounds("a / 2 + b / 4", types=TYPES) == (0, 190)
    assert eqsat.bounds("a + b", types=TYPES) == (0, 255)
    assert eqsat.divisible("a * 4", 4, types=TYPES) and not eqsat.divisible("a * 3", 3, types=TYPES)
    assert str(eqsat.simplify("a + b - b", types=TYPES)) == "a"
    assert str(eqsat.simplify("a * 3 / 3", types=TYPES)) == "a * 3 / 3"
    assert str(eqsat.simplify("a * 3 / 3", ["a < 80"], types=TYPES)) == "a"
    assert str(eqsat.simplify("min(a, a + 1)", types=TYPES, extraction="dag")) == "min(a, a + 1)"
    mixed = eqsat.simplify_many(["min(x, x + 1)", {"expr": "min(x, 255)", "types": {"x": "u8"}}, "x - x"])
    assert [str(result) for result in mixed] == ["x", "x", "0"]


@pytest.mark.parametrize("batch", range(len(fuzz_fixed_point.JOBS)))
def test_fuzz(batch):
    assert [(kind, case.fields()) for case, kind in fuzz_fixed_point.faults(0, batch) if kind] == []


def test_the_fuzzer_sees_a_wrong_answer():
    case = fuzz_fixed_point.Case("lift generic", eqsat.Scope(types=TYPES).read("(a + b) / 2"), (), "floor")
    assert fuzz_fixed_point.fault(case, eqsat.lift("halving_add(a, b)", types=TYPES)) == "is wrong"


def test_commands(tmp_path, capsys):
    assert main(["lower", "saturating_sub(a, b)", "--var", "a:u8", "--var", "b:u8"]) == 0
    assert capsys.readouterr().out == "max(a, b) - b\n"
    assert main(["lift", "a + 1", "--var", "a:f32"]) == 2
    assert "floating-point" in capsys.readouterr().err
    cases = [{"id": 1, "expr": "u16(a) + u16(b)", "types": TYPES}, {"id": 2, "expr": "u8(x)"}]
    (path := tmp_path / "cases.jsonl").write_text("\r\n".join(map(json.dumps, cases)), encoding="utf-8-sig")
    assert main(["lift", "--cases", str(path), "--target", "arm"]) == 2
    good, bad = map(json.loads, capsys.readouterr().out.splitlines())
    assert good == {"id": 1, "result": "widening_add(a, b)", "cost": 2}
    assert "x has no fixed-width type" in bad["error"]
