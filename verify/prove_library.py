"""Proves every rule of the library, without the cache, and writes rule_proofs.csv."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from time import process_time

from eqsat.language.library import library, typed_library
from eqsat.smt.verify import never_applies, prove_rule
from experiments.tables import script_parser, write_table


def main(argv: Sequence[str] | None = None) -> int:
    args = script_parser(__doc__).parse_args(argv)
    rows, failures, start = [], 0, process_time()
    for rule in library() + typed_library():
        before = process_time()
        check = prove_rule(rule)
        status = "never applies" if check.status == "proved" and never_applies(rule) else check.status
        seconds = f"{process_time() - before:.3f}"
        rows.append(
            {
                "file": rule.file,
                "rule": rule.name,
                "status": status,
                "method": check.method,
                "cpu_seconds": seconds,
            }
        )
        if status != "proved":
            failures += 1
            print(f"{rule.place}: {status} {rule.name} {check.counterexample or ''}")
    write_table(args.output / "rule_proofs.csv", rows)
    print(f"{len(rows) - failures} of {len(rows)} rules proved in {process_time() - start:.1f} s")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
