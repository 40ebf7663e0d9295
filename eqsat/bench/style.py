"""The look that every plot shares."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle
from math import ceil
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

GREY = "#bbbbbb"
# Okabe and Ito's palette, which the colour-blind can tell apart. Each colour has a marker of its own too.
LOOKS = {
    "eqsat": ("#0072b2", "o"),
    "halide": ("#e69f00", "s"),
    "tvm": ("#009e73", "^"),
    "z3": ("#d55e00", "D"),
    "isl": ("#cc79a7", "v"),
    "sympy": ("#000000", "P"),
    "mlir": ("#56b4e9", "X"),
}
_SETTINGS = {
    "text.parse_math": False,  # names hold dollar signs
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titleweight": "bold",
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
}


def looks(names: Sequence[str]) -> dict[str, tuple[str, str]]:
    """A colour and a marker for each name. An engine always has its own, and other names take those left."""
    spare = cycle([look for engine, look in LOOKS.items() if engine not in names] or LOOKS.values())
    return {name: LOOKS.get(name) or next(spare) for name in names}


@contextmanager
def panels(path: Path, titles: Sequence[str], height: float = 3.6, columns: int = 0) -> Iterator[list[Axes]]:
    """One panel for each title, saved with one legend for all when the block ends."""
    columns = min(columns or (3 if len(titles) > 4 else 2), len(titles))
    rows = ceil(len(titles) / columns)
    with matplotlib.rc_context(_SETTINGS):  # type: ignore[arg-type]
        figure = Figure(
            figsize=(max(7, min(5.4 * columns, 13)), height * rows + 0.4),
            layout=ConstrainedLayoutEngine(h_pad=0.1, w_pad=0.08),
        )
        axes = [
            figure.add_subplot(rows, columns, place + 1, title=title) for place, title in enumerate(titles)
        ]
        yield axes
        named = {
            label: mark
            for panel in axes
            for mark, label in zip(*panel.get_legend_handles_labels(), strict=True)
        }
        if len(named) > 1:
            figure.legend(named.values(), named, loc="outside upper center", ncols=min(len(named), 7))
        figure.savefig(path, dpi=130)


def log_ticks(axis: Axis) -> None:
    """Plain numbers on a logarithmic axis. Call it once the data is drawn."""
    low, high = sorted(axis.get_view_interval())
    axis.set_major_locator(LogLocator(subs=(1,) if high > 150 * low else (1, 2, 5)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())
