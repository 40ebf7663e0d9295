"""Runs `eqsat harvest`, which reads both Halide's statements and MLIR."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from eqsat.api.cases import read_cases
from eqsat.bench.engine import Case
from eqsat.cli import main


def harvest_files(files: Iterable[Path], *options: str) -> list[Case]:
    with TemporaryDirectory() as folder:
        output = Path(folder, "cases.jsonl")
        if status := main(["harvest", *map(str, files), "-o", str(output), *options]):
            raise SystemExit(status)
        return [*read_cases(output)]
