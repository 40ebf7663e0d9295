"""What the studies share: their command line, their runs, and the form of their tables."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import pandas as pd

from eqsat.api.cases import read_cases
from eqsat.bench.experiment import Experiment
from eqsat.bench.sweep import Sweep
from eqsat.bench.tables import Run
from eqsat.bench.workers import Workers
from eqsat.errors import EqsatError
from experiments.paths import CORPORA, OUT
from experiments.tables import script_parser, write_table

T = TypeVar("T")
Key = TypeVar("Key", bound=Hashable)

cases_in = cache(read_cases)


@dataclass
class Study:
    name: str
    files: list[Path]  # the bundled corpora, then the user's
    sample: int | None
    repeats: int
    jobs: int
    output: Path
    runs: Path
    sweep: Sweep

    def files_with(self, wanted: Callable[[dict[str, Any]], object]) -> list[Path]:
        return [file for file in self.files if any(map(wanted, cases_in(file)))]

    def experiment(self, **changes: Any) -> Experiment:
        usual = Experiment(self.files, repeats=self.repeats, sample=self.sample, by_app=False, timeout=60)
        return replace(usual, **changes)

    def run(self, experiments: Mapping[Key, Experiment]) -> dict[Key, Run]:
        """A finished run is used again while its cases, options and engine stay the same."""
        names = ["-".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in experiments]
        folders = dict(
            zip([self.runs / self.name / name for name in names], experiments.values(), strict=True)
        )
        return dict(zip(experiments, self.sweep.run_all(folders, "refresh"), strict=True))

    def checked_run(self, sample: int | None) -> Run:
        """eqsat at default settings with every answer checked, which several studies share."""
        return self.sweep.run(
            self.experiment(check=True, repeats=1, sample=sample), self.runs / "checked", "refresh"
        )

    def write(self, table: pd.DataFrame, name: str) -> None:
        path = self.output / f"{name}.csv"
        write_table(path, table if "repeats" in table else table.assign(repeats=self.repeats))
        print(path)


def in_new_process(function: Callable[..., T], *args: Any) -> T:
    """So that no cache and no peak of memory carries over from an earlier measurement."""
    workers = Workers()
    try:
        return workers.call("", function, *args)
    finally:
        workers.close()


def main(module: str, sample: int | None = None, repeats: int = 3) -> None:
    """Runs `measure(study)` of the module named `experiments.study_NAME`, with these defaults."""
    script = import_module(f"experiments.{module}")  # by name, so that workers can find its functions
    parser = script_parser(script.__doc__)
    add = parser.add_argument
    add(
        "cases", nargs="*", type=Path, metavar="CASES", help="case files to study besides the bundled corpora"
    )
    add("--only", action="store_true", help="leave out the bundled corpora")
    add(
        "--sample",
        type=int,
        default=sample,
        metavar="N",
        help="cases of each file; 0 for all (default: %(default)s)",
    )
    add("--repeats", type=int, default=repeats, metavar="N", help="default: %(default)s")
    add("--jobs", type=int, default=min(os.cpu_count() or 1, 8), metavar="N", help="default: %(default)s")
    add("--dask", metavar="ADDRESS", help="run the sweeps on the Dask cluster with this scheduler")
    add(
        "--runs",
        type=Path,
        default=OUT / "runs",
        metavar="DIR",
        help="for each case's row (default: out/runs)",
    )
    args = parser.parse_args()
    if min(args.repeats, args.jobs) < 1 or (args.sample or 0) < 0:
        parser.error("--repeats and --jobs must be positive, and --sample cannot be negative")
    if args.only and not args.cases:
        parser.error("--only needs case files")
    files = [*([] if args.only else sorted(CORPORA.glob("*.jsonl"))), *args.cases]
    if len({file.stem for file in files}) < len(files):
        parser.error("a corpus is named after its file, so no two files may have the same name")
    try:
        args.output.mkdir(parents=True, exist_ok=True)
        with Sweep(args.jobs, args.dask) as sweep:
            name = module.removeprefix("study_")
            script.measure(
                Study(
                    name, files, args.sample or None, args.repeats, args.jobs, args.output, args.runs, sweep
                )
            )
    except (EqsatError, OSError) as error:
        sys.exit(f"{parser.prog}: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
