"""`eqsat simplify`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from eqsat.api.results import Simplification
from eqsat.api.scope import Scope
from eqsat.cli.answering import add_input_arguments, answer_cases, answer_one
from eqsat.cli.options import add_extraction_options
from eqsat.engine.query import Query


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser, "EXPR")
    add_extraction_options(parser)


def run(args: Namespace) -> int:
    if args.cases is not None:
        return answer_cases(args, _simplify)
    print(answer_one(args, _simplify))
    return 0


def _simplify(args: Namespace, scope: Scope, queries: list[Query]) -> list[Simplification]:
    return scope.simplify_many(queries)
