"""eqsat's strength and CPU time on each file, beside the time that Z3 takes to decide the same questions."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import mean, median
from typing import Any

import pandas as pd

from eqsat.api.scope import Scope
from eqsat.bench.engine import Case, Eqsat, Job
from eqsat.bench.experiment import evenly_spaced
from eqsat.bench.measure import warm_up
from eqsat.bench.tables import summarise
from experiments.study import Study, cases_in, in_new_process, main

Z3_LIMIT_SECONDS = 0.5  # a slower case is left out of Z3's mean, so that timeouts flatter nobody


def measure(study: Study) -> None:
    cases = study.checked_run(study.sample).cases
    shown = cases[(cases["answer"] == "contingent") & (cases["truth"] == "contingent")]
    table = summarise(cases, ["corpus"]).set_index("corpus")
    table = table[
        [name for name in table if not str(name).startswith(("seconds", "cost", "dag_cost"))]
    ].assign(
        contingent=cases[cases["truth"] == "contingent"].groupby("corpus").size(),
        shown_contingent=shown.groupby("corpus").size(),
        out_of_budget=cases[cases["stop"] == "budget"].groupby("corpus").size(),
    )
    largest_first = sorted(study.files, key=lambda file: -file.stat().st_size)
    with ThreadPoolExecutor(study.jobs) as pool:
        times = pd.DataFrame(pool.map(lambda file: _time_both(file, study), largest_first)).set_index(
            "corpus"
        )
    study.write(table.fillna(0).join(times).reset_index(), "headline")


def _time_both(file: Path, study: Study) -> dict[str, Any]:
    cases = evenly_spaced(cases_in(file), study.sample)
    solver_times = in_new_process(z3_seconds, cases)
    own = [1000 * in_new_process(eqsat_seconds, cases) / len(cases) for _ in range(study.repeats)]
    quick = [seconds for seconds in solver_times if seconds <= Z3_LIMIT_SECONDS]
    return {
        "corpus": file.stem,
        **{"ms": median(own), "ms_low": min(own), "ms_high": max(own)},
        **{"z3_ms": 1000 * mean(quick) if quick else None, "z3_left_out": len(cases) - len(quick)},
    }


def eqsat_seconds(cases: list[Case]) -> float:
    """From text to text, in one call."""
    engine = Eqsat({})
    warm_up(engine)
    jobs: dict[Job, list[Case]] = {
        "prove": [case for case in cases if "truth" in case],
        "simplify": [case for case in cases if "truth" not in case],
    }
    return sum(answer.seconds for job, some in jobs.items() if some for answer in engine.answer(some, job))


def z3_seconds(cases: list[Case]) -> list[float]:
    """For each case, one reused solver's time to decide its goal, or each choice in its expression."""
    from experiments.peers.z3 import Engine, choices

    engine, reader, times = Engine(), Scope(), []
    for case in cases:
        query, engine.seconds = reader.query(case), 0.0
        if questions := [query.term] if "truth" in case else choices(query.term):
            with engine.assuming(query):
                for question in questions:
                    if engine.seconds <= Z3_LIMIT_SECONDS:
                        with suppress(TimeoutError):
                            engine.decide(question)
        times.append(engine.seconds)
    return times


if __name__ == "__main__":
    main("study_headline", repeats=2)
