from itertools import product

import pytest

from eqsat.errors import EqsatError
from eqsat.programs import Access, access_regions, optimise, regions
from eqsat.terms.evaluate import evaluate
from eqsat.terms.parser import parse
from tests.programs import generator
from tests.programs.interpreter import Overflow, run
from tests.programs.test_behaviour import assert_within

LOOPS = {"x": (0, "n - 1"), "r": (0, "k - 1")}
GUARD = "lo <= x*s + r && x*s + r <= hi"
POINTS = [
    dict(zip(["n", "k", "s", "lo", "hi"], values, strict=True))
    for values in product([1, 9], [1, 4], [1, 2, 3], [-2, 0, 3, 8], [3, 10, 40])
]


def at(region, point):
    return [tuple(evaluate(bound, point) for bound in interval) for interval in region.intervals]


def seen(index, guard, point):
    points = [point | {"x": x, "r": r} for x in range(point["n"]) for r in range(point["k"])]
    return [evaluate(parse(index), p) for p in points if evaluate(parse(guard), p)]


@pytest.mark.parametrize("shape", ["{}", "({})*2", "({})/2", "7 - ({})*3"])
def test_a_guard_bounds_a_compound_index_as_tightly_as_a_clamp(shape):
    indices = [shape.format("x*s + r"), shape.format("max(min(x*s + r, hi), lo)")]
    bare, clamped = access_regions(
        [Access(f, [i], [GUARD]) for f, i in zip("fg", indices, strict=True)], LOOPS
    )
    for point in POINTS:
        if values := seen(indices[0], GUARD, point):
            ((low, high),), ((clamped_low, clamped_high),) = at(bare, point), at(clamped, point)
            ends = [evaluate(parse(shape.format(point[end])), {}) for end in ("lo", "hi")]
            assert max(clamped_low, min(ends)) <= low <= min(values)
            assert max(values) <= high <= min(clamped_high, max(ends))


@pytest.mark.parametrize(("stride", "facts"), [("2", []), ("s", ["s > 0"])])
def test_the_guard_still_bounds_each_part_of_the_index(stride, facts):
    guard = GUARD.replace("s", stride)
    (region,) = access_regions([Access("g", ["x", "r"], [guard])], LOOPS, facts)
    assert at(region, {"n": 9, "k": 9, "s": 2, "lo": 0, "hi": 5}) == [(0, 2), (0, 5)]
    assert at(region, {"n": 3, "k": 9, "s": 2, "lo": 10, "hi": 99}) == [(1, 2), (6, 8)]


MAX_POOL = """\
for (x, 0, n) {
 for (r, 0, k) {
  let i = (x*s) + r
  if ((lo <= i) && (i <= hi)) {
   out[x] = f[INDEX] + g[r]
  }
  out[0] = 0
 }
}
"""


@pytest.mark.parametrize("shape", ["{}", "{}*2", "{}/2"])
def test_removing_a_redundant_clamp_never_widens_a_region(shape):
    text = MAX_POOL.replace("INDEX", shape.format("max(min(i, hi), lo)"))
    optimised = optimise(text=text, halide_version=21).text
    assert "min(" not in optimised and "max(" not in optimised
    before, after = regions(text=text, halide_version=21), regions(text=optimised, halide_version=21)
    for point in POINTS:
        assert_within(after, run(text, point).accesses, point)
        for old, new in zip(before, after, strict=True) if seen("x", GUARD, point) else ():
            assert at(old, point)[0][0] <= at(new, point)[0][0]
            assert at(new, point)[0][1] <= at(old, point)[0][1]


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("h(branch(x < 10, f[x], 0))", "read f [0, 9]"),
        ("h(branch(x < 10, 0, x < 20, f[x], 0))", "read f [10, 19]"),
        ("h(select(x < 10, f[x], 0))", "read f [0, 99]"),
        ("h(f[ramp(x*4, 1, 4)])", "read f [0, 399]"),
        ("h(f[ramp(x*4, 1, 4)] if (ramp(x*4, 1, 4) < x4(50)))", "read f [0, 49]"),
        ("f[max(x4(5), ramp(x, -1, 4))] = x4(0)", "write f [5, 99]"),
        ("f[branch(x < 10, x + 5, 0)] = 0", "write f [0, 14]"),
        ("f[int32((uint32)abs(x - 90))] = 0", "write f [-9, 90]"),
        ("f[h()] = 0", "write f [-inf, inf]"),
        ("f[int32(uint8(h()))] = 0", "write f [0, 255]"),
        ("for (i, 0, min(8, 50 - (x*8))) {\n f[(x*8) + i] = 0\n}", "write f [0, 49]"),
        ("if (n < 5) {\n f[x % 4] = 0\n}", "write f [0, 3] when n < 5"),
    ],
)
def test_regions_of_statements(statement, expected):
    assert [str(r) for r in regions(text=f"for (x, 0, 100) {{\n{statement}\n}}", halide_version=21)] == [
        expected
    ]


def check_random_regions(seed):
    rng = generator.Distinct(seed)
    text = generator.program(rng)
    found = regions(text=text, halide_version=21)
    for _ in range(10):
        inputs = generator.inputs(rng)
        try:
            done = run(text, inputs, strict=True)
        except Overflow:
            continue
        assert_within(found, done.accesses, inputs | done.steady)


def test_regions_contain_the_accesses_of_random_programs():
    for seed in range(15):
        check_random_regions(seed)


def test_loops_must_come_outermost_first():
    with pytest.raises(EqsatError, match="outermost first"):
        access_regions([], {"i": (0, "j"), "j": (0, 4)})
