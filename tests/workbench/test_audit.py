import pytest

from eqsat.errors import SourceError
from eqsat.workbench.audit import audit, read_any


def findings(*texts, dialect=None):
    return list(audit([read_any(text, f"f{n}.cpp", dialect) for n, text in enumerate(texts)]))


def function(operator, body):
    return (
        f"Expr f() {{\nauto rewrite = IRMatcher::rewriter(IRMatcher::{operator}(a, b), op->type);\n{body}\n}}"
    )


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("rewrite(x + c0 - c1, x + fold(c0 - c1))", "proved"),
        ("rewrite(x*c0 / c0,\n x, // rewrite(x, 0)\n c0 > 0 && !overflows(c0 * c0))", "proved"),
        ("rewrite(x*c0 / c0, x)", "refuted"),
        ("rewrite(max(x + 1, x), a)", "proved"),
        ("rewrite(max(x + 1, x), b)", "refuted"),
        ("rewrite(min(a, b), b, can_prove(b < a, this))", "proved"),
        ("rewrite(y && x, x && y)", "proved"),
        ("rewrite(select(IRMatcher::likely(1), x, y), true_value)", "proved"),
        ("rewrite(select(x, true, y), cast(op->type, y || x))", "proved"),
        ("rewrite(x - x, 1, is_const(x))", "refuted"),
        ("rewrite(x - x, 1, !is_const(x))", "refuted"),
        ("denominator_non_zero && rewrite(x * 3 / x, 3)", "proved"),
        ("denominator_non_zero || rewrite(x * 3 / x, 3)", "refuted"),
        ("if (denominator_non_zero) { rewrite(x * 3 / x, 3); }", "proved"),
        ("if (denominator_non_zero) { } else { rewrite(x * 3 / x, 3); }", "refuted"),
        ("rewrite(x % c0, fold(a_rem % c0), a_mod % c0 == 0)", "proved"),
        ("ty.is_float() && (false || rewrite(x / 2 * 2, x))", "unsupported"),
        ("bool wraps = !no_overflow(ty); wraps && rewrite(x, x)", "unsupported"),
        ("rewrite(broadcast(x, c0) * 1, a)", "unsupported"),
        ("rewrite(x + 0, lanes)", "unsupported"),
        ("rewrite(mystery(x), x)", "unsupported"),
        ("rewrite(x)", "unsupported"),
    ],
)
def test_statuses(text, status):
    assert [finding.status for finding in findings(text)] == [status]


def test_comments_and_strings_hold_no_rules():
    found = findings('/* rewrite(x, 1)\n*/ log("rewrite(x, 2) (");\n#define R rewrite(\nrewrite(x * 1, x)')
    assert [finding.place for finding in found] == ["f0.cpp:4"]


def test_a_refutation_says_what_it_made_of_the_context():
    (finding,) = findings("if (no_overflow_int(ty) && is_even(a) && rewrite(x / 2 * 2, x)) {}")
    assert "conditions taken into account: no_overflow_int(ty)" in str(finding)
    assert "conditions NOT taken into account: is_even(a)" in str(finding)


def test_an_earlier_rule_takes_the_bad_case_first():
    by_zero, risky = "rewrite(x / 0, 0)", "rewrite((x + c0) / c0, x / c0 + 1)"
    assert findings(function("div", f"{by_zero} ||\n{risky};"))[1].relies_on == ("f0.cpp:3",)
    assert findings(function("div", f"{risky} ||\n{by_zero};"))[0].status == "refuted"
    assert findings(function("div", f"maybe && {by_zero} ||\n{risky};"))[1].status == "refuted"
    assert findings(f"{by_zero}\n{risky}")[1].status == "refuted"


def test_an_operand_is_already_folded():
    risky = function("mul", "rewrite((x * c0 / c0) * y, x * y);")
    assert findings(risky)[0].status == "refuted"
    assert findings(risky, function("div", "rewrite(x / 0, 0);"))[0].relies_on == ("f1.cpp:3",)


@pytest.mark.parametrize(("dialect", "status"), [(None, "proved"), ("floor", "proved"), ("trunc", "refuted")])
def test_dialects(dialect, status):
    assert findings("rewrite((x + 2) / 2, x / 2 + 1)", dialect=dialect)[0].status == status
    ours = read_any("dialect halide\nr: (x + 2) / 2 => x / 2 + 1", "my.rules", dialect)
    assert next(audit([ours])).status == status


def test_an_open_bracket_is_shown():
    with pytest.raises(SourceError, match=r"f0.cpp:2: this bracket is never closed"):
        findings("\nrewrite(x + (y, x)")
