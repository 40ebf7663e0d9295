"""What `opt` does to small .stmt programs."""

import re
from textwrap import dedent

import pytest

from eqsat import simplify_many
from eqsat.api import batch
from eqsat.api.batch import UnsoundAnswer
from eqsat.engine.query import Outcome
from eqsat.errors import EqsatError
from eqsat.programs import harvest, optimise
from eqsat.terms.term import const


def opt(text, halide_version=21, **options):
    result = optimise(text=dedent(text), halide_version=halide_version, check=True, **options)
    assert not result.checked["unknown"]
    return result.text


def same(text, **options):
    return opt(text, **options).strip() == dedent(text).strip()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("for (x, 0, n) {\n f[min(x, n + -1)] = 0\n}", "f[x] = 0"),
        ("if (x < y) {\n f[min(x, y)] = 0\n} else {\n g[min(x, y)] = 0\n}", "f[x] = 0\n} else {\n g[y] = 0"),
        ("assert(0 <= x, 0)\nf[max(x, 0)] = 0", "f[x] = 0"),
        ("let t = x*4\nf[t] = (t + 1) % 2", "= 1"),
        ("f[0] = require(x < 4, min(x, 4), 0)\ng[min(x, 9)] = 0", "require(x < 4, x, 0)\ng[x] = 0"),
        ("f[0] = g[min(x, 4)] if (x < 4)", "g[x] if"),
        ("f[0] = if_then_else(x < 4, g[min(x, 4)], g[max(x, 4)])", "if_then_else(x < 4, g[x], g[x])"),
        ("f[0] = branch(x < 0, 0, x < 4, g[max(min(x, 4), 0)], g[max(x, 4)])", "x < 4, g[x], g[x])"),
        (
            "for (x, 0, 4) {\n f[ramp(min(x, 7), 1, 4)] = x4(float32(max(x, 0)))\n}",
            "ramp(x, 1, 4)] = x4(float32(x))",
        ),
        ("assert((int64)q < (int64)9, 0)\nf[0] = min((int64)q, (int64)9)", "f[0] = (int64)q"),
        ("assert(x < 9, 0)\nf[0] = min(int64(x), (int64)9)", "f[0] = int64(x)"),
    ],
)
def test_facts_come_from_the_structure(text, expected):
    assert expected in opt(text)


@pytest.mark.parametrize(
    "text",
    [
        "f[max(x, 0)] = 0\nassert(0 <= x, 0)",
        "if (y < 0) {\n assert(0 <= x, 0)\n}\nf[max(x, 0)] = 0",
        "assert(x < 4, 0)\nlet x = h()\nf[min(x, 4)] = 0",
        "f[0] = if_then_else(y < 0, require(x < 4, 1, 0), 0)\ng[min(x, 4)] = 0",
        # select, && and || evaluate every operand
        "f[0] = select(x < 4, (int32)g[min(x, 4)], 0)",
        "f[0] = select(x < 4, h(min(x, 4)), 0)",
        "f[0] = (x < 4) && ((int32)g[min(x, 4)] < 3)",
        "f[0] = (4 <= x) || (h(min(x, 4)) < 3)",
        # opaque values
        "f[0] = min((uint8)a + (uint8)1, (uint8)a)",
        "f[0] = min((uint32)a + (uint32)1, (uint32)a)",
        "f[0] = ((float32)a + (float32)b) - (float32)a",
        "f[0] = (int32)g[0] - (int32)g[0]",
        "f[0] = h()*0",
        "let a = (int32)g[0]\ng[0] = 1\nf[0] = a - (int32)g[0]",
        "let unused = h()",
        "let a = min((int32)g[0], 9)\ng[0] = 1\nf[0] = min(a, 4)",
        # literals must fit
        "f[0] = (x/1073741824)/1073741824",
        "f[0] = (x + 2147483647) + 2147483647",
        "gpu_block<CUDA> (b, 0, 1) {\n f[b] = 0\n}",
    ],
)
def test_what_must_stay(text):
    assert same(text)


def test_a_shadowed_name_is_still_reachable():
    text = opt("let a = x + 1\nlet b = a\nlet a = h()\nf[a] = b")
    assert re.fullmatch(r"let a = x \+ 1\nlet (a\$\d+) = h\(\)\nf\[\1\] = a\n", text)


