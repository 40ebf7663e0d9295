"""`eqsat lift`, and what `eqsat lower` shares with it."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from eqsat.api.fixed_point import Selected, select_many
from eqsat.api.scope import Scope
from eqsat.cli.answering import add_input_arguments, answer_cases, answer_one
from eqsat.engine.query import Query
from eqsat.errors import EqsatError
from eqsat.terms.targets import TARGETS
from eqsat.terms.types import FIXED_WIDTH

NOT_LOWERED = 1


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser, "EXPR")
    add = parser.add_argument
    add(
        "--target",
        choices=TARGETS,
        default="generic",
        help="the intrinsics and prices (default: %(default)s)",
    )
    add("--no-overflow", action="store_true", help="i32 and i64 arithmetic never overflows, as in Halide")


def run(args: Namespace) -> int:
    if args.cost != "ops":
        raise EqsatError(f"{args.command} takes its prices from --target, not from --cost")
    if args.cases is not None:
        return answer_cases(args, _select, FIXED_WIDTH)
    result: Selected = answer_one(args, _select, FIXED_WIDTH)
    print(result)
    if result.remaining:
        print(f"eqsat: cannot lower {', '.join(result.remaining)} within 64-bit lanes", file=sys.stderr)
    return NOT_LOWERED if result.remaining else 0


def _select(args: Namespace, scope: Scope, queries: list[Query]) -> list[Selected]:
    return select_many(scope, queries, args.target, args.command == "lower", args.no_overflow)
