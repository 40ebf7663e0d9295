"""What Halide leaves of the pipelines in `experiments/pipelines`."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from eqsat.bench.engine import Case
from eqsat.bench.experiment import evenly_spaced
from eqsat.programs import api
from experiments.pipelines import PIPELINES, lower

CASES_PER_PIPELINE = 40  # all of them would fill tens of megabytes


def harvest(most: int | None = CASES_PER_PIPELINE) -> list[Case]:
    cases: list[Case] = []
    with TemporaryDirectory() as folder:
        for name in PIPELINES:
            statement = Path(folder, f"{name}.stmt")
            statement.write_text(lower(name), encoding="utf-8")
            cases += evenly_spaced(api.harvest(statement, halide_version=21), most)
    return cases
