import json
import subprocess
import sys

import pytest

from eqsat.cli import main

EQSAT = [sys.executable, "-m", "eqsat"]
GOOD = '{"id": "a", "expr": "max(x, y)", "facts": ["y <= x"]}'


def run(capsys, *args):
    status = main(args)
    return (status, *capsys.readouterr())


def test_an_expression_or_a_fact_may_start_with_a_minus(capsys):
    assert run(capsys, "simplify", "-x + max(x, y)", "--fact", "-x <= -y") == (0, "0\n", "")


def test_a_contingent_goal_comes_with_both_witnesses(capsys):
    status, out, _ = run(capsys, "prove", "x == 5")
    assert (status, out.splitlines()[:2]) == (0, ["contingent", "  true at x = 5"])
    assert out.splitlines()[2].startswith("  false at x = ")


def test_check_says_what_z3_found(capsys):
    assert run(capsys, "simplify", "x % 8 % 4", "--check") == (0, "x % 4\n", "eqsat: Z3 confirms this\n")


def test_a_syntax_error_shows_its_place(capsys):
    status, out, err = run(capsys, "simplify", "x", "--fact", "x < * 2")
    assert (status, out, err.splitlines()[1:]) == (2, "", ["  x < * 2", "      ^"])
    assert err.startswith("eqsat: fact 1: ")


def test_a_bad_line_spoils_only_its_own_answer(capsys, tmp_path):
    path = tmp_path / "cases.jsonl"
    lines = [
        GOOD.encode(),
        b"",
        b"{oops",
        b'{"id": 2, "expr": "x +"}',
        b'{"expr": "\xff"}',
        b"[1]",
        GOOD.encode(),
    ]
    path.write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
    status, out, err = run(capsys, "simplify", "--cases", str(path))
    answers = [json.loads(line) for line in out.splitlines()]
    assert status == 2
    assert answers[0] == answers[-1] == {"id": "a", "result": "x"}
    assert [(a["id"], a["line"], "error" in a) for a in answers[1:-1]] == [
        (None, 3, True),
        (2, 4, True),
        (None, 5, True),
        (None, 6, True),
    ]
    assert f"{path}:4: expected an operand" in err


def test_a_missing_file_is_named(capsys):
    assert run(capsys, "prove", "--cases", "absent.jsonl") == (
        2,
        "",
        "eqsat: absent.jsonl: No such file or directory\n",
    )


def test_workers_keep_the_order_of_standard_input():
    text = "".join(json.dumps({"id": i, "expr": f"x + {i} > x"}) + "\n" for i in range(1200))
    done = subprocess.run(
        [*EQSAT, "prove", "--cases", "-", "--jobs", "2"], input=text, text=True, capture_output=True
    )
    expected = [{"id": i, "verdict": "true" if i else "false"} for i in range(1200)]
    assert (done.returncode, [json.loads(line) for line in done.stdout.splitlines()]) == (0, expected)


def test_a_closed_pipe_ends_quietly(tmp_path):
    path = tmp_path / "cases.jsonl"
    path.write_text('{"id": 1, "expr": "x + 0"}\n' * 20_000)
    with subprocess.Popen([*EQSAT, "simplify", "--cases", path], stdout=-1, stderr=-1) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"Error" not in process.stderr.read()
    assert process.returncode == 141


@pytest.mark.parametrize(
    ("args", "absent"),
    [
        (["--help"], {"egglog", "numpy", "z3"}),
        (["simplify", "min(x, x + 1)"], {"z3", "pandas", "matplotlib"}),
    ],
)
def test_a_command_imports_only_what_it_needs(args, absent):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *EQSAT[1:], *args], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "eqsat.cli" in imported and not imported & absent
