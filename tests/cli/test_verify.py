import pytest

from eqsat.cli import main

GOOD = "dialect floor\nundo: x * c0 / c0 => x\n"


@pytest.fixture
def verify(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(content, *options):
        (tmp_path / "my.txt").write_bytes(content if isinstance(content, bytes) else content.encode())
        return main(["verify", "my.txt", *options]), *capsys.readouterr()

    return run


@pytest.mark.parametrize(
    "content", [GOOD, "\ufeff" + GOOD.replace("\n", "\r\n"), GOOD.encode() + b"# caf\xe9"]
)
def test_proved(verify, content):
    assert verify(content) == (0, "my.txt:2: proved undo\n1 proved, 0 refuted, 0 unknown\n", "")


def test_refuted_and_repaired(verify):
    status, out, _ = verify(GOOD, "--dialect", "halide")
    assert status == 1
    assert "my.txt:2: refuted undo" in out
    assert "c0 = 0 the left side is 0" in out
    assert "further guard: c0 != 0" in out
    assert "further guard" not in verify(GOOD, "--dialect", "halide", "--no-repair")[1]


def test_flags_a_guard_that_never_holds(verify):
    assert "can never hold" in verify("r: x => 0 if x < x", "--quiet")[1]


def test_halide_list(verify):
    status, out, _ = verify("rewrite(x + 0, x) ||\nrewrite(ramp(x, 0, c0), broadcast(x, c0))")
    assert status == 1
    assert out.endswith("it is for vectors\n1 proved, 0 refuted, 0 unknown, 1 unsupported\n")


def test_smt2_files(verify, tmp_path):
    verify("rewrite(x + 0, x) || rewrite(x * 1, x)", "--smt2", "out/deep")
    assert sorted(path.name for path in (tmp_path / "out/deep").iterdir()) == [
        "my.txt-1-2.smt2",
        "my.txt-1.smt2",
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "no rules in my.txt"), ("r: x +", "my.txt:1"), (GOOD.encode("utf-16"), "not UTF-8")],
)
def test_bad_input(verify, content, message):
    status, out, err = verify(content)
    assert (status, out) == (2, "")
    assert message in err
