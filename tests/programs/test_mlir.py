import operator
from pathlib import Path

import pytest

from eqsat.errors import SourceError
from eqsat.programs import harvest, optimise, regions

ir = pytest.importorskip("iree.compiler.ir")

from experiments.study_programs import LOOP_NESTS, mlir_operators, with_mlirs_own_passes  # noqa: E402

NESTS = sorted(LOOP_NESTS.glob("*.mlir"))
INTEGER_OPERATIONS = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.divsi": lambda a, b: int(a / b),
    "arith.remsi": lambda a, b: a - int(a / b) * b,
    "arith.minsi": min,
    "arith.maxsi": max,
    "arith.andi": operator.and_,
    "arith.select": lambda c, a, b: a if c else b,
}
PREDICATES = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]


def accesses(text, sizes):
    """Has MLIR lower the affine operations away, and runs the first and last iterations of each loop."""
    from iree.compiler.passmanager import PassManager

    seen = []

    def run(block, values):
        for operation in block.operations:
            name, args = operation.operation.name, [values.get(value) for value in operation.operands]
            if name == "arith.constant":
                values[operation.result] = operation.attributes["value"].value
            elif name == "arith.cmpi":
                values[operation.result] = PREDICATES[operation.attributes["predicate"].value](*args)
            elif name in INTEGER_OPERATIONS:
                values[operation.result] = INTEGER_OPERATIONS[name](*args)
            elif name.startswith("memref."):
                seen.append((name, *args[name == "memref.store" :]))
            elif name == "scf.if":
                for inner in operation.regions[0 if args[0] else 1].blocks:
                    run(inner, values)
            elif name in ("scf.for", "scf.parallel"):
                (body,) = operation.regions[0].blocks
                rank = len(args) // 3 if name == "scf.parallel" else 1
                ranges = [range(*args[index : 3 * rank : rank]) for index in range(rank)]
                seen.append([len(steps) for steps in ranges])
                for end in (0, -1) if all(ranges) else ():
                    run(body, values | dict(zip(body.arguments, [r[end] for r in ranges], strict=False)))

    with ir.Context():
        module = ir.Module.parse(text)
        PassManager.parse("builtin.module(lower-affine)").run(module.operation)
        (body,) = module.body.operations[0].regions[0].blocks
        run(
            body,
            {
                a: sizes[i % 2] if isinstance(a.type, ir.IndexType) else i
                for i, a in enumerate(body.arguments)
            },
        )
    return seen


def opt(text):
    result = optimise(text=text, check=True)
    assert not result.checked["unknown"]
    for sizes in [(0, 0), (1, 2), (5, 16), (64, 33), (129, 71), (-3, 7)]:
        assert accesses(result.text, sizes) == accesses(text, sizes)
    return result.text


def function(body):
    return f"func.func @f(%A: memref<?xf32>, %n: index, %m: index, %x: f32) {{\n{body}\nreturn\n}}"


def store(index):
    return f"affine.store %x, %A[{index}] : memref<?xf32>"


@pytest.mark.parametrize("path", NESTS, ids=lambda path: path.stem)
def test_a_loop_nest_does_the_same_with_no_more_operators_than_mlir_leaves(path: Path):
    text = path.read_text()
    assert mlir_operators(opt(text)) <= mlir_operators(with_mlirs_own_passes(text))


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"affine.for %i = 0 to 8 {{ {store('%i mod 8 + %i floordiv 8')} }}", "%arg0[%arg4]"),
        (f"affine.for %i = 0 to %n step 4 {{ {store('(%i + 1) mod 4')} }}", "%arg0[1]"),
        (store("(symbol(%n) * 2 + symbol(%m) * 2) ceildiv 2"), "symbol(%arg1) + symbol(%arg2)"),
        (
            f"affine.for %i = 0 to 8 {{ {store('symbol(%n) ceildiv 3 + %i floordiv 8')} }}",
            "symbol(%arg1) ceildiv 3]",
        ),
        (
            "affine.for %i = 0 to 16 { affine.if affine_set<(d0) : (7 - d0 >= 0)>(%i) "
            f"{{ {store('%i floordiv 8')} }} else {{ {store('%i floordiv 8')} }} }}",
            "%arg0[1]",
        ),
    ],
)
def test_maps_are_simplified_under_facts(body, expected):
    assert expected in opt(function(body))


def test_a_form_that_is_not_affine_is_not_written():
    body = (
        f"affine.for %i = 0 to 9 {{ affine.for %j = 0 to 9 {{ {store('(%i + 8) floordiv 9 + %j mod 4')} }} }}"
    )
    assert "mod 4" in opt(function(body))


def test_a_decided_if_passes_its_results_on():
    text = optimise(
        text=function(
            "%r = affine.for %i = 0 to min affine_map<() -> (4, 9)>() iter_args(%a = %x) -> f32 {"
            " %v = affine.if affine_set<(d0) : (d0 - 5 >= 0)>(%i) -> f32 { affine.yield %x : f32 }"
            ' else { %w = "my.op"(%a) : (f32) -> f32\n affine.yield %w : f32 }\n affine.yield %v : f32 }\n'
            '"my.use"(%r) : (f32) -> ()'
        )
    ).text
    assert "affine.if" not in text and "0 to 4 iter_args" in text and '"my.op"' in text


def test_a_shared_apply_is_not_copied_into_its_users():
    apply = "%j = affine.apply affine_map<(d0) -> (d0 floordiv 3 + d0 mod 5)>(%i)"
    text = function(f"affine.for %i = 0 to %n {{ {apply}\n{store('%j')}\n{store('%j + 1')} }}")
    assert mlir_operators(opt(text)) == mlir_operators(text)


def test_an_error_has_its_line():
    with pytest.raises(SourceError, match=":2: "):
        optimise(text=function("%y = affine.apply affine_map<(d0) -> (d0 * d0)>(%n)"))


def test_regions_have_an_interval_for_each_dimension():
    assert [str(region) for region in regions(LOOP_NESTS / "fused_reshapes.mlir")][
        -1
    ] == "write arg1 [0, 7] x [0, 59]"


def test_cases_are_in_the_floor_dialect():
    assert {case["dialect"] for case in harvest(NESTS[0])} == {"floor"}
