"""Saturation against greedy use of the same rules, at each level of effort."""

from __future__ import annotations

import pandas as pd

from eqsat.bench.plots import strength
from eqsat.bench.style import looks, panels
from eqsat.bench.tables import TIMES, summarise
from eqsat.engine.query import MAX_EFFORT
from experiments.study import Study, main

STRATEGIES = {"saturation": False, "greedy": True}


def measure(study: Study) -> None:
    runs = study.run(
        {
            (strategy, effort): study.experiment(options={"greedy": greedy, "effort": effort})
            for effort in reversed(range(MAX_EFFORT + 1))
            for strategy, greedy in STRATEGIES.items()
        }
    )
    cases = pd.concat(
        [run.cases.assign(strategy=key[0], effort=key[1]) for key, run in runs.items()], ignore_index=True
    )
    keys = ["corpus", "job", "strategy", "effort"]
    table = summarise(cases, keys).sort_values("effort", kind="stable")
    table = table.assign(strength=strength(table))
    counts = ["cases", "ops_in", "ops_out", "decidable", "decided", "timeout", "error"]
    study.write(table[[*keys, *counts, "strength", *TIMES]], "effort")

    totals = summarise(cases, ["strategy", "effort"]).sort_values("effort")
    curves = {
        "Simplifying": (100 - 100 * totals["ops_out"] / totals["ops_in"], "operators removed (%)"),
        "Proving": (100 * totals["decided"] / totals["decidable"], "goals decided (%)"),
        "Time": (1000 * totals["seconds"] / totals["cases"], "CPU time per case (ms)"),
    }
    with panels(study.output / "effort.png", [*curves], columns=3) as axes:
        for panel, (values, label) in zip(axes, curves.values(), strict=True):
            for strategy, (colour, marker) in looks([*STRATEGIES]).items():
                own = totals["strategy"] == strategy
                panel.plot(totals["effort"][own], values[own], color=colour, marker=marker, label=strategy)
            panel.set(xlabel="effort", ylabel=label, xticks=range(MAX_EFFORT + 1))


if __name__ == "__main__":
    main("study_effort", sample=60, repeats=2)
