"""Tables for the terminal."""

from __future__ import annotations

import pandas as pd

from eqsat.bench.tables import summarise

_FAULTS = ["wrong", "unchecked", "unsupported", "timeout", "error"]


def summary_table(cases: pd.DataFrame, checked: bool) -> str:
    """A line for each app, and a total for each corpus that has several."""
    parts = []
    for _, corpus in cases.groupby("corpus", sort=False):
        parts.append(summarise(corpus))
        if len(parts[-1]) > 1:
            parts.append(summarise(corpus.assign(app="(all)")))
    totals = pd.concat(parts, ignore_index=True)
    table = totals[["corpus", "app", "cases"]].copy()
    if totals["ops_in"].any():
        removed = (1 - totals["ops_out"] / totals["ops_in"]).map("{:.1%}".format)
        columns = {
            "ops in": counts(totals["ops_in"]),
            "ops out": counts(totals["ops_out"]),
            "removed": removed,
        }
        for name, column in columns.items():
            table[name] = column.where(totals["ops_in"] > 0, "")
    if totals["goals"].any():
        table["decided"] = counts(totals["decided"]).where(totals["goals"] > 0, "")
    table["CPU ms"] = counts(1000 * totals["seconds"])
    table["ms/case"] = (1000 * totals["seconds"] / totals["cases"]).map("{:.3f}".format)
    for fault in _FAULTS:
        if totals[fault].any() or (fault == "wrong" and checked):
            table[fault] = totals[fault]
    return aligned(table, labels=2)


def counts(column: pd.Series[float]) -> pd.Series[str]:
    return column.map("{:,.0f}".format)


def aligned(table: pd.DataFrame, labels: int) -> str:
    """The first `labels` columns to the left, and the figures to the right."""
    rows = [[*map(one_line, row)] for row in [list(table.columns), *table.to_numpy().tolist()]]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = "<" * labels + ">" * (len(widths) - labels)
    return "\n".join(
        "  ".join(
            f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)
        ).rstrip()
        for row in rows
    )


def one_line(value: object, most: int = 160) -> str:
    """A user's text, cut short and with no control characters."""
    text = str(value)
    shown = "".join(letter if letter.isprintable() else " " for letter in text[:most])
    return shown + ("..." if len(text) > most else "")


def change_table(old: pd.DataFrame, new: pd.DataFrame) -> str:
    """Each corpus's totals in two runs of the same cases."""
    before, after = summarise(old, ["corpus"]), summarise(new, ["corpus"])
    table = before[["corpus", "cases"]].copy()
    for name, column in ("ops out", "ops_out"), ("decided", "decided"), ("wrong", "wrong"):
        if before[column].any() or after[column].any():
            table[name] = counts(before[column]) + " -> " + counts(after[column])
    table["CPU ms"] = counts(1000 * before["seconds"]) + " -> " + counts(1000 * after["seconds"])
    table["time"] = (
        (after["seconds"] / before["seconds"] - 1).map("{:+.0%}".format).where(before["seconds"] > 0, "")
    )
    return aligned(table, labels=1)
