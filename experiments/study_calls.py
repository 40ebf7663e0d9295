"""One warm call, the price of unrelated facts, and how far an answer depends on how its input is spelled."""

from __future__ import annotations

import time
from random import Random
from statistics import median, quantiles
from typing import Any

import pandas as pd

import eqsat
from eqsat.bench.engine import Case
from eqsat.bench.experiment import evenly_spaced
from eqsat.terms import ops
from eqsat.terms.printer import show
from eqsat.terms.term import Term, count_operators, make, var, variables, walk
from experiments import workloads
from experiments.harvest.found import write_cases
from experiments.study import Study, cases_in, in_new_process, main

_CALLS, _QUERIES, _UNRELATED = 200, 1000, 5000


def measure(study: Study) -> None:
    study.write(pd.DataFrame(in_new_process(_time_calls, study.repeats, study.sample)), "calls")
    files = study.files_with(lambda case: "truth" not in case)
    if not files:
        return
    random, reader = Random(0), eqsat.Scope()
    respelled = [
        write_cases(
            [respell(case, reader, random) for case in evenly_spaced(cases_in(file), study.sample)],
            study.runs / "respelled" / file.name,
        )
        for file in files
    ]
    after = study.run({"respelled": study.experiment(files=respelled, repeats=1)})["respelled"].cases
    before = after[["corpus", "id"]].merge(study.checked_run(study.sample).cases, validate="one_to_one")
    changes = before[["corpus"]].assign(
        cases=1, dearer=after["cost_out"] > before["cost_out"], cheaper=after["cost_out"] < before["cost_out"]
    )
    study.write(changes.groupby("corpus", sort=False).sum().reset_index().assign(repeats=1), "respelling")


def _time_calls(repeats: int, most: int | None) -> list[dict[str, Any]]:
    texts = (workloads.expression(10, seed) + " + i" for seed in range(10**6))
    fresh = (text for text in texts if count_operators(eqsat.Scope().read(text)) == 10)

    def milliseconds(count: int, unrelated: int, seed: int) -> float:
        cases, facts = [next(fresh) for _ in range(count)], workloads.unrelated_facts(unrelated, seed)
        start = time.process_time()
        eqsat.simplify_many(cases, workloads.LOOP_FACTS + facts)
        return 1000 * (time.process_time() - start)

    milliseconds(10, 0, 0)
    calls = [milliseconds(1, 0, 0) for _ in range(_CALLS)]
    low, middle, high = quantiles(calls)
    rows = [
        {
            "figure": "one warm call: 10 operators, 5 facts",
            "ms": middle,
            "ms_low": low,
            "ms_high": high,
            "repeats": _CALLS,
        }
    ]
    queries = min(_QUERIES, most or _QUERIES)
    for unrelated in 0, _UNRELATED:
        times = [milliseconds(queries, unrelated, seed) for seed in range(repeats)]
        figure = f"{queries:,} such queries in one scope, with {unrelated:,} unrelated facts more"
        rows.append(
            {
                "figure": figure,
                "ms": median(times),
                "ms_low": min(times),
                "ms_high": max(times),
                "repeats": repeats,
            }
        )
    return rows


def respell(case: Case, reader: eqsat.Scope, random: Random) -> Case:
    """The same case with operands permuted, sums regrouped and variables renamed, at the same cost."""
    query = reader.query(case)
    old = variables(query.term, *query.facts)
    numbers = random.sample(range(len(old)), len(old))
    new = {each: var(f"v{number}", each.type) for each, number in zip(old, numbers, strict=True)}
    names = {each.value: new[each].value for each in old}
    for term in walk(query.term, *query.facts):
        if term.op in (ops.ADD, ops.SUB):
            new[term] = _regrouped([(sign, new[part]) for sign, part in _summands(term, True)], random)
        elif term.args:
            args = [new[arg] for arg in term.args]
            new[term] = make(term.op, *(random.sample(args, 2) if term.op.commutes else args))
        else:
            new.setdefault(term, term)
    return {
        **{key: value for key, value in case.items() if key in ("id", "dialect", "truth")},
        "expr": show(new[query.term], query.dialect),
        "facts": [show(new[fact], query.dialect) for fact in query.facts],
        "types": {names[each.value]: each.type.name for each in old if each.type.name != "int"},
    }


def _summands(term: Term, added: bool) -> list[tuple[bool, Term]]:
    if term.op not in (ops.ADD, ops.SUB):
        return [(added, term)]
    return _summands(term.args[0], added) + _summands(term.args[1], added == (term.op is ops.ADD))


def _regrouped(parts: list[tuple[bool, Term]], random: Random) -> Term:
    """One part is always added, so joining them in any order needs no negation."""
    while len(parts) > 1:
        pair = [parts.pop(random.randrange(len(parts))) for _ in range(2)]
        (first_added, first), (second_added, second) = sorted(pair, key=lambda part: not part[0])
        parts.append((first_added, make(ops.ADD if first_added == second_added else ops.SUB, first, second)))
    return parts[0][1]


if __name__ == "__main__":
    main("study_calls", repeats=2)
