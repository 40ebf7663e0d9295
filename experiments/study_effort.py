"""Saturation against greedy use of the same rules, at each level of effort."""

from __future__ import annotations

import pandas as pd

from eqsat.bench.plots import draw_strength, strength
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

    groups = table.groupby(["corpus", "job"], sort=False)
    with panels(study.output / "effort.png", [str(corpus) for (corpus, _), _ in groups], 3) as axes:
        for panel, ((_, job), rows) in zip(axes, groups, strict=True):
            for (strategy, (colour, marker)), lift in zip(
                looks([*STRATEGIES]).items(), (7, -13), strict=True
            ):
                curve = rows[rows["strategy"] == strategy]
                times = 1000 * curve["seconds"] / curve["cases"]
                panel.plot(times, curve["strength"], color=colour, marker=marker, label=strategy)
                for effort, *point in zip(curve["effort"], times, curve["strength"], strict=True):
                    panel.annotate(
                        effort,
                        (point[0], point[1]),
                        (0, lift),
                        textcoords="offset points",
                        color=colour,
                        ha="center",
                        size=8,
                    )
            draw_strength(panel, str(job))


if __name__ == "__main__":
    main("study_effort", sample=60, repeats=2)
