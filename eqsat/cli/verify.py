"""`eqsat verify`: proves rules."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from collections import Counter

from eqsat.language.library import library
from eqsat.language.reader import read_rules
from eqsat.smt.verify import never_applies, prove_rule


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help="rule files (default: the library)")
    parser.add_argument("--quiet", action="store_true", help="leave out the rules that are proved")


def run(args: Namespace) -> int:
    rules = [rule for file in args.files for rule in read_rules(file)] if args.files else library()
    counts: Counter[str] = Counter()
    for rule in rules:
        check = prove_rule(rule)
        counts[check.status] += 1
        note = f": {check.counterexample}" if check.counterexample else ""
        if check.status == "proved" and never_applies(rule):
            note = ": its guard can never hold"
        if note or check.status != "proved" or not args.quiet:
            print(f"{rule.place}: {check.status} {rule.name}{note}", flush=True)
    print(", ".join(f"{counts[status]} {status}" for status in ("proved", "refuted", "unknown")))
    return int(counts["proved"] != len(rules))
