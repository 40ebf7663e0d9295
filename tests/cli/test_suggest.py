import json

import pytest

from eqsat.cli import main


@pytest.mark.parametrize("syntax", ["eqsat", "halide"])
def test_verify_accepts_what_suggest_prints(syntax, tmp_path, capsys):
    cases = [
        {"dialect": "halide", "expr": "min(n / 8 * 8 + 7, n) * s"},
        {"dialect": "floor", "expr": "max(a, b) * 2", "facts": ["a < b"]},
        {"expr": "a + b"},
    ]
    (tmp_path / "cases").write_text("\n".join(map(json.dumps, cases)))
    assert main(["suggest", str(tmp_path / "cases"), "--syntax", syntax]) == 0
    (tmp_path / "out").write_text(capsys.readouterr().out)
    assert main(["verify", str(tmp_path / "out")]) == 0
    assert capsys.readouterr().out.endswith("2 proved, 0 refuted, 0 unknown\n")


def test_gaps_and_bad_lines(tmp_path, capsys):
    lines = [
        '{"expr": "x +"}',
        '{"expr": "max(x * x, x) + 1", "best": "x * x + 1"}',
        '{"expr": "x + 0", "best": "x"}',
    ]
    (tmp_path / "cases").write_text("\n".join(lines))
    assert main(["suggest", str(tmp_path / "cases"), "--gaps", "--without", "minmax"]) == 2
    out, err = capsys.readouterr()
    assert out.endswith("suggested-1: max(x * x, x) => x * x\n")
    assert "cases:1: expected an operand" in err
