"""Markdown from tables."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

MACHINE = ["hardware", "system", "python", "eqsat", "egglog", "z3-solver"]


class Page:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.blocks: list[str] = []
        self.tables: dict[str, pd.DataFrame] = {}  # those read so far

    def read(self, name: str) -> pd.DataFrame | None:
        path = self.folder / f"{name}.csv"
        if not path.exists():
            return None
        labels = dict.fromkeys(("corpus", "app", "version", *MACHINE), str)
        self.tables[name] = pd.read_csv(path, dtype=labels, keep_default_na=False, na_values=[""])
        return self.tables[name]

    def say(self, text: str) -> None:
        self.blocks.append(" ".join(text.split()))

    def section(self, title: str, script: str, *tables: str) -> None:
        files = ", ".join(
            f"[{name}.csv]({name}.csv)" for name in tables if (self.folder / f"{name}.csv").exists()
        )
        self.blocks += [f"## {title}", f"`python -m {script}` wrote {files}."]

    def table(self, columns: Mapping[str, Any], labels: int = 1, folded: str = "") -> None:
        """The first `labels` columns are set to the left. A `folded` table opens under that title."""
        rows = [[_cell(value) for value in row] for row in zip(*columns.values(), strict=True)]
        rule = ["---"] * labels + ["---:"] * (len(columns) - labels)
        text = "\n".join(f"| {' | '.join(row)} |" for row in ([*map(_cell, columns)], rule, *rows))
        self.blocks.append(
            f"<details><summary>{folded}</summary>\n\n{text}\n\n</details>" if folded else text
        )

    def frame(self, table: pd.DataFrame, folded: str = "") -> None:
        """A table as it stands."""
        shown = table.drop(columns=MACHINE, errors="ignore")
        numeric = [pd.api.types.is_numeric_dtype(kind) for kind in shown.dtypes]
        labels = [*numeric, True].index(True)
        self.table({str(name).replace("_", " "): shown[name] for name in shown}, labels, folded)

    def picture(self, name: str, description: str) -> None:
        if (self.folder / f"{name}.png").exists():
            self.blocks.append(f"![{description}]({name}.png)")


def _cell(value: Any) -> str:
    text = number(value) if isinstance(value, int | float) and not isinstance(value, bool) else str(value)
    return re.sub(r"([|*<\[`$\\]|(?<!\w)_)", r"\\\1", " ".join(text.split()))


def number(value: float) -> str:
    """Whole from 100 up, and otherwise with three significant digits."""
    if not abs(value) < float("inf"):
        return ""
    return (
        f"{value:z,.0f}"
        if abs(value) >= 100 or value == round(value)
        else f"{float(f'{value:.3g}'):f}".rstrip("0").rstrip(".")
    )


def percent(shares: pd.Series[float]) -> list[str]:
    return [f"{share:z.1%}" if abs(share) < float("inf") else "" for share in shares]


def out_of(parts: pd.Series[float], wholes: pd.Series[float]) -> list[str]:
    return [
        f"{part:,.0f} of {whole:,.0f}" if whole else "" for part, whole in zip(parts, wholes, strict=True)
    ]


def spread(middle: pd.Series[float], low: pd.Series[float], high: pd.Series[float]) -> list[str]:
    """The median, with the fastest and the slowest repeat where they differ."""
    shown = zip(*(map(number, column) for column in (middle, low, high)), strict=True)
    return [each if least == most else f"{each} ({least} to {most})" for each, least, most in shown]


def per_case(table: pd.DataFrame, cases: pd.Series[float] | None = None) -> list[str]:
    count = table["cases"] if cases is None else cases
    return spread(*(1000 * table[name] / count for name in ("seconds", "seconds_low", "seconds_high")))
