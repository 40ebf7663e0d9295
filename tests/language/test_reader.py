import pytest

from eqsat.errors import EqsatError
from eqsat.language.library import library, topic, without
from eqsat.language.reader import parse_rules, read_rules
from eqsat.terms import ops
from eqsat.terms.types import BOOL

RULES = "dialect trunc\n#\nhalve: x * 2 / 2 => x # why\n\nstage polish\npick: select(p, x, y) => x if p\n"


def test_settings_apply_to_the_rules_below_them():
    halve, pick = parse_rules(RULES, "my.rules")
    assert (halve.lhs.op, halve.stage, halve.place) == (ops.TRUNC_DIV, "explore", "my.rules:3")
    assert (pick.stage, pick.guard.type) == ("polish", BOOL)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    path = tmp_path / "my.rules"
    path.write_bytes(b"\xef\xbb\xbf" + RULES.replace("\n", " \r\n").encode())
    assert read_rules(path) == parse_rules(RULES, str(path))


def test_every_bundled_rule_prints_as_it_reads():
    for rule in library():
        [again] = parse_rules(str(rule), dialect=rule.dialect)
        assert (again.lhs, again.rhs, again.guard, again.trigger) == (
            rule.lhs,
            rule.rhs,
            rule.guard,
            rule.trigger,
        )


def test_bundled_rules_have_distinct_names():
    names = [rule.name for rule in library()]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("x => x", "expected 'name:"),
        ("a: x + => x", "expected an operand"),
        ("a: x * 1 => y", "y is not on the left side"),
        ("a: x + 1 => x < 1", "must be int"),
        ("dialect c", "a dialect is one of"),
        ("ok: x => x", "has a rule of this name"),
    ],
)
def test_a_bad_rule_names_its_line(line, message):
    with pytest.raises(EqsatError, match=r"my\.rules:2: ") as caught:
        parse_rules(f"ok: x => x\n{line}", "my.rules")
    assert message in str(caught.value)


def test_rules_can_be_left_out_by_name_or_file():
    left = without(library(), ["polish", "min-picks"])
    assert {rule.name for rule in library()} - {rule.name for rule in left} == {
        "min-picks",
        *[rule.name for rule in library() if topic(rule) == "polish"],
    }
    with pytest.raises(EqsatError, match="no rule or rule file is named nothing"):
        without(library(), ["nothing"])
