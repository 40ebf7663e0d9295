"""Plots of runs. Each takes a table of cases whose `run` column names the run that a row is from."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from eqsat.bench.engine import EQSAT
from eqsat.bench.style import GREY, log_ticks, looks, panels
from eqsat.bench.tables import Run, is_decided, summarise
from eqsat.bench.text import one_line

_MOST_APPS = 40  # in one panel; the largest are kept


def plot_runs(runs: Sequence[Run], folder: Path, ending: str = "png") -> list[Path]:
    """Every plot that the runs have the cases for."""
    names = [run.engine for run in runs]
    if len(set(names)) < len(names):
        names = [run.folder.resolve().name for run in runs]
    if len(set(names)) < len(names):
        names = [str(run.folder) for run in runs]
    cases = pd.concat(
        [run.cases.assign(run=name.lstrip("_")) for name, run in zip(names, runs, strict=True)],
        ignore_index=True,
    )
    plots = {
        "operators": (operators_by_app, cases[cases["ops_in"] > 0]),
        "time": (time_by_app, cases),
        "goals": (goals_against_time, cases[cases["job"] == "prove"]),
        "strength": (strength_against_time, cases if len(runs) > 1 else cases[:0]),
    }
    written = []
    for name, (plot, rows) in plots.items():
        if not rows.empty:
            written.append(folder / f"{name}.{ending}")
            plot(rows, written[-1])
    return written


def operators_by_app(cases: pd.DataFrame, path: Path) -> None:
    totals = summarise(cases, ["corpus", "app", "run"])
    totals["value"] = 100 * (1 - totals["ops_out"] / totals["ops_in"])
    totals["size"] = totals["ops_in"]
    _bars_by_app(totals, path, "operators removed (%)", "app (operators in)")


def time_by_app(cases: pd.DataFrame, path: Path) -> None:
    totals = summarise(cases, ["corpus", "app", "run"])
    for name, column in ("value", "seconds"), ("low", "seconds_low"), ("high", "seconds_high"):
        totals[name] = 1000 * totals[column] / totals["cases"]
    totals["size"] = totals["cases"]
    _bars_by_app(totals, path, "CPU time per case (ms)", "app (cases)")


def _bars_by_app(totals: pd.DataFrame, path: Path, measure: str, label: str) -> None:
    look, corpora = looks([*totals["run"].unique()]), totals.groupby("corpus", sort=False)
    most = min(_MOST_APPS, corpora["app"].nunique().max())
    height = 1.2 + most * (0.1 + 0.07 * len(look))
    with panels(path, [one_line(name, 50) for name, _ in corpora], height) as axes:
        for panel, (_, rows) in zip(axes, corpora, strict=True):
            apps = (
                rows.groupby("app")[["size", "value"]]
                .first()
                .nlargest(_MOST_APPS, "size")
                .sort_values("value")
            )
            thickness = 0.8 / len(look)
            for place, (run, (colour, _)) in enumerate(look.items()):
                bars = rows[rows["run"] == run].set_index("app").reindex(apps.index)
                middles = [row + 0.4 - thickness * (place + 0.5) for row in range(len(apps))]
                panel.barh(middles, bars["value"], thickness, color=colour, label=run)
                if "low" in bars:
                    panel.hlines(middles, bars["low"], bars["high"], color="#333333", linewidth=1)
            names = [f"{one_line(app, 30)} ({size:,.0f})" for app, size in apps["size"].items()]
            panel.set_yticks(range(len(apps)), names, fontsize=8.5)
            panel.set(xlabel=measure, ylabel=label, ylim=(-0.7, len(apps) - 0.3))
            panel.yaxis.grid(False)
            if "low" in rows and 0 < 20 * (least := rows["low"].min()) < rows["value"].max():
                panel.set(xscale="log", xlim=(least / 2, None), xlabel=f"{measure}, logarithmic")
                log_ticks(panel.xaxis)


def strength_against_time(cases: pd.DataFrame, path: Path) -> None:
    """One point for each run and corpus: up is stronger, and left is faster."""
    totals = summarise(cases, ["corpus", "job", "run"])
    totals = totals[totals["seconds"] > 0]
    look, groups = looks([*cases["run"].unique()]), totals.groupby(["corpus", "job"], sort=False)
    titles = [f"{one_line(corpus, 40)} corpus" for (corpus, _), _ in groups] or [""]
    with panels(path, titles, 3.2) as axes:
        for panel, ((_, job), rows) in zip(axes, groups, strict=False):
            times = 1000 * rows["seconds"] / (rows["cases"] - rows["unsupported"])
            for run, time, share in zip(rows["run"], times, strength(rows), strict=True):
                colour, marker = look[run]
                layer = 4 if run == EQSAT else 3  # where points coincide, a circle leaves the other in view
                panel.scatter(
                    time, share, 90, colour, marker=marker, label=run, edgecolors="white", zorder=layer
                )
            _draw_strength(panel, str(job))


def strength(totals: pd.DataFrame) -> pd.Series[float]:
    """The percentage of operators removed, or of goals decided among those that can be."""
    decided = totals["decided"] / totals["decidable"].where(totals["decidable"] > 0, totals["goals"])
    return 100 * decided.where(totals["goals"] > 0, 1 - totals["ops_out"] / totals["ops_in"])


def _draw_strength(panel: Axes, job: str) -> None:
    """The axes of a panel of strength against time."""
    measure = "goals decided (%)" if job == "prove" else "operators removed (%)"
    panel.set(xscale="log", xlabel="CPU time per case (ms)", ylabel=measure)
    _include_zero(panel)


def goals_against_time(cases: pd.DataFrame, path: Path) -> None:
    """For each run, how many goals it decides if it takes its quickest first."""
    look, corpora = looks([*cases["run"].unique()]), cases.groupby("corpus", sort=False)
    with panels(path, [one_line(name, 50) for name, _ in corpora]) as axes:
        for panel, (_, rows) in zip(axes, corpora, strict=True):
            for run, (colour, marker) in look.items():
                spent = 1000 * rows[(rows["run"] == run) & is_decided(rows)]["seconds"].sort_values().cumsum()
                if spent.any():
                    counts = range(1, len(spent) + 1)
                    panel.plot(
                        spent, counts, color=colour, marker=marker, markevery=[-1], markersize=8, label=run
                    )
            panel.set(xlabel="CPU time on decided goals, cumulative (ms)", ylabel="goals decided")
            if panel.lines:
                panel.set_xscale("log")
                _include_zero(panel)


def _include_zero(panel: Axes) -> None:
    panel.axhline(0, color=GREY, linewidth=0.8)
    panel.margins(0.12)
    panel.autoscale()
    log_ticks(panel.xaxis)
