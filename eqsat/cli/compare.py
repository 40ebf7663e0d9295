"""`eqsat compare`: what a change did, regressions first."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("before", metavar="DIR", help="the run before the change")
    add("after", metavar="DIR", help="the run after it")
    add("--show", type=int, default=10, metavar="N", help="cases to list of each kind (default: %(default)s)")


def run(args: Namespace) -> int:
    """Exits 1 if any case got worse."""
    from eqsat.bench.comparison import changes, shared_cases  # pandas is slow to import
    from eqsat.bench.tables import load_run
    from eqsat.bench.text import change_table, one_line

    before, after = load_run(args.before), load_run(args.after)
    old, new = shared_cases(before, after)
    changed = changes(old, new)
    for title, rows in ("worse", changed[changed["worse"]]), ("better", changed[~changed["worse"]]):
        print(f"{len(rows):,} of {len(old):,} cases got {title}")
        for row in rows.head(max(args.show, 0)).to_dict("records"):
            size = f" ({row['operators']:+,.0f} operators)" if row["operators"] else ""
            print(f"  {one_line(row['corpus'])}: {one_line(row['id'])}{size}")
            print(f"    before: {one_line(row['before'])}\n    after:  {one_line(row['after'])}")
    print(f"\n{change_table(old, new)}")
    for one in before, after:
        if len(one.cases) > len(old):
            print(f"Left out: {len(one.cases) - len(old):,} cases that only {one.folder} has.")
    if before.machine["hardware"] != after.machine["hardware"]:
        print("The runs are from different machines, so their times do not compare.")
    return int(changed["worse"].any())
