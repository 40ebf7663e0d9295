"""The commands on whole programs: opt, harvest and regions."""

import io
import json
import sys

import pytest

from eqsat.cli import main

PROGRAM = "f[min(n, n + 1)] = 0\nfor (x, 0, n) {\n f[max(x, 0)] = g[x + 1]\n}\n"
OPTIMISED = "f[n] = 0\nfor (x, 0, n) {\n f[x] = g[x + 1]\n}\n"


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "p.stmt"
    path.write_bytes(b"\xef\xbb\xbf" + PROGRAM.replace("\n", "\r\n").encode())
    return path


def test_opt_writes_the_file_and_lists_inner_wins_first(source, capsys):
    assert main(["opt", str(source), "-o", str(source), "--halide-version", "21", "--check"]) == 0
    out, err = capsys.readouterr()
    assert source.read_text() == OPTIMISED and not err
    assert [line.split() for line in out.splitlines()[:3]] == [
        ["min", "max", "/", "%", "select", "if", "all"],
        ["before", "1", "1", "0", "0", "0", "0", "4"],
        ["after", "0", "0", "0", "0", "0", "0", "1"],
    ]
    assert "Z3 confirmed 2 of 2" in out and out.index("line 3") < out.index("line 1")


def test_opt_filters_standard_input_and_says_once_that_it_has_no_version(monkeypatch, capsys):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PROGRAM.encode())))
    assert main(["opt", "-"]) == 0
    out, err = capsys.readouterr()
    assert out == OPTIMISED and err.count("--halide-version") == 1


@pytest.mark.parametrize(
    ("text", "message"), [(PROGRAM + "f[0] = ?\n", "p.stmt:5: expected an expression"), ("\n", "no program")]
)
def test_a_failure_leaves_the_output_as_it_was(source, tmp_path, capsys, text, message):
    source.write_text(text)
    output = tmp_path / "out.stmt"
    output.write_text("earlier")
    assert main(["opt", str(source), "-o", str(output)]) == 2
    assert message in capsys.readouterr().err
    assert output.read_text() == "earlier" and len(list(tmp_path.iterdir())) == 2


def test_mlir_without_its_bindings_says_how_to_install_them(tmp_path, monkeypatch, capsys):
    for name in [name for name in sys.modules if name.startswith("eqsat.programs.mlir.")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "iree.compiler", None)
    (tmp_path / "p.mlir").write_text("module {}")
    assert main(["opt", str(tmp_path / "p.mlir")]) == 2
    assert "pip install 'eqsat[mlir]'" in capsys.readouterr().err


def test_harvest_gives_distinct_ids_and_spares_its_input(source, capsys):
    assert main(["harvest", str(source), str(source), "--halide-version", "21"]) == 0
    cases = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert len({case["id"] for case in cases}) == 4
    assert cases[1]["expr"] == "max(x, 0)" and "0 <= x" in cases[1]["facts"]
    assert main(["harvest", str(source), "-o", str(source)]) == 2


def test_regions_prints_a_line_for_each_buffer(source, capsys):
    assert main(["regions", str(source), "--halide-version", "21"]) == 0
    assert "read g [1, n]\n" in capsys.readouterr().out
