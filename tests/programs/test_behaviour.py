"""Programs do the same before and after `opt`, and stay inside their regions."""

import os
import random
import re

import pytest

from eqsat.programs import optimise, regions
from eqsat.programs.stmt.printer import show_stmt
from eqsat.programs.stmt.reader import read_stmt
from eqsat.terms.evaluate import evaluate
from eqsat.terms.term import variables
from tests.programs import generator
from tests.programs.interpreter import Overflow, compare_runs, pipeline_inputs, run, trimmable_counters


def assert_within(found, accesses, point):
    def value(term):
        return evaluate(term, {v.value: point.get(v.value, 0) for v in variables(term)})

    active = {}
    for region in found:
        if all(value(condition) for condition in region.when):
            bounds = [value(bound) if bound else None for bound in region.intervals[0]]
            active.setdefault((region.buffer, region.writes), []).append(bounds)
    for buffer, writes, index in set(accesses):
        intervals = active[buffer, writes]
        assert any(
            (low is None or low <= index) and (high is None or index <= high) for low, high in intervals
        )


def check_random_program(seed, cost="ops"):
    """Returns the number of inputs on which the program could be compared."""
    rng = random.Random(seed)
    version = rng.choice([21, 21, "main", None])
    have_max = rng.random() < 0.5 if version is None else version == "main"
    text = generator.program(rng, have_max)
    before, after = read_stmt(text), read_stmt(optimise(text=text, halide_version=version, cost=cost).text)
    options = {"loops_have_max": have_max, "notes_loads": cost == "ops"}  # a lazy select loads less
    return sum(compare_runs(before, after, generator.inputs(rng), **options) is not None for _ in range(30))


@pytest.mark.parametrize("cost", ["ops", "latency"])
def test_random_programs_do_the_same(cost):
    assert sum(check_random_program(seed, cost) for seed in range(15)) > 150


def test_the_interpreter_tells_programs_apart():
    before = read_stmt("f[0] = select(x < (y/8), (int32)g[min(x, 4)], 0)")
    for wrong in ("select(((x*8) + 8) <= y, (int32)g[min(x, 4)], 0)", "select(x < (y/8), (int32)g[x], 0)"):
        with pytest.raises(AssertionError):
            compare_runs(before, read_stmt(f"f[0] = {wrong}"), {"x": 2**28, "y": 0})
    with pytest.raises(Overflow):
        run("f[x + 1] = 0", {"x": 2**31 - 1}, strict=True)


def lowered(name):
    pytest.importorskip("halide")
    from experiments.pipelines import lower

    return lower(name)


def pipeline_names():
    try:
        from experiments.pipelines import PIPELINES
    except ImportError:
        return []
    return list(PIPELINES)


def check_pipeline(text, runs, with_regions):
    before, result = read_stmt(text), optimise(text=text, halide_version=21)
    after, whole = (
        read_stmt(result.text),
        trimmable_counters(before) if result.changes["loops trimmed"] else (),
    )
    found = regions(text=text, halide_version=21) if with_regions else None
    rng, finished = random.Random(0), 0
    for _ in range(15 * runs):
        seen = compare_runs(before, after, pipeline_inputs(before, rng), whole_loops=whole)
        if seen and found:
            assert_within(found, seen.accesses, seen.inputs | seen.steady)
        finished += bool(seen) and seen.events[-1][1] == "end"
        if finished == runs:
            return result
    pytest.fail("too few inputs ran to the end")


@pytest.mark.parametrize("name", pipeline_names())
def test_a_pipeline_reads_back_and_does_the_same(name):
    """Long pipelines are run only with EQSAT_THOROUGH=1, which also tries more inputs."""
    text = lowered(name)
    assert show_stmt(read_stmt(text)) == text
    if os.environ.get("EQSAT_THOROUGH"):
        check_pipeline(text, runs=6, with_regions=True)
    elif text.count("\n") < 420:
        check_pipeline(text, runs=2, with_regions=text.count("\n") < 300)


def test_constant_exterior_keeps_its_clamp(files):
    result = check_pipeline((files / "parallel_blur.stmt").read_text(), runs=20, with_regions=True)
    assert "(t163 < (t194 + -1)), in[max(min(t163 + 2, t194)" in (files / "parallel_blur.stmt").read_text()
    assert re.search(r"select\([^[]*, in\[\(*(max|min)\(", result.text)
