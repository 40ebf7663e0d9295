"""Proves or refutes each pattern of Halide's intrinsic finder at each type; writes halide_intrinsics.csv.

A pattern that is refuted gives either a wrong value or an undefined shift, at the point that is shown.
"""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from eqsat.language.reader import read_rules
from eqsat.language.rule import Rule
from eqsat.smt.verify import prove_rule
from experiments.tables import script_parser, write_table

PATTERNS = Path(__file__).with_name("halide_intrinsics.rules")


def findings(rules: Sequence[Rule]) -> Iterator[dict[str, object]]:
    """One row for each pattern, with the counterexample at its first refuted type."""
    for family, group in groupby(rules, key=lambda rule: rule.family):
        checks = [(rule, prove_rule(rule, undefined_variables=False)) for rule in group]
        counts = Counter(check.status for _, check in checks)
        row: dict[str, object] = {
            "pattern": family,
            **{s: counts[s] for s in ("proved", "refuted", "unknown")},
        }
        row |= {"fault": "", "instance": "", "counterexample": ""}
        for rule, check in reversed(checks):
            if (example := check.counterexample) and example.sides:
                fault = "undefined shift" if example.sides[1] is None else "wrong value"
                row |= {"fault": fault, "instance": str(rule), "counterexample": str(example)}
        yield row


def main(argv: Sequence[str] | None = None) -> int:
    args = script_parser(__doc__).parse_args(argv)
    rows = []
    for row in findings(read_rules(PATTERNS)):
        rows.append(row)
        if row["refuted"]:
            print(f"{row['fault']}: {row['instance']}\n  {row['counterexample']}", flush=True)
        if row["unknown"]:
            print(f"{row['pattern']}: not decided at {row['unknown']} of its types", flush=True)
    write_table(args.output / "halide_intrinsics.csv", rows)
    refuted = sum(bool(row["refuted"]) for row in rows)
    undecided = sum(bool(row["unknown"] and not row["refuted"]) for row in rows)
    proved = len(rows) - refuted - undecided
    print(f"{len(rows)} patterns: {proved} proved, {refuted} refuted, {undecided} unknown")
    return 0


if __name__ == "__main__":
    sys.exit(main())
