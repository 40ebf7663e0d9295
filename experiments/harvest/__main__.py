"""Harvests corpora again: python -m experiments.harvest [NAME...]"""

from __future__ import annotations

import subprocess
import sys
from importlib import import_module

from experiments.harvest.found import write_cases
from experiments.paths import CORPORA

NAMES = ("halide", "tvm", "inductor", "mlir", "goals")  # the goals are drawn from the others


def main(names: list[str]) -> None:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"no corpus is named {min(unknown)}; the corpora are {', '.join(NAMES)}")
    if len(names) == 1:
        print(
            write_cases(
                import_module(f"experiments.harvest.{names[0]}_cases").harvest(),
                CORPORA / f"{names[0]}.jsonl",
            )
        )
        return
    for name in names or NAMES:  # a process each, since every compiler brings an LLVM of its own
        subprocess.run([sys.executable, "-m", "experiments.harvest", name], check=True)


if __name__ == "__main__":
    main(sys.argv[1:])
