import pytest

from eqsat.errors import EqsatError
from eqsat.programs import optimise

A, B = "(uint8x8)a[ramp(x, 1, 8)]", "(uint8x8)b[ramp(x, 1, 8)]"


def stored(text, target):
    result = optimise(text=text, target=target, check=True)
    assert result.checked["confirmed"] == result.changes["vector expressions rewritten"]
    return result.text.partition("f[ramp(0, 1, 8)] =")[2].strip()


def test_arithmetic_is_lifted_through_a_let():
    text = "let t = uint16x8((uint8x8)p) + uint16x8((uint8x8)q)\n"
    text += "f[ramp(0, 1, 8)] = uint8x8(min(t, x8((uint16)255)))"
    assert stored(text, "arm") == "(uint8x8)saturating_add((uint8x8)p, (uint8x8)q)"
    assert "saturating_add" not in stored(text, None)


def test_what_the_target_lacks_is_lowered_and_each_load_stays_one_load():
    text = f"f[ramp(0, 1, 8)] = (uint8x8)absd({A}, {B})"
    assert stored(text, "arm") == f"(uint8x8)absd({A}, {B})"
    lowered = stored(text, "x86")
    assert "absd" not in lowered and lowered.count(A) == lowered.count(B) == 1


@pytest.mark.parametrize(
    "value",
    [
        f"{A}*x8((uint8)0)",
        "(ramp(x, 1, 8) + x8(y))*x8(2)",
        "(float32x8)p*x8(2.000000f)",
        "(uint8x8)absd((uint8x8)p)",
    ],
)
def test_what_keeps_its_form(value):
    assert stored(f"f[ramp(0, 1, 8)] = {value}", "x86") == value


def test_an_unknown_target_is_refused():
    with pytest.raises(EqsatError, match="unknown target"):
        optimise(text="f[0] = 0", target="mips")
