"""Audits the rules in a copy of Halide's source, in each dialect; writes halide_audit.csv."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from time import process_time

from eqsat.workbench.audit import Finding, audit
from eqsat.workbench.halide_rules import read_halide_rules
from experiments.tables import script_parser, write_table

COLUMNS = ("vector", "float", "unsupported", "proved", "proved_in_context", "refuted", "unknown")


def column(finding: Finding) -> str:
    assert finding.halide is not None
    if finding.halide.kind != "scalar":
        return finding.halide.kind
    return "proved_in_context" if finding.relies_on else finding.status


def main(argv: Sequence[str] | None = None) -> int:
    parser = script_parser(__doc__)
    parser.add_argument("source", type=Path, help="Halide's checkout, or a folder with its Simplify_*.cpp")
    parser.add_argument("--version", required=True, help="which Halide it is, for the table")
    args = parser.parse_args(argv)
    paths = sorted([*args.source.glob("Simplify_*.cpp"), *args.source.glob("src/Simplify_*.cpp")])
    if not paths:
        parser.error(f"{args.source} has no Simplify_*.cpp")
    rows = []
    for dialect in ("halide", "floor", "trunc"):
        start = process_time()
        sources = [read_halide_rules(path.read_text("utf-8-sig"), path.name, dialect) for path in paths]
        counts = Counter(map(column, audit(sources)))
        scalar = counts.total() - counts["vector"] - counts["float"]
        rows.append(
            {"version": args.version, "dialect": dialect, "rules": counts.total(), "scalar": scalar}
            | {"read": scalar - counts["unsupported"], **{name: counts[name] for name in COLUMNS}}
            | {"cpu_seconds": f"{process_time() - start:.1f}"}
        )
        print(", ".join(f"{key} {value}" for key, value in rows[-1].items()))
    write_table(args.output / "halide_audit.csv", rows)
    return 0


if __name__ == "__main__":
    sys.exit(main())
