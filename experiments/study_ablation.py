"""What each rule file buys and costs, and how often and for how long each rule matches."""

from __future__ import annotations

import pandas as pd

from eqsat.bench.style import LOOKS, panels
from eqsat.bench.tables import TIMES, summarise
from eqsat.language.library import library, topic
from experiments.study import Study, main

NOTHING = "(nothing)"


def measure(study: Study) -> None:
    """The fixed-width rules have the fixed-point study, and cannot fire on these cases."""
    topics = {rule.name: topic(rule) for rule in library() if not rule.is_typed}
    experiments = {
        name: study.experiment(options={"without": name}) for name in dict.fromkeys(topics.values())
    }
    runs = study.run({NOTHING: study.experiment(profile=True), **experiments})
    cases = pd.concat([run.cases.assign(without=name) for name, run in runs.items()], ignore_index=True)
    counts = ["cases", "ops_in", "ops_out", "goals", "decided", "timeout", "error"]
    study.write(summarise(cases, ["without", "corpus"])[["without", "corpus", *counts, *TIMES]], "ablation")

    every_rule = pd.DataFrame({"rule": list(topics), "file": list(topics.values())})
    rules = (
        every_rule.merge(runs[NOTHING].rules, how="left").fillna(0).sort_values("seconds", ascending=False)
    )
    study.write(rules.assign(repeats=1), "rule_profile")

    totals = summarise(cases, ["without"]).set_index("without")
    change = (totals.drop(NOTHING) - totals.loc[NOTHING]).sort_values("ops_out")
    bars = {
        "Simplifying": (change["ops_out"], f"more operators left (of {totals['ops_in'].iloc[0]:,.0f} in)"),
        "Proving": (-change["decided"], f"fewer goals decided (of {totals['decided'].iloc[0]:,.0f})"),
        "Time": (100 * change["seconds"] / totals["seconds"].iloc[0], "change in CPU time (%)"),
    }
    with panels(study.output / "ablation.png", [*bars], 1.2 + 0.25 * len(change), columns=3) as axes:
        for panel, (values, label) in zip(axes, bars.values(), strict=True):
            panel.bar_label(
                panel.barh(values.index, values, color=LOOKS["eqsat"][0]), fmt="{:z,.0f}", padding=2, size=8
            )
            panel.set_xlabel(label)
            panel.margins(x=0.15)
            panel.yaxis.grid(False)
        axes[0].set_ylabel("rule file left out")


if __name__ == "__main__":
    main("study_ablation", sample=60, repeats=2)
