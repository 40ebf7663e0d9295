"""A finished run as tidy tables."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from eqsat.bench.checks import REFUTED, UNKNOWN
from eqsat.bench.measure import KINDS
from eqsat.bench.store import Store

_TEXTS = ["corpus", "app", "id", "job", "status", "answer", "stop", "truth", "checked"]
_MEASURES = [f"{name}_{side}" for name in ("ops", "cost", "dag_cost", *KINDS) for side in ("in", "out")]
TIMES = ["seconds", "seconds_low", "seconds_high"]
_NUMBERS = ["line", "facts", *TIMES, "changed", "reached_best", *_MEASURES]
_RULE_COLUMNS = {"rule_matches": "matches", "rule_firings": "firings", "rule_seconds": "seconds"}


@dataclass(frozen=True)
class Run:
    folder: Path
    settings: dict[str, Any]
    machine: dict[str, str]
    cases: pd.DataFrame  # one row for each case
    phases: pd.DataFrame  # CPU seconds for each app and phase, if the run was profiled
    rules: pd.DataFrame  # matches, firings and seconds for each rule, if the run was profiled

    @property
    def engine(self) -> str:
        return str(self.settings["engine"]).rpartition(".")[2]

    def provenance(self) -> dict[str, Any]:
        """What a reader needs beside a time."""
        return {"version": self.settings["version"], "repeats": self.settings["repeats"], **self.machine}

    def write_tables(self) -> None:
        write_csv(self.cases, self.folder / "cases.csv")
        summary = summarise(self.cases).assign(engine=self.engine, **self.provenance())
        write_csv(summary, self.folder / "summary.csv")
        if self.settings["profile"]:
            write_csv(self.phases, self.folder / "phases.csv")
            write_csv(self.rules, self.folder / "rules.csv")


def load_run(folder: str | PathLike[str]) -> Run:
    store = Store(folder)
    manifest, batches = store.manifest(), store.batches()
    rows = pd.DataFrame([row for batch in batches for row in batch["rows"]], columns=[*_TEXTS, *_NUMBERS])
    cases = rows[_TEXTS].astype(object).fillna("").astype(str).join(rows[_NUMBERS].astype(float))
    phases, rules = [], []
    for batch in batches:
        corpus, app = batch["rows"][0]["corpus"], batch["rows"][0]["app"]
        for profile in batch["profiles"]:
            where = corpus, app if manifest["settings"]["by_app"] else corpus
            phases += [(*where, *item) for item in profile.get("phase_seconds", {}).items()]
            for field, column in _RULE_COLUMNS.items():
                rules += [{"rule": rule, column: value} for rule, value in profile.get(field, {}).items()]
    by_phase = pd.DataFrame(phases, columns=["corpus", "app", "phase", "seconds"])
    by_rule = (
        pd.DataFrame(rules, columns=["rule", *_RULE_COLUMNS.values()]).groupby("rule").sum().astype(float)
    )
    return Run(
        store.folder,
        manifest["settings"],
        manifest["machine"],
        cases,
        by_phase.groupby(["corpus", "app", "phase"], sort=False).sum().reset_index(),
        by_rule.sort_values("seconds", ascending=False).reset_index(),
    )


def is_decided(cases: pd.DataFrame) -> pd.Series[bool]:
    """The goals that were shown true or false, and not wrongly. One labelled unknown counts for nobody."""
    sound = (cases["job"] == "prove") & (cases["status"] == "ok") & (cases["checked"] != REFUTED)
    return sound & cases["answer"].isin(["true", "false"]) & (cases["truth"] != UNKNOWN)


def operators_left(cases: pd.DataFrame) -> pd.Series[float]:
    """A wrong answer earns nothing: its case counts as it stood."""
    return cases["ops_out"].where(cases["checked"] != REFUTED, cases["ops_in"])


def summarise(cases: pd.DataFrame, by: Sequence[str] = ("corpus", "app")) -> pd.DataFrame:
    """Totals for each group of cases."""
    columns = cases[[*by, *_MEASURES, *TIMES, "changed", "reached_best"]].assign(
        cases=1,
        ops_out=operators_left(cases),
        with_best=cases["reached_best"].notna(),
        goals=cases["job"] == "prove",
        decidable=cases["truth"].isin(["true", "false"]),
        decided=is_decided(cases),
        wrong=cases["checked"] == REFUTED,
        unchecked=cases["checked"] == UNKNOWN,
        **{status: cases["status"] == status for status in ("unsupported", "timeout", "error")},
    )
    totals = columns.groupby(list(by), sort=False).sum()
    return totals[["cases", *totals.columns.drop("cases")]].reset_index()


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return "'" + value if value.startswith(("=", "+", "-", "@", "\t", "\r")) else value
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:.0f}" if value.is_integer() else f"{value:.6g}"
        return value

    table.map(cell).to_csv(path, index=False, lineterminator="\n", errors="backslashreplace")
