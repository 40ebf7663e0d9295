"""Where the experiments read and write."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CORPORA = ROOT / "experiments" / "corpora"
RESULTS = ROOT / "results"
OUT = ROOT / "out"  # ignored by git
