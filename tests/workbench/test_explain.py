from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest

import eqsat
from eqsat.api.batch import UnsoundAnswer
from eqsat.api.cases import read_cases
from eqsat.cli import main
from eqsat.terms.evaluate import evaluate
from eqsat.terms.printer import show
from eqsat.workbench import explain
from eqsat.workbench.explain_graph import MOST_CLASSES
from eqsat.workbench.fewest import fewest

ROOT = Path(__file__).parents[2]
SVG = "{http://www.w3.org/2000/svg}"


def cases(name):
    listed = read_cases(ROOT / "tests" / "cases" / f"{name}.jsonl")
    return pytest.mark.parametrize("case", listed, ids=[case["id"] for case in listed])


def explained(case, **options):
    return eqsat.explain(
        case["expr"], case.get("facts", ()), case["dialect"], bools=case.get("bools", ()), **options
    )


@cases("core")
def test_z3_confirms_every_step_from_input_to_result(case):
    explanation = explained(case, check=True)
    steps, result = explanation.steps, explanation.result
    assert result.term is eqsat.simplify_many([case])[0].term
    assert all(step.checked == "confirmed" for step in steps)
    ends = [result.query.term, *[end for step in steps for end in (step.before, step.after)], result.term]
    assert ends[::2] == ends[1::2]


@cases("traps")
def test_a_false_fold_gets_a_counterexample(case):
    explanation = explained(case, expect=case["wrong"])
    query, expectation = explanation.result.query, explanation.expectation
    assert expectation.verdict == "false"
    point = expectation.check.counterexample.point
    assert all(evaluate(fact, point) for fact in query.facts)
    assert evaluate(query.term, point) not in (None, evaluate(expectation.term, point))


def test_each_step_names_its_rule_and_only_the_facts_that_it_needs():
    explanation = eqsat.explain("min(a, 9) * max(b, 0)", ["a < 5", "c < a", "0 < b", "b < 7"])
    assert [show(fact) for fact in explanation.facts] == ["a < 5", "0 < b"]
    rewrites = [step for step in explanation.steps if step.rewrite.rule]
    assert sorted([show(fact) for fact in step.facts] for step in rewrites) == [["0 < b"], ["a < 5"]]
    for step in rewrites:
        rule = step.rewrite.rule
        assert (ROOT / rule.file).read_text().splitlines()[rule.line - 1].startswith(step.name)
        assert f"{rule.name} ({rule.place})" in str(explanation)


def test_a_step_that_lacks_its_facts_is_refuted():
    explanation = eqsat.explain("min(a, 9)", ["a < 5"])
    with pytest.raises(UnsoundAnswer):
        explain._checked(replace(explanation.steps[-1], facts=()), explanation.result.query)


def test_contradictory_facts_are_cut_to_those_that_clash():
    explanation = eqsat.explain("x + 1", ["x < 0", "y < 3", "x > 3"])
    assert str(explanation).endswith("contradict each other:\n  x < 0\n  x > 3")


def test_a_missed_fold_names_the_guard_that_was_not_shown():
    explanation = eqsat.explain("min(x * x * x * x + 1, 2 * x * x)", expect="2 * x * x", without="nonlinear")
    assert explanation.expectation.verdict == "missed"
    first = explanation.expectation.guards[0]
    assert first.check.status == "proved"
    assert f"guard: {show(first.match.guard)}\n     The guard holds, but" in str(explanation)


def texts(svg, kind):
    groups = ElementTree.fromstring(svg).iter(f"{SVG}g")
    return sorted(group.find(f"{SVG}text").text for group in groups if group.get("class") == kind)


def test_the_graph_marks_the_result_and_keeps_names_as_text():
    x = eqsat.integer("</text>&")
    svg = eqsat.explain(eqsat.minimum(x, x + 1) < 5).svg()
    assert "</text>&" in texts(svg, "chosen node")
    assert len(texts(svg, "chosen node")) == 3
    assert "min" in texts(svg, "node")


def test_a_large_graph_is_cut_and_says_so():
    svg = eqsat.explain(" + ".join(f"x{k} * y{k}" for k in range(200)), effort=0).svg()
    assert svg.count("stroke-dasharray") == MOST_CLASSES
    assert "Only the top" in svg


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        (["--expect", "i"], 0, "costs no more"),
        (["--expect", "-j"], 1, "This fold is false: at "),
        (["--expect", "i +"], 2, "the expected result: expected an operand"),
        (["--expect", "i < j"], 2, "must be int"),
        (["--graph", "my.rules"], 2, "must end in .svg"),
    ],
)
def test_the_command(arguments, status, words, capsys):
    assert main(["explain", "(i * 8 + j) / 8", "--fact", "0 <= j < 8", *arguments]) == status
    assert words in "".join(capsys.readouterr())


def test_the_command_writes_the_graph(tmp_path):
    assert main(["explain", "min(x, x + 1)", "--graph", str(tmp_path / "out.svg")]) == 0
    assert texts((tmp_path / "out.svg").read_text(), "chosen node") == ["x"]


def test_fewest_keeps_a_sufficient_list_when_its_tests_run_out():
    suffice = {3, 70}.issubset
    assert fewest(range(100), suffice) == [3, 70]
    assert suffice(fewest(range(100), suffice, most_tests=4))
