"""Checks each operator's meaning against code that Halide compiles and runs; writes intrinsic_meanings.csv.

At 8 bits it tries every pair of operands, with every shift amount. At wider types it tries edge and random
values. It leaves out the points where the result is undefined.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Iterator, Sequence
from itertools import product
from random import Random

from halide import HalideError

from eqsat.engine.fixed.widen import may_not_overflow
from eqsat.engine.fixed.witness import interesting_value
from eqsat.errors import EqsatError
from eqsat.terms.evaluate import INTEGERS
from eqsat.terms.intrinsics import CAST, DEFINITIONS, SATURATING_CAST
from eqsat.terms.printer import show
from eqsat.terms.targets import kind_of
from eqsat.terms.term import Term, var
from eqsat.terms.typed import TypedOp, apply, cast
from eqsat.terms.widths import FIXED
from experiments.tables import script_parser, write_table
from verify.fixed_point_halide import run

_NOT_IN_PYTHON = "sorted_avg"


def calls() -> Iterator[Term]:
    """Each operator over variables, at every signature that it has."""
    for kind, definition in DEFINITIONS.items():
        for types in (
            product(FIXED, repeat=len(definition.operands.split())) if kind != _NOT_IN_PYTHON else ()
        ):
            operands = tuple(map(var, "abc", types))
            try:
                call = apply(kind, *operands)
            except EqsatError:
                continue
            if call.args == operands and not (kind == "abs" and not types[0].signed):
                yield call
    for kind, source, result in product((CAST, SATURATING_CAST), FIXED, FIXED):
        if source is not result:
            yield cast(result, var("a", source), kind)


def _rows(call: Term, samples: int) -> list[tuple[int, ...]]:
    definition, types = DEFINITIONS.get(kind_of(call)), [arg.type for arg in call.args]
    ranges = [range(type_.low, type_.high + 1) for type_ in types]
    has_amount = definition is not None and "pow2" in definition.value
    if has_amount:
        ranges[-1] = range(max(-2 * types[0].bits, types[-1].low), 2 * types[0].bits)
    if all(type_.bits == 8 for type_ in types):
        return list(product(*ranges))
    random, powers = Random(0), [0, *(sign << n for n in range(64) for sign in (1, -1))]
    columns = [[interesting_value(type_, random, powers) for _ in range(samples)] for type_ in types]
    if has_amount:
        columns[-1] = random.choices(ranges[-1], k=samples)
    return list(zip(*columns, strict=True))


def compare(call: Term, samples: int) -> dict[str, object]:
    op = call.op
    assert isinstance(op, TypedOp) and op.meaning
    rows = [row for row in _rows(call, samples) if op.defined is None or op.defined(INTEGERS, *row)]
    if may_not_overflow(call):  # Halide does not define these where they overflow
        exact = getattr(operator, op.kind.removeprefix("widen_right_"))
        rows = [row for row in rows if op.meaning(INTEGERS, *row) == exact(*row)]
    note = ""
    try:
        theirs = run(call, dict(zip(call.args, zip(*rows, strict=True), strict=True)))
    except HalideError as error:  # it widens a 64-bit multiply to 128 bits, and has no literals that wide
        rows, theirs, note = [], [], f"Halide cannot compile this: {str(error).strip()}"
    wrong = [
        (row, value) for row, value in zip(rows, theirs, strict=True) if op.meaning(INTEGERS, *row) != value
    ]
    example = f"Halide gives {wrong[0][1]} at {wrong[0][0]}" if wrong else note
    types = " ".join(arg.type.name for arg in call.args)
    return {
        "call": show(call),
        "types": types,
        "points": len(rows),
        "disagreements": len(wrong),
        "remark": example,
    }


def main(argv: Sequence[str] | None = None) -> int:
    parser = script_parser(__doc__)
    parser.add_argument(
        "--samples", type=int, default=5_000, help="points for each signature wider than 8 bits"
    )
    args = parser.parse_args(argv)
    rows = [compare(call, args.samples) for call in calls()]
    write_table(args.output / "intrinsic_meanings.csv", rows)
    wrong = [row for row in rows if row["disagreements"]]
    for row in wrong:
        print(row)
    points = sum(int(str(row["points"])) for row in rows)
    ran = sum(bool(row["points"]) for row in rows)
    print(f"Halide compiles {ran} of {len(rows)} signatures; {ran - len(wrong)} agree, on {points:,} points")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
