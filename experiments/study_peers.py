"""eqsat against other simplifiers and provers on the same cases: operators left, goals decided, time."""

from __future__ import annotations

import sys

import pandas as pd

from eqsat.bench.engine import EQSAT, Absent
from eqsat.bench.plots import goals_against_time, strength_against_time
from eqsat.bench.tables import TIMES, Run, is_decided, operators_left, summarise
from experiments.paths import CORPORA
from experiments.peers import PEERS, SLOW_PEERS
from experiments.study import Study, main

_KEY = ["corpus", "id"]
_COUNTS = ["cases", "ops_in", "ops_out", "goals", "decidable", "decided"]
_FAULTS = ["wrong", "unchecked", "unsupported", "timeout", "error"]


def measure(study: Study) -> None:
    """The sample applies to the slow peers alone, and to the plots, which need the same cases for all."""
    runs = {EQSAT: study.checked_run(sample=None)}
    absent = []
    for peer in PEERS:
        sample = study.sample if peer in SLOW_PEERS else None
        repeats = 1 if peer in (*SLOW_PEERS, "z3") else study.repeats
        engine = f"experiments.peers.{peer}"
        experiment = study.experiment(
            engine=engine, check=True, batch_size=50, sample=sample, repeats=repeats
        )
        try:
            runs |= study.run({peer: experiment})
        except Absent as reason:
            print(f"{peer} is absent: {reason}", file=sys.stderr)
            absent.append(peer)
    cases = {name: _at_its_best(run) for name, run in runs.items()}
    tables = [
        _beside_eqsat(cases[name], cases[EQSAT]).assign(engine=name, present=True, **run.provenance())
        for name, run in runs.items()
    ]
    table = pd.concat([*tables, pd.DataFrame({"engine": absent, "present": False})], ignore_index=True)
    study.write(table[["engine", *table.columns.drop("engine")]], "peers")

    everything = pd.concat([rows.assign(run=name) for name, rows in cases.items()], ignore_index=True)
    common = everything[everything.groupby(_KEY)["run"].transform("size") == len(runs)]
    # Where nearly every case is beyond a peer, its point would show only that.
    able = (common["status"] != "unsupported").groupby([common["corpus"], common["run"]]).transform(
        "mean"
    ) > 0.1
    bundled = common["corpus"].isin([file.stem for file in study.files if file.parent == CORPORA])
    for name, wanted in ("strength_against_time", bundled), ("strength_against_time_more", ~bundled):
        (path := study.output / f"{name}.png").unlink(missing_ok=True)
        if wanted.any():
            strength_against_time(common[able & wanted], path)
    if (goals := common["job"] == "prove").any():
        goals_against_time(common[able & goals], study.output / "goals_against_time.png")


def _at_its_best(run: Run) -> pd.DataFrame:
    """A peer aims at its own normal form, so where its answer is larger than the input, the input counts."""
    if run.engine == EQSAT:
        return run.cases
    return run.cases.assign(ops_out=run.cases[["ops_in", "ops_out"]].min(axis=1))


def _beside_eqsat(cases: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """One engine's totals, and eqsat's on just the same cases."""
    own = cases[_KEY].merge(own, on=_KEY, validate="one_to_one")
    ahead = (operators_left(cases) < operators_left(own)) | (is_decided(cases) & ~is_decided(own))
    own_totals = summarise(own, ["corpus"])
    return summarise(cases, ["corpus"])[["corpus", *_COUNTS, *_FAULTS, *TIMES]].assign(
        eqsat_ops_out=own_totals["ops_out"],
        eqsat_decided=own_totals["decided"],
        ahead_of_eqsat=ahead.groupby(cases["corpus"], sort=False).sum().to_numpy(),
    )


if __name__ == "__main__":
    main("study_peers", sample=100, repeats=2)
