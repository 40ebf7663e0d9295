"""`eqsat prove`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from eqsat.api.results import Proof
from eqsat.api.scope import Scope
from eqsat.cli.answering import add_input_arguments, answer_cases, answer_one
from eqsat.engine.query import Query
from eqsat.terms.printer import show
from eqsat.terms.term import const
from eqsat.terms.types import BOOL


def add_arguments(parser: ArgumentParser) -> None:
    add_input_arguments(parser, "GOAL")


def run(args: Namespace) -> int:
    if args.cases is not None:
        return answer_cases(args, _prove, BOOL)
    proof: Proof = answer_one(args, _prove, BOOL)
    print(proof.verdict)
    for truth, point in (proof.witnesses or {}).items():
        print(f"  {truth} at {', '.join(f'{name} = {show(const(value))}' for name, value in point.items())}")
    return 0


def _prove(args: Namespace, scope: Scope, queries: list[Query]) -> list[Proof]:
    return scope.prove_many(queries)