def test_removing_an_if_captures_no_name():
    text = opt("let t = h()\nif (0 < 1) {\n let t = k()\n f[t] = 0\n}\ng[t] = 0")
    assert re.fullmatch(r"let t = h\(\)\nlet (t\$\d+) = k\(\)\nf\[\1\] = 0\ng\[t\] = 0\n", text)


def test_no_overflow_is_introduced():
    assert "/8" in opt("f[0] = x < (y/8)")
    assert same("f[0] = ((x - z) + y) < (w - z)")
    bounded = (
        "assert((0 <= x) && (x < 99), 0)\nassert((0 <= y) && (y < 99), 0)\nf[0] = ((x - z) + y) < (w - z)"
    )
    assert "z" not in opt(bounded)


def test_decided_choices_go_even_where_the_best_form_could_overflow():
    assert opt("assert(x < 0, 0)\nf[0] = ((min(x, 3) - z) + y) < (w - z)").endswith(
        "((x - z) + y) < (w - z)\n"
    )


def test_decided_statements_go():
    text = """
        assert(4 <= n, 0)
        assert(0 < n, 0)
        let unused = n*n
        let small = n < 2
        if (small) {
         f[0] = 0
        } else if (1 < n) {
         for (x, 0, 2 - n) {
          f[x] = 1
         }
         for (y, n, min(n, 1)) {
          f[y] = require(0 < n, 2, 0)
         }
        }"""
    assert opt(text) == "assert(4 <= n, 0)\nf[n] = 2\n"


@pytest.mark.parametrize(
    ("version", "below_n", "up_to_n", "shifted"), [(21, 1, 1, 0), ("main", 0, 1, 1), (None, 0, 1, 0)]
)
def test_the_version_says_what_a_loops_bounds_mean(version, below_n, up_to_n, shifted):
    def folds(header, limit):
        return "min" not in opt(f"for (x, {header}) {{\n f[min(x, {limit})] = 0\n}}", version)

    assert [folds("0, n", "n + -1"), folds("0, n", "n"), folds("5, n", "n")] == [below_n, up_to_n, shifted]


def test_without_a_version_only_loops_that_agree_are_removed():
    assert same("for (x, 0, 1) {\n f[x] = 0\n}", halide_version=None)
    assert same("for (x, 0, 0) {\n f[x] = 0\n}", halide_version=None)
    assert opt("for (x, 1, 1) {\n f[x] = 0\n}", None) == "f[1] = 0\n"
    assert len(optimise(text="for (x, 0, n) {\n f[x] = 0\n}").notes) == 1
    with pytest.raises(EqsatError, match="such as 21"):
        opt("f[0] = 0", "newest")


@pytest.mark.parametrize(
    ("version", "condition", "header"),
    [
        (21, "x < m", r"0, min\((n, m|m, n)\)"),
        ("main", "(a <= x) && (x <= b)", r"max\((a, 0|0, a)\), min\((n, b|b, n)\)"),
        (21, "(x + a) < m", r"0, int32\(.*int64.*\)"),  # m - a may not fit 32 bits
    ],
)
def test_a_loop_is_trimmed_to_its_only_if(version, condition, header):
    text = opt(f"for (x, 0, n) {{\n if ({condition}) {{\n  f[x] = 0\n }}\n}}", version)
    assert re.fullmatch(rf"for \(x, {header}\) {{\n f\[x\] = 0\n}}\n", text)


def test_trimming_keeps_what_it_cannot_solve():
    assert "if ((x % 3) == 0)" in opt("for (x, 0, n) {\n if ((x < m) && ((x % 3) == 0)) {\n  f[x] = 0\n }\n}")
    assert same("for (x, 0, n) {\n let t = h()\n if (x < m) {\n  f[x] = t\n }\n}")
    assert same("for (x, 0, n) {\n if (x < m) {\n  f[x] = 0\n }\n}", halide_version=None)


def test_repeats_are_shared_but_never_leave_an_arm():
    assert opt("f[x/y] = g[x/y]") == "let s1 = x/y\nf[s1] = g[s1]\n"
    assert same("f[x/y] = g[x/y]", share=False)
    assert same("f[0] = branch(c < 0, g[x/y], h[x/y])")
    assert same("if (c < 0) {\n f[x/y] = 0\n}\ng[x/y] = 0")
    assert (
        opt("f[0] = branch(c < 0, g[x/y] + h[x/y], 0)")
        == "f[0] = branch(c < 0, let s1 = (x/y) in (g[s1] + h[s1]), 0)\n"
    )


