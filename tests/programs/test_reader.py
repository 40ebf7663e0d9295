import random
import re

import pytest

from eqsat.errors import EqsatError, SourceError
from eqsat.programs import harvest, optimise
from eqsat.programs.program import open_program
from eqsat.programs.stmt.printer import show_stmt
from eqsat.programs.stmt.reader import read_stmt


@pytest.mark.parametrize("name", ["every_construct", "parallel_blur"])
def test_reading_and_printing_gives_the_same_text(files, name):
    text = (files / f"{name}.stmt").read_text()
    assert show_stmt(read_stmt(text)) == text


def test_the_syntax_of_halides_main_branch_is_kept():
    text = "let t = (a | b) ^ ~(c)\nstreaming f[t] = select(true, 3_u8, streaming (uint8)g[t]) & 1_u8\n"
    assert show_stmt(read_stmt(text)) == text
    assert "f[0] = 5_i64" in optimise(text="f[0] = min(5_i64, 7_i64)").text


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace("\n", " \t\n\n"),
        lambda text: re.sub(r"(?m)^ +", "\t", text).replace(", ", " ,").replace(" ,target", ", target"),
        str.rstrip,
    ],
)
def test_line_ends_and_spacing_do_not_matter(files, change):
    text = (files / "parallel_blur.stmt").read_text()
    assert open_program(change(text)).text() == text


def test_the_bytes_of_a_kernel_are_kept():
    text = "buffer kernels = {\n\udcff\r\n}\n\0{\r\n}\n\ninternal func f () {\n}\n\n\n"
    assert open_program(text).text() == text


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("x + 1", "int32"),
        ("(int64)q*int64(x)", "int64"),
        ("ramp(x, 1, 4) < x4(y)", "uint1x4"),
        ("min((uint8)a[x], (uint8)3)", "uint8"),
        ("a[x]", "unknown0"),
        ("b[x]", "uint16"),
        ("c[ramp(x, 1, 4)]", "float32x4"),
        ("a[ramp(x, 1, 2)] + x2(1.000000f)", "float32x2"),
        ("let u = a[x] in (u*2)", "int32"),
        ("extract_element(ramp(x, 1, 4), 2)", "int32"),
        ("concat_vectors(x2(x), x4(x))", "int32x6"),
        ("((uint8)a[x] + 1) + 1", "mixed0"),
    ],
)
def test_a_let_gets_the_type_of_its_value(value, expected):
    value += "\nallocate b[uint16 * 4]\nassert(c.type == (uint32)73730, 0)"
    assert str(read_stmt(f"let t = {value}").functions[0].body[0].symbol.type) == expected


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("let a = 1\nlet b = a +\n", 2, "expected an expression"),
        ("for (x, 0, 4) {\n f[x] = 1\n", 1, "never closed"),
        ("f[0] = 1\n}\n", 2, "expected an expression"),
        ("\n\nf[0] = min(1, 2, 3)", 3, "min takes 2"),
        ("f[0] = 2147483648", 1, "does not fit int32"),
        ("f[0] = (uint8)256", 1, "does not fit uint8"),
        ('f("open)', 1, "expected an expression"),
        ("while (x) {\n}", 1, "expected the end of the line"),
        ("realize f([0, 4]) {\n}", 1, "compile_to_lowered_stmt"),
        ("f(x) = 1", 1, "compile_to_lowered_stmt"),
        ("f[0] = branch(x < 1, 1, x < 2, 2)", 1, "pairs"),
        ("f[ramp(0, 1, 4)] = branch(ramp(0, 1, 4) < x4(n), x4(1), x4(2))", 1, "vary by lane"),
        ("vectorized (x, 0, 4) {\n let t = x + 1\n f[x] = branch(t < n, 1, 2)\n}", 3, "vary by lane"),
    ],
)
def test_what_cannot_be_read_is_an_error_with_its_line(text, line, message):
    with pytest.raises(SourceError, match=rf"^p\.stmt:{line}: .*{message}"):
        read_stmt(text, "p.stmt")


def mutations(text, rng, count):
    tokens = re.findall(r"[\w.$]+|\s+|.", text)
    for _ in range(count):
        changed = list(tokens)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(changed))
            changed[at : at + rng.choice([0, 1, 1, 1, 2, 9])] = rng.choices(
                tokens, k=rng.choice([0, 1, 1, 2])
            )
        yield "".join(changed)


def test_damaged_files_are_read_or_refused_and_never_crash(files):
    rng, read = random.Random(4), 0
    for text in mutations((files / "every_construct.stmt").read_text(), rng, 600):
        try:
            printed = open_program(text, "p.stmt").text()
        except EqsatError:
            continue
        read += 1
        assert show_stmt(read_stmt(printed)) == printed
        harvest(text=text, format="stmt")
    assert 20 < read < 500


def test_deep_nesting_is_read():
    lets = "".join(f"let t{i + 1} = (t{i} + 1) in (" for i in range(2000))
    text = f"let r = {lets}t2000 + 1{')' * 2000}\n"
    assert show_stmt(read_stmt(text)) == text
