import csv
from dataclasses import replace
from random import Random

from eqsat.language.reader import parse_rules
from eqsat.smt.result import Check
from eqsat.terms.evaluate import evaluate
from eqsat.terms.parser import parse
from verify import audit_halide, faults, fuzz, mutate
from verify.generate import Case, random_case


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_unsound_mutants_are_refuted(tmp_path):
    assert mutate.main(["--every", "25", "-o", str(tmp_path)]) == 0
    total = table(tmp_path / "mutants.csv")[-1]
    assert int(total["refuted"]) > int(total["mutants"]) / 2


def test_the_mutation_run_catches_a_verifier_that_lies(monkeypatch):
    monkeypatch.setattr(mutate, "prove_rule", lambda rule: Check("proved"))
    (rule,) = parse_rules("r: min(x, y) => x if x <= y")
    assert "verifier_wrong" in [mutate.outcome(mutant) for _, mutant in mutate.mutants(rule)]


def test_most_generated_facts_can_hold():
    random = Random(0)
    cases = [random_case(random, "simplify") for _ in range(100)]
    assert sum(all(evaluate(fact, case.points[0]) for fact in case.facts) for case in cases) > 85


def test_a_short_fuzz_finds_nothing(tmp_path):
    assert fuzz.main(["--queries", "400", "--z3-every", "4", "-o", str(tmp_path)]) == 0
    assert sum(int(row["useful"]) for row in table(tmp_path / "fuzz.csv")) > 40


def test_the_fuzzer_sees_each_kind_of_wrong_answer():
    case = Case("simplify", parse("x / 1000"), (parse("0 <= x"),), "floor", ({"x": 1},))
    goal = replace(case, job="prove", term=parse("x < 5"))
    assert faults.fault(case, {"result": "x / 1000"}) is None
    assert faults.fault(case, {"result": "0"}) == "is wrong"
    assert faults.fault(case, {"bounds": (0, 7)}) == "is wrong"
    assert faults.fault(case, {"result": "x", "contradictory": True}) == "calls facts that hold contradictory"
    assert faults.fault(goal, {"verdict": "true"}) == "is wrong"
    assert (
        faults.fault(goal, {"verdict": "contingent", "witnesses": {"true": {"x": -1}}})
        == "gives a false witness"
    )


def test_a_fault_is_shrunk(monkeypatch):
    def drops_remainders(cases, options):
        return [{"result": case.fields()["expr"].replace("%", "*")} for case in cases]

    monkeypatch.setattr(faults, "answers", drops_remainders)
    case = Case(
        "simplify", parse("min(x + 3, (y + x) % 16) * 2"), (parse("x < y"),), "floor", ({"x": 0, "y": 1},)
    )
    small = faults.shrunk(case, {}, "is wrong")
    assert (small.fields()["expr"], small.facts) == ("y % 1", ())


def test_the_halide_table(tmp_path):
    (tmp_path / "Simplify_Div.cpp").write_text("rewrite((x + 2) / 2, x / 2 + 1) || rewrite(ramp(x, 0, 4), x)")
    audit_halide.main([str(tmp_path), "--version", "test", "-o", str(tmp_path)])
    rows = table(tmp_path / "halide_audit.csv")
    assert [(row["vector"], row["read"], row["refuted"]) for row in rows] == [("1", "1", n) for n in "001"]
