"""The affine maps and conditions of the loop nests in `experiments/loop_nests`."""

from __future__ import annotations

from eqsat.bench.engine import Case
from experiments.harvest.programs import harvest_files
from experiments.paths import ROOT


def harvest() -> list[Case]:
    return harvest_files(sorted((ROOT / "experiments" / "loop_nests").glob("*.mlir")))
