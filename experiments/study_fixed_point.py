"""Lifts the fixed-point kernels, against what Halide prints for them; writes fixed_point.csv.

Both are priced by the generic target's table, with a shared sub-term paid for once.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from random import Random
from time import process_time

import pandas as pd

import eqsat
from eqsat.engine.fixed.witness import interesting_value
from eqsat.smt.check import check_equal
from eqsat.smt.solve import BRIEF
from eqsat.terms.evaluate import evaluate_all
from eqsat.terms.printer import show
from eqsat.terms.targets import GENERIC, TARGETS
from eqsat.terms.term import Term, variables, walk
from experiments.fixed_point_kernels import Kernel, kernels
from experiments.tables import script_parser, write_table
from verify.fixed_point_halide import lifted_by_halide

_POINTS = 300


def agree(*terms: Term) -> bool:
    """Whether the terms have one value at each of many edge and random points."""
    order, names, random = walk(*terms), variables(*terms), Random(0)
    for _ in range(_POINTS):
        values = evaluate_all(order, {x.value: interesting_value(x.type, random, [0, 128]) for x in names})
        if len({values[term] for term in terms}) > 1:
            return False
    return True


def measure(chosen: Sequence[Kernel], prove: bool) -> pd.DataFrame:
    terms = [kernel.term for kernel in chosen]
    eqsat.lift_many(terms, dialect="halide")  # the first batch also loads egglog and the rules
    lifted, columns = {}, {}
    for target in TARGETS:
        started = process_time()
        lifted[target] = eqsat.lift_many(terms, dialect="halide", target=target)
        columns[f"{target}_ms_per_kernel"] = round(1000 * (process_time() - started) / len(terms), 2)
    lowered = eqsat.lower_many([result.term for result in lifted["generic"]], dialect="halide")
    rows = []
    for number, kernel in enumerate(chosen):
        ours, theirs, plain = lifted["generic"][number], lifted_by_halide(kernel.term), lowered[number]
        rows.append(
            {
                "kernel": kernel.name,
                "family": kernel.family,
                "variant": kernel.variant,
                "input_cost": ours.input_cost,
                "halide_cost": GENERIC.cost(theirs),
                **{f"{target}_cost": results[number].cost for target, results in lifted.items()},
                "lowered_cost": plain.cost,
                "all_agree": agree(
                    kernel.term, plain.term, *[results[number].term for results in lifted.values()]
                ),
                "halide_agrees": agree(kernel.term, theirs),
                "round_trip_z3": check_equal(kernel.term, plain.term, effort=BRIEF).status if prove else "",
                "lifted": ours.result,
                "halide": show(theirs, "halide"),
            }
        )
    return pd.DataFrame(rows).assign(**columns)


def main(argv: Sequence[str] | None = None) -> int:
    parser = script_parser(__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take only every Nth kernel")
    parser.add_argument("--no-z3", action="store_true", help="check the round trips by evaluation alone")
    args = parser.parse_args(argv)
    table = measure(list(kernels())[:: max(args.every, 1)], prove=not args.no_z3)
    write_table(args.output / "fixed_point.csv", table)
    for title, rows in (("as written", table[table.variant == 0]), ("regrouped", table[table.variant > 0])):
        gain = rows.halide_cost - rows.generic_cost
        print(
            f"{len(rows)} kernels {title}: cheaper than Halide's on {(gain > 0).sum()},"
            f" dearer on {(gain < 0).sum()};"
            f" total cost {rows.generic_cost.sum():g} against {rows.halide_cost.sum():g}"
        )
    print(f"{table.all_agree.sum()} round trips agree; Z3: {table.round_trip_z3.value_counts().to_dict()}")
    print(f"{table.generic_ms_per_kernel.iloc[0]} ms a kernel")
    return int(not table.all_agree.all() or (table.round_trip_z3 == "refuted").any())


if __name__ == "__main__":
    sys.exit(main())
