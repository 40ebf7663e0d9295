import pytest

import eqsat
from eqsat.terms.evaluate import INTEGERS, evaluate
from eqsat.terms.parser import parse
from eqsat.terms.targets import GENERIC
from eqsat.terms.widths import FIXED
from experiments.fixed_point_kernels import kernels


def test_sorted_avg_is_its_definition():
    for type_ in FIXED:
        term = parse("sorted_avg(a, b)", types={"a": type_, "b": type_})
        ends = [*range(type_.low, type_.low + 128), *range(type_.high - 127, type_.high + 1)]
        values = ends if type_.bits == 8 else ends[::9]
        meaning = term.op.meaning
        assert all(meaning(INTEGERS, a, b) == a + (b - a) // 2 for a in values for b in values if a <= b)
        assert evaluate(term, {"a": 1, "b": 0}) is None


def test_meanings_agree_with_compiled_code():
    pytest.importorskip("halide")
    from verify.fixed_point_meanings import calls, compare

    firsts = {str(call.op): call for call in calls() if call.args[0].type.name == "i16"}
    assert len(firsts) > 20
    for call in firsts.values():
        row = compare(call, samples=300)
        assert row["points"] > 50 and row["disagreements"] == 0, row


def test_kernels_cost_no_more_than_halides():
    pytest.importorskip("halide")
    from experiments.study_fixed_point import measure

    table = measure(list(kernels())[::30], prove=False)
    assert table.all_agree.all() and table.halide_agrees.all()
    assert (table.generic_cost <= table.halide_cost).all()
    assert (table.generic_cost < table.halide_cost).mean() > 0.2


def test_regrouping_does_not_change_the_cost():
    everything = list(kernels(variants=1))
    costs = {}
    for kernel, result in zip(
        everything, eqsat.lift_many([k.term for k in everything], dialect="halide"), strict=True
    ):
        assert result.cost == costs.setdefault(kernel.name, result.cost) <= GENERIC.cost(kernel.term), (
            kernel.name
        )
    assert len(costs) >= 80
