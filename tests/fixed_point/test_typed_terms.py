import pickle
import subprocess
import sys

import pytest

from eqsat import EqsatError
from eqsat.terms.evaluate import evaluate
from eqsat.terms.parser import parse
from eqsat.terms.printer import show
from eqsat.terms.types import type_named

TYPES = {
    name: type_named(type_)
    for name, type_ in {"a": "u8", "b": "uint8", "s": "i8", "p": "i16", "w": "u32", "z": "u64"}.items()
}
POINT = {"a": 200, "b": 100, "s": -128, "p": -300, "w": 2**32 - 1, "z": 5, "x": 1000}


def read(text, dialect="floor"):
    return parse(text, dialect, TYPES)


@pytest.mark.parametrize(
    ("text", "type_", "value"),
    [
        ("a + b", "u8", 44),
        ("b - a", "u8", 156),
        ("-s", "i8", -128),
        ("s / -1", "i8", -128),
        ("uint16(a) + u16(b)", "u16", 300),
        ("(uint16)a + (uint16)3", "u16", 203),
        ("i32(w)", "i32", -1),
        ("u8(x)", "u8", 232),
        ("int(a) * x", "int", 200_000),
        ("reinterpret(i8, a)", "i8", -56),
        ("u8_sat(p)", "u8", 0),
        ("saturating_cast(i8, p)", "i8", -128),
        ("a << 1", "u8", 144),
        ("a << -3", "u8", 25),
        ("s >> 7", "i8", -1),
        ("b >> i8(-1)", "u8", 200),
        ("a << 8", "u8", None),
        ("a >> s", "u8", None),
        ("a & b | 1 ^ ~b", "u8", 218),
        ("a >> 1 + 2", "u8", 25),
        ("abs(s)", "u8", 128),
        ("absd(s, 127)", "u8", 255),
        ("widening_sub(b, a)", "i16", -100),
        ("widening_mul(a, s)", "i16", -25_600),
        ("sorted_avg(b, a)", "u8", 150),
        ("sorted_avg(a, b)", "u8", None),
        ("select(a < b, 1, 2) + a", "u8", 202),
        ("u8(b < a)", "u8", 1),
        ("u16(7)", "u16", 7),
        ("x >> 3", "int", 125),
    ],
)
def test_meaning_and_round_trip(text, type_, value):
    term = read(text)
    assert (term.type.name, evaluate(term, POINT)) == (type_, value)
    assert read(show(term)) is term
    assert pickle.loads(pickle.dumps(term)) is term


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a + p", "must be u8, not i16"),
        ("min(s, a)", "must be i8, not u8"),
        ("select(a < b, a, w)", "must be u8, not u32"),
        ("a == s", "must be u8, not i8"),
        ("saturating_add(a, s)", "must be u8, not i8"),
        ("a + x", "must be u8, not int; declare a type for x"),
        ("x & 1", "declare a type for x"),
        ("a + 256", "256 does not fit u8"),
        ("reinterpret(u16, a)", "cannot turn u8 into u16"),
        ("widening_add(z, z)", "128 bits"),
        ("a * 0.5", "floating-point"),
        ("f32(a)", "floating-point"),
        ("cast(float32, a)", "floating-point"),
        ("a < b & b < a", "bitwise"),
        ("ceildiv(a, 4)", "unbounded"),
    ],
)
def test_errors_name_the_cause(text, message):
    with pytest.raises(EqsatError, match=message):
        read(text)


def test_untyped_work_loads_nothing_typed():
    script = (
        "import sys, eqsat; eqsat.simplify('min(x, x + 1)');"
        "print([m for m in sys.modules if m.endswith(('.widths', '.typed', '.fixed.run'))])"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
