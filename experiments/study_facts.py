"""Facts on against facts off, for each app: what they remove, what they cost, and where the time goes."""

from __future__ import annotations

import time
from importlib.util import find_spec
from statistics import median

import pandas as pd

from eqsat.bench.measure import KINDS
from eqsat.bench.plots import operators_by_app, time_by_app
from eqsat.bench.tables import TIMES, summarise
from experiments.harvest.found import write_cases
from experiments.paths import CORPORA
from experiments.study import Study, in_new_process, main

ARMS = {"facts on": True, "facts off": False}


def measure(study: Study) -> None:
    files = study.files_with(lambda case: case.get("facts") and "app" in case and "truth" not in case)
    if not files:
        print("no file has apps with facts")
        return
    runs = study.run(
        {arm: study.experiment(files=files, facts=on, by_app=True, profile=True) for arm, on in ARMS.items()}
    )
    cases = pd.concat([run.cases.assign(run=arm) for arm, run in runs.items()], ignore_index=True)
    totals = summarise(cases, ["corpus", "app", "run"]).rename(columns={"run": "arm"})
    counts = [f"{kind}_{side}" for kind in ("ops", *KINDS) for side in ("in", "out")]
    study.write(totals[["corpus", "app", "arm", "cases", "changed", *counts, *TIMES]], "facts")
    study.write(
        pd.concat([run.phases.assign(arm=arm) for arm, run in runs.items()]).assign(repeats=1), "facts_phases"
    )
    operators_by_app(cases, study.output / "operators_by_app.png")
    time_by_app(cases, study.output / "time_by_app.png")
    if find_spec("halide") and CORPORA / "halide.jsonl" in files:
        _against_lowering(study)
    else:
        (study.output / "facts_lowering.csv").unlink(missing_ok=True)


def _against_lowering(study: Study) -> None:
    """The bundled corpus is a sample, so this harvests every expression of each pipeline."""
    from experiments.harvest import halide_cases

    whole = write_cases(in_new_process(halide_cases.harvest, None), study.runs / "pipelines.jsonl")
    settings = {"files": [whole], "by_app": True, "sample": None, "repeats": 1}
    runs = study.run({("whole", arm): study.experiment(facts=on, **settings) for arm, on in ARMS.items()})
    lowering = in_new_process(_lowering_seconds, study.repeats)
    table = pd.concat([summarise(run.cases, ["app"]).assign(arm=arm) for (_, arm), run in runs.items()])
    columns = ["app", "arm", "cases", "changed", "ops_in", "ops_out", "seconds"]
    study.write(
        table[columns].assign(lowering_seconds=table["app"].map(lowering), repeats=1), "facts_lowering"
    )


def _lowering_seconds(repeats: int) -> dict[str, float]:
    """Halide's lowering alone: not building the pipeline, printing it or generating code."""
    from experiments.pipelines import PIPELINES

    def once(name: str) -> float:
        app = PIPELINES[name]()
        start = time.process_time()
        app.output.compile_to_module(app.arguments, name, app.target)
        return time.process_time() - start

    return {name: median(once(name) for _ in range(repeats)) for name in PIPELINES}


if __name__ == "__main__":
    main("study_facts", repeats=2)
