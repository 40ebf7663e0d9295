"""`eqsat plot`: pictures of one run, or of several side by side."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("runs", nargs="+", metavar="DIR", help="folders written by eqsat bench")
    add("-o", "--output", metavar="DIR", help="where the plots go (default: the first run's folder)")
    add("--format", choices=("png", "svg", "pdf"), default="png")


def run(args: Namespace) -> int:
    from eqsat.bench.plots import plot_runs  # matplotlib is slow to import, and --help does not need it
    from eqsat.bench.tables import load_run

    runs = [load_run(folder) for folder in dict.fromkeys(args.runs)]
    folder = Path(args.output or args.runs[0])
    folder.mkdir(parents=True, exist_ok=True)
    for path in plot_runs(runs, folder, args.format):
        print(path)
    return 0
