"""The affine maps and conditions of the loop nests in `experiments/loop_nests`."""

from __future__ import annotations

from eqsat.bench.engine import Case
from eqsat.programs import api
from experiments.paths import ROOT


def harvest() -> list[Case]:
    nests = sorted((ROOT / "experiments" / "loop_nests").glob("*.mlir"))
    return [case for nest in nests for case in api.harvest(nest)]
