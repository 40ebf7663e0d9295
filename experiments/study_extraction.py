"""Tree, greedy DAG and exact extraction, under each cost model."""

from __future__ import annotations

import pandas as pd

from eqsat.api.settings import EXTRACTIONS
from eqsat.bench.tables import TIMES, summarise
from eqsat.terms.cost import MODELS
from experiments.study import Study, main


def measure(study: Study) -> None:
    files = study.files_with(lambda case: "truth" not in case)
    if not files:
        print("no file has expressions to simplify")
        return
    runs = study.run(
        {
            (cost, extraction): study.experiment(
                files=files, options={"cost": cost, "extraction": extraction}
            )
            for cost in MODELS
            for extraction in EXTRACTIONS
        }
    )
    tables = []
    for (cost, extraction), run in runs.items():
        dearer = run.cases["dag_cost_out"] > runs[cost, "exact"].cases["dag_cost_out"]
        by_corpus = dearer.groupby(run.cases["corpus"], sort=False).sum().to_numpy()
        tables.append(
            summarise(run.cases, ["corpus"]).assign(
                cost=cost, extraction=extraction, dearer_than_exact=by_corpus
            )
        )
    costs = ["cost_in", "cost_out", "dag_cost_in", "dag_cost_out", "dearer_than_exact"]
    study.write(
        pd.concat(tables)[["cost", "extraction", "corpus", "cases", *costs, "timeout", "error", *TIMES]],
        "extraction",
    )


if __name__ == "__main__":
    main("study_extraction", sample=30, repeats=2)