def test_under_latency_a_dear_select_becomes_a_branch_and_leaves_its_loop():
    text = "for (x, 0, n) {\n f[x] = select(0 < c, x/c, 7)\n}"
    assert same(text)
    assert opt(text, cost="latency") == dedent("""\
        if (0 < c) {
         for (x, 0, n) {
          f[x] = x/c
         }
        } else {
         for (x, 0, n) {
          f[x] = 7
         }
        }
        """)
    assert "if_then_else(x < d, x/c, 7)" in opt(text.replace("0 < c", "x < d"), cost="latency")


@pytest.mark.parametrize(
    "text",
    [
        "f[0] = select(x < c, y + 1, 7)",
        "f[0] = select(x < c, h(x/c), 7)",
        "f[ramp(0, 1, 4)] = select(ramp(x, 1, 4) < x4(c), x4(x/c), x4(7))",
        "f[ramp(0, 1, 4)] = (int32x4)if_then_else(ramp(x, 1, 4) < x4(c), g[ramp(x, 1, 4)], x4(7))",
        "for (x, 0, n) {\n f[x] = branch(g[x] < 3, branch(0 < c, 1, 2), 3)\n}",
    ],
)
def test_what_stays_under_latency(text):
    assert same(text, cost="latency")


TASK = """\
internal func task (__user_context, y, closure_arg) {
let closure_prototype = (void *)make_struct(reinterpret<(void *)>((uint64)0), 0, 0, 0)
let f = (void *)load_typed_struct_member((void *)closure_arg, closure_prototype, 0)
let last = load_typed_struct_member((void *)closure_arg, closure_prototype, 1)
let total = load_typed_struct_member((void *)closure_arg, closure_prototype, 2)
let k = load_typed_struct_member((void *)closure_arg, closure_prototype, 3)
f[min(y, last)] = min(total, total + 1) - k
}


external func main (f, n, m, k) {
let last = n + -1
let total = m + k
let parallel_closure = (void *)make_struct((void *)f, last, total, k)
let closure_result = halide_do_par_for((halide_task_t)::task, 0, n, (uint8_t *)(parallel_closure))
assert(closure_result == 0, closure_result)
}
"""


def test_a_task_knows_its_call_site_and_its_closure_follows_its_needs():
    text = opt(TASK)
    assert "let m = load_typed_struct_member((void *)closure_arg, closure_prototype, 1)\nf[y] = m\n" in text
    assert "make_struct((void *)f, m)" in text
    assert "make_struct(reinterpret<(void *)>((uint64)0), 0)" in text


def test_a_task_with_two_call_sites_takes_facts_from_neither():
    again = "halide_do_par_for((halide_task_t)::task, 0, 99, (uint8_t *)(other))\nassert("
    assert "min(y, last)" in opt(TASK.replace("assert(", again))


def test_a_task_that_is_never_started_goes():
    guarded = TASK.replace("let last = n", "if (n < n) {\nlet last = n") + "}"
    assert opt(guarded).strip() == "external func main (f, n, m, k) {\n}"


def test_harvested_cases_carry_the_facts_and_can_be_simplified():
    cases = harvest(
        text="let p = 0 < n\nfor (x, 0, n) {\n let x = x + 1\n f[select(p, min(x, n), 0)] = 0\n}",
        halide_version=21,
    )
    assert (cases[-1]["line"], cases[-1]["bools"]) == (4, ["p"])
    assert simplify_many(cases)[-1].result == "x$2"


def test_a_long_chain_of_lets_folds():
    lets = "".join(f"let t{i + 1} = min(t{i}, t{i} + 1)\n" for i in range(2000))
    assert optimise(text=lets + "f[t2000] = 0").text == "f[t0] = 0\n"


def test_check_catches_a_wrong_rewrite(monkeypatch):
    monkeypatch.setattr(batch, "simplify", lambda queries, _: [Outcome(const(0), "minimal") for _ in queries])
    with pytest.raises(UnsoundAnswer, match="line 2"):
        opt("\nf[min(x, 3)] = 0")
