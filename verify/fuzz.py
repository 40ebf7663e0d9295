"""Fuzzes the public API against the evaluator, and the readers against damaged text; writes fuzz.csv.

The points come from the generator and from Z3, and the evaluator has the last word on each. One seed always
gives the same queries. Each fault is shrunk and printed as a line for a case file.
"""

from __future__ import annotations

import json
import sys
import traceback
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count
from random import Random
from time import process_time
from typing import Any

import eqsat
from eqsat.smt.check import check_contradictory, check_equal
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate
from eqsat.terms.parser import parse
from eqsat.terms.term import TRUE, Term, const, count_operators, make, substitute, variables, walk
from eqsat.terms.types import INT
from verify.fuzz_text import READERS, damaged_text, shrunk_text, text_fault
from verify.generate import Case, Generator
from verify.tables import script_parser, write_table

Options = Mapping[str, Any]
Answer = dict[str, Any]

JOBS = ("simplify", "simplify", "prove", "bounds")
_OPTIONS: list[Options] = [
    *[{}] * 5,
    {"effort": 0},
    {"effort": 4},
    {"cost": "latency"},
    {"extraction": "dag"},
    {"canonical": True},
    {"greedy": True},
]
_BATCH, _ALONE, _SHRINKS, _SHOWN = 40, 2, 400, 3
_SLOW_SECONDS = 3  # for a batch; its slow cases are shown, but the clock never makes a fault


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


def fault(case: Case, answer: Answer) -> str | None:
    """What is wrong with an answer, if anything."""
    if "raised" in answer:
        return f"raises {answer['raised']}"
    if answer.get("contradictory"):
        example = check_contradictory(case.facts).counterexample
        can_hold = any(_holds(case, p) for p in case.points) or (example and _holds(case, example.point))
        return "calls facts that hold contradictory" if can_hold else None
    for value, point in answer.get("witnesses", {}).items():
        pinned = [
            make(ops.EQ, v, const(point[v.value], v.type))
            for v in variables(case.term, *case.facts)
            if v.value in point
        ]
        impossible = check_contradictory([*case.facts, *pinned]).status == "proved"
        if impossible or evaluate(case.term, defaultdict(int, point)) != (value == "true"):
            return "gives a false witness"
    try:
        before, after = _claim(case, answer)
    except eqsat.EqsatError:
        return "prints what does not read back"
    example = check_equal(before, after, case.facts).counterexample
    points: list[Mapping[str, Any]] = [
        *case.points,
        *([{**case.points[0], **example.point}] if example else []),
    ]
    for point in points:
        value = evaluate(before, defaultdict(int, point))
        if value is not None and _holds(case, point) and value != evaluate(after, defaultdict(int, point)):
            return "is wrong"
    return None


def _holds(case: Case, point: Mapping[str, Any]) -> bool:
    return all(evaluate(fact, defaultdict(int, point)) for fact in case.facts)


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


def _did_something(case: Case, answer: Answer) -> bool:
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


class Campaign:
    def __init__(self) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.faults: Counter[str] = Counter()

    def queries(self, random: Random) -> None:
        job, options = random.choice(JOBS), random.choice(_OPTIONS)
        cases = [Generator(random).case(job) for _ in range(_BATCH)]
        found, seconds = _timed(cases, options)
        for case in cases if seconds > _SLOW_SECONDS else ():
            if (alone := _timed([case], options)[1]) > _SLOW_SECONDS / 2:
                _report(f"{job} takes {alone:.1f} s", case.fields() | {"options": options})
        for case, answer in zip(cases, found, strict=True):
            kind = fault(case, answer)
            self.counts[job].update(queries=1, useful=not kind and _did_something(case, answer))
            self.counts[job].update(contradictory=bool(answer.get("contradictory")))
            if kind and self._is_shown(job, kind):
                small = shrunk(case, options, kind)
                _report(f"{job} {kind}", small.fields() | {"options": options} | answers([small], options)[0])
        others = random.sample(range(_BATCH), _BATCH // 2)
        for batch in [others, *([index] for index in others[:_ALONE])]:
            for index, answer in zip(batch, answers([cases[i] for i in batch], options), strict=True):
                if answer != found[index] and self._is_shown(job, kind := "depends on its batch"):
                    both = {"options": options, "answers": [found[index], answer]}
                    _report(f"{job} {kind}", cases[index].fields() | both)

    def texts(self, random: Random) -> None:
        for reader in random.choices(list(READERS), k=_BATCH):
            text = damaged_text(reader, random)
            self.counts[reader].update(queries=1)
            if (kind := text_fault(reader, text)) and self._is_shown(reader, kind):
                _report(f"{reader} {kind}", {"text": shrunk_text(reader, text)})

    def _is_shown(self, job: str, kind: str) -> bool:
        """Counts a fault. Only the first few of a kind are worth shrinking."""
        self.counts[job].update(faults=1)
        self.faults[f"{job} {kind}"] += 1
        return self.faults[f"{job} {kind}"] <= _SHOWN


def _timed(cases: Sequence[Case], options: Options) -> tuple[list[Answer], float]:
    start = process_time()
    return answers(cases, options), process_time() - start


def _report(title: str, details: Mapping[str, Any]) -> None:
    print(f"{title}: {json.dumps(details)}", flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    parser = script_parser(__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--queries", type=int, help="stop after this many (default: 2,000 without --seconds)")
    parser.add_argument("--seconds", type=float, help="stop after this much CPU time")
    parser.add_argument("--mode", choices=("all", "engine", "text"), default="all")
    args = parser.parse_args(argv)
    queries = args.queries or (sys.maxsize if args.seconds else 2_000)
    campaign, start = Campaign(), process_time()
    for batch in count():
        if args.mode != "text":
            campaign.queries(Random(f"{args.seed} {batch}"))
        if args.mode != "engine":
            campaign.texts(Random(f"{args.seed} {batch}"))
        if (batch + 1) * _BATCH >= queries or (args.seconds and process_time() - start > args.seconds):
            break
    columns = ("queries", "useful", "contradictory", "faults")
    rows = [
        {"job": job, "seed": args.seed, **{name: int(seen[name]) for name in columns}}
        for job, seen in sorted(campaign.counts.items())
    ]
    write_table(args.out / "fuzz.csv", rows)
    for row in rows:
        print(", ".join(f"{key} {value}" for key, value in row.items()))
    return int(bool(campaign.faults))


if __name__ == "__main__":
    sys.exit(main())
