"""How a script takes its output folder and writes its table."""

from __future__ import annotations

from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from eqsat.bench.machine import describe_machine
from eqsat.bench.tables import write_csv
from experiments.paths import RESULTS


def script_parser(description: str | None) -> ArgumentParser:
    parser = ArgumentParser(description=description)
    parser.add_argument("-o", "--output", type=Path, default=RESULTS, metavar="DIR", help="default: results")
    return parser


def write_table(path: Path, rows: pd.DataFrame | Sequence[Mapping[str, object]]) -> None:
    """Every table says what it was measured on: this machine, unless its rows name another."""
    table = pd.DataFrame(rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_csv(table.assign(**{k: v for k, v in describe_machine().items() if k not in table}), path)
