"""Writes the report: python -m experiments.report [DIR]"""

from __future__ import annotations

import sys
from pathlib import Path

import pandas as pd

from experiments.paths import CORPORA, RESULTS
from experiments.report import others, studies
from experiments.report.page import MACHINE, Page

_CAVIAR = "the data of Caviar (Kourta et al., CC 2022, github.com/caviar-trs/caviar)"
# Case files that are not in this repository, and whose they are.
_CREDITS = {
    "apps": "Halide's own `apps/` (MIT licence) as Halide 21 lowers them",
    **dict.fromkeys(("laplacian", "prove_hard", "prove_more", "prove_paper"), _CAVIAR),
}


def write_report(folder: Path) -> Path:
    page = Page(folder)
    for section in (*studies.SECTIONS, *others.SECTIONS):
        section(page)
    if not page.tables:
        sys.exit(f"{folder} has no tables; run a study first")
    body, page.blocks = page.blocks, ["# Results"]
    page.say(
        """`make results` writes this page and every file beside it; see [running
        experiments](../docs/experiments.md). Times are CPU times. A range in parentheses runs from the
        fastest repeat to the slowest."""
    )
    _introduce(page)
    path = folder / "README.md"
    path.write_text("\n\n".join([*page.blocks, *body]) + "\n", encoding="utf-8")
    return path


def _introduce(page: Page) -> None:
    tables = page.tables.values()
    if machines := [table[MACHINE].dropna() for table in tables if set(MACHINE) <= set(table)]:
        for hardware, system, *versions in pd.concat(machines).drop_duplicates().to_numpy():
            software = ", ".join(map(" ".join, zip(MACHINE[2:], versions, strict=True)))
            page.say(f"Measured on {hardware}, {system}, with {software}.")
    bundled = sorted(file.stem for file in CORPORA.glob("*.jsonl"))
    measured = set(page.tables["headline"]["corpus"]) if "headline" in page.tables else set()
    if extra := sorted(measured - set(bundled)):
        sources = {
            credit: _listed([name for name in extra if _CREDITS.get(name) == credit])
            for credit in map(_CREDITS.get, extra)
            if credit
        }
        page.say(
            f"""{_listed(bundled)} are the bundled corpora: what those compilers leave of this project's
            programs, and goals drawn from that. The other files were given to the studies with `CASES=`.
            {" ".join(f"For {names} the source is {credit}." for credit, names in sources.items())}"""
        )


def _listed(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


if __name__ == "__main__":
    print(write_report(Path(sys.argv[1]) if sys.argv[1:] else RESULTS))
