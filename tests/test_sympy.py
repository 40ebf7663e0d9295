import random
import subprocess
import sys
from types import SimpleNamespace

import pytest

from eqsat import EqsatError, Scope

sympy = pytest.importorskip("sympy")

from eqsat.sympy import Reader, Writer, simplify, simplify_many  # noqa: E402

i, j, x, y = sympy.symbols("i j x y", integer=True)
n, s = sympy.symbols("n s", integer=True, positive=True)


def function(name, meaning):
    def on_numbers(cls, *args):
        return meaning(*args) if all(arg.is_Integer for arg in args) else None

    return type(
        name, (sympy.Function,), {"eval": classmethod(on_numbers), "is_integer": True, "__module__": __name__}
    )


# Inductor's functions, for where PyTorch is not installed.
FloorDiv = function("FloorDiv", lambda a, b: a // b)
ModularIndexing = function("ModularIndexing", lambda a, b, c: a // b % c)
PythonMod = function("PythonMod", lambda a, b: a % b)


@pytest.fixture(params=["own", "torch"])
def f(request):
    if request.param == "torch":
        return pytest.importorskip("torch.utils._sympy.functions")
    return SimpleNamespace(
        FloorDiv=FloorDiv, ModularIndexing=ModularIndexing, PythonMod=PythonMod, Min=sympy.Min, Max=sympy.Max
    )


def test_digits_recombine(f):
    assert simplify(f.ModularIndexing(x, 1, 8) + 8 * f.FloorDiv(x, 8)) == x
    assert simplify(f.FloorDiv(i * s + j, s), ranges={i: n, j: s}) == i
    assert simplify(f.ModularIndexing(i * s + j, 1, s), ranges={j: s}) == j


def test_the_result_uses_the_functions_of_the_input(f):
    digits = f.ModularIndexing(i, 2, 4) + 4 * f.ModularIndexing(i, 8, 3)
    assert simplify(f.ModularIndexing(i, 4, 8), ranges={i: 32}) == f.FloorDiv(i, 4)
    assert simplify(digits, ranges={i: n}) == f.ModularIndexing(i, 2, 12)
    assert simplify(f.Min(x, y, j, 9), ranges={j: 4}) == f.Min(x, y, j)


def test_a_new_remainder_of_what_may_be_negative_rounds_as_python_does(f):
    assert simplify(x - 8 * f.FloorDiv(x, 8)) == f.PythonMod(x, 8)
    assert simplify(n - 8 * f.FloorDiv(n, 8)) == f.ModularIndexing(n, 1, 8)


def test_plain_sympy():
    assert simplify(sympy.floor((8 * i + j) / 16), ranges={j: range(8)}) == sympy.floor(i / 2)
    assert simplify(x - 4 * sympy.floor(x / 4)) == sympy.Mod(x, 4)
    assert simplify(sympy.Piecewise((x, j < 8), (y, True)), facts=[j < n, sympy.Le(n, 8)]) == x
    assert simplify(sympy.And(j < 8, x < y), facts=j < 3) == (x < y)
    assert simplify(5) == 5


def test_assumptions_are_facts_and_tell_symbols_apart():
    even, namesake = sympy.Symbol("e", even=True), sympy.Symbol("n", integer=True)
    assert simplify(2 * FloorDiv(even, 2)) == even
    assert simplify(FloorDiv(n, n + 1)) == 0
    kept = FloorDiv(namesake, n + 1)
    assert simplify(kept) is kept


def test_unknown_terms_pass_through_untouched():
    inner = FloorDiv(8 * i + j, 8)
    load = sympy.Function("load", integer=True)(inner)
    assert simplify(FloorDiv(8 * load + j, 8), ranges={j: 8}) == load
    assert simplify(sympy.sin(inner) + 0.5 * inner + inner, ranges={j: 8}) == sympy.sin(inner) + 1.5 * i


def test_a_symbol_that_may_not_be_an_integer_is_not_taken_for_one():
    real = sympy.Symbol("r", real=True)
    between = sympy.And(real > 0, real < 1)
    assert simplify(between) is between
    assert simplify(between, ranges={real: n}) is sympy.false


@pytest.mark.parametrize("options", [{"facts": [x + 1]}, {"facts": "x < 1"}, {"ranges": {x: (0, 4)}}])
def test_bad_input_is_refused(options):
    with pytest.raises(EqsatError):
        simplify(x, **options)


def test_pytorch_is_never_imported():
    code = (
        "import sys, sympy, eqsat.sympy as e; e.simplify(sympy.Integer(1)); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_random_expressions_keep_their_values(f):
    draw = random.Random(7).choice

    def expression(depth):
        if not depth:
            return draw([i, j, x, s])
        a, b, k = expression(depth - 1), expression(draw([0, depth - 1])), draw([2, 4, 8, s])
        builds = [
            lambda: a * k - b,
            lambda: f.FloorDiv(a * k + b, k),
            lambda: f.PythonMod(a + 3, k) + k * f.FloorDiv(b, k),
            lambda: f.ModularIndexing(i * k + j, draw([1, 2]), k) + b,
            lambda: f.Min(a, b + 1),
        ]
        return draw(builds)()

    inputs = [expression(2) for _ in range(30)]
    results = simplify_many(inputs, ranges={i: 6, j: 2})
    assert sum(old != new for old, new in zip(inputs, results, strict=True)) >= 10
    for old, new in zip(inputs, results, strict=True):
        for _ in range(5):
            point = {i: draw(range(6)), j: draw(range(2)), x: draw(range(-9, 9)), s: draw(range(1, 5))}
            point = {symbol: sympy.Integer(value) for symbol, value in point.items()}
            assert old.xreplace(point) == new.xreplace(point)


def points_of(index, draw):
    """Up to five points at which a captured index's guards hold and its loops run."""
    symbols = sympy.Tuple(index.expr, *index.ranges.values(), *index.facts).free_symbols - set(index.ranges)
    points = []
    for _ in range(3_000):
        point = {
            symbol: sympy.Integer(draw([2, 3, 4, 5, 6, 8, 12, 16, 24, 96]))
            for symbol in sympy.ordered(symbols)
        }
        if all(fact.xreplace(point) for fact in index.facts):
            extents = {variable: extent.xreplace(point) for variable, extent in index.ranges.items()}
            if all(extent > 0 for extent in extents.values()):
                points.append(
                    point | {v: sympy.Integer(draw(range(extent))) for v, extent in extents.items()}
                )
        if len(points) == 5:
            break
    return points


def round_trips(index):
    """The index as it is written back with no change, and simplified."""
    reader = Reader(index.ranges)
    term = reader.read(index.expr)
    return [*Writer(reader, Scope()).write(term), simplify(index.expr, index.facts, index.ranges)]


@pytest.mark.parametrize("model", ["flatten_transposed", "tile_and_fold"])
def test_indices_from_a_real_compile_keep_their_values(model):
    pytest.importorskip("torch")
    from experiments.harvest.inductor_capture import capture

    indices = capture(model)
    assert indices
    for index in indices:
        points = points_of(index, random.Random(1).choice)
        assert points
        for result in round_trips(index):
            assert [result.xreplace(p) for p in points] == [index.expr.xreplace(p) for p in points]
