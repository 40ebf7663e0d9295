"""Answers a fuzzed case, says what is wrong with the answer, and shrinks a case that has a fault.

The points come from the generator and from Z3, and the evaluator has the last word on each.
"""

from __future__ import annotations

import traceback
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import eqsat
from eqsat.smt.check import check_contradictory, check_equal
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate, evaluate_all
from eqsat.terms.parser import parse
from eqsat.terms.term import TRUE, Term, const, count_operators, make, substitute, variables, walk
from eqsat.terms.types import INT
from verify.generate import Case

Options = Mapping[str, Any]
Answer = dict[str, Any]

_SHRINKS = 400


def answers(cases: Sequence[Case], options: Options) -> list[Answer]:
    """The answers to one batch of one job, in which dialects and facts are mixed."""
    scope, fields, job = eqsat.Scope(**options), [case.fields() for case in cases], cases[0].job
    try:
        if job == "bounds":
            return [{"bounds": bounds} for bounds in scope.bounds_many(fields)]
        results = scope.prove_many(fields) if job == "prove" else scope.simplify_many(fields)
        return [result.answer() for result in results]
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        raised = {"raised": f"{type(error).__name__} in {frame.name}", "message": str(error)}
        if len(cases) == 1:
            return [raised]
        alone = [answers([case], options)[0] for case in cases]
        return alone if any("raised" in answer for answer in alone) else [raised, *alone[1:]]


def fault(case: Case, answer: Answer, ask_z3: bool = True) -> str | None:
    """What is wrong with an answer, if anything."""
    if "raised" in answer:
        return f"raises {answer['raised']}"
    for value, point in answer.get("witnesses", {}).items():
        named = variables(case.term, *case.facts)
        if all(v.value in point for v in named):
            is_possible = bool(_meeting(case, [point]))
        else:
            pinned = [make(ops.EQ, v, const(point[v.value], v.type)) for v in named if v.value in point]
            is_possible = check_contradictory([*case.facts, *pinned]).status != "proved"
        if not is_possible or evaluate(case.term, defaultdict(int, point)) != (value == "true"):
            return "gives a false witness"
    try:
        before, after = _claim(case, answer)
    except eqsat.EqsatError:
        return "prints what does not read back"
    is_absurd = answer.get("contradictory")
    if before is after and not is_absurd:
        return None
    points: list[Mapping[str, Any]] = [*case.points]
    if ask_z3:
        check = check_contradictory(case.facts) if is_absurd else check_equal(before, after, case.facts)
        points += [{**case.points[0], **check.counterexample.point}] if check.counterexample else []
    for values in _meeting(case, points, before, after):
        if is_absurd:
            return "calls facts that hold contradictory"
        if values[before] is not None and values[before] != values[after]:
            return "is wrong"
    return None


def _meeting(case: Case, points: Sequence[Mapping[str, Any]], *terms: Term) -> list[Mapping[Term, Any]]:
    """The values of the terms at each point where the facts hold."""
    order = walk(*case.facts, *terms)
    evaluated = [evaluate_all(order, defaultdict(int, point)) for point in points]
    return [values for values in evaluated if all(map(values.get, case.facts))]


def _claim(case: Case, answer: Answer) -> tuple[Term, Term]:
    """Two terms that the answer says are equal."""
    term = case.term
    if "result" in answer:
        types = {v.value: v.type for v in variables(term, *case.facts)}
        return term, parse(answer["result"], case.dialect, types, expect=term.type)
    if "bounds" in answer:
        clamped = term
        for op, bound in zip((ops.MAX, ops.MIN), answer["bounds"], strict=True):
            clamped = clamped if bound is None else make(op, clamped, const(bound))
        return term, clamped
    return term, {"true": TRUE, "false": const(False)}.get(answer["verdict"], term)


def did_something(case: Case, answer: Answer) -> bool:
    if "result" in answer:
        return count_operators(_claim(case, answer)[1]) < count_operators(case.term)
    return answer.get("verdict", answer.get("bounds")) not in ("unknown", (None, None))


def shrunk(case: Case, options: Options, kind: str) -> Case:
    """A smaller case with the same fault."""
    candidates = _smaller(case)
    for _ in range(_SHRINKS):
        if (candidate := next(candidates, None)) is None:
            break
        if fault(candidate, answers([candidate], options)[0]) == kind:
            case, candidates = candidate, _smaller(candidate)
    return case


def _smaller(case: Case) -> Iterator[Case]:
    for dropped in case.facts:
        yield replace(case, facts=tuple(fact for fact in case.facts if fact is not dropped))
    if case.job == "simplify":
        yield from (replace(case, term=arg) for arg in case.term.args)
    for part in reversed(walk(case.term, *case.facts)):
        simpler = [
            term for term in (*part.args, *variables(part)) if term.type is part.type and term is not part
        ]
        if part.op is ops.CONST and part.type is INT:
            simpler = [const(value) for value in (0, 1, 2, part.value // 2) if abs(value) < abs(part.value)]
        for term in dict.fromkeys(simpler):
            new, *facts = (substitute(whole, {part: term}) for whole in (case.term, *case.facts))
            yield replace(case, term=new, facts=tuple(facts))
