"""`eqsat explain`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from pathlib import Path

from eqsat.cli.answering import expression_text
from eqsat.cli.options import add_engine_options, add_extraction_options, add_scope_options, scope_from
from eqsat.errors import EqsatError
from eqsat.workbench.explain import explain_in


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("expr", metavar="EXPR", help="the text, or - to read standard input")
    add("--expect", metavar="RESULT", help="say why this is not the result; the status is then 1")
    add("--graph", type=Path, metavar="OUT.svg", help="draw the e-graph, with the result marked")
    add_scope_options(parser)
    add_engine_options(parser)
    add_extraction_options(parser)


def run(args: Namespace) -> int:
    if args.graph and args.graph.suffix.lower() != ".svg":
        raise EqsatError(f"--graph writes SVG, so the file's name must end in .svg, not {args.graph.name!r}")
    explanation = explain_in(scope_from(args), expression_text(args), args.expect and args.expect.strip())
    print(explanation)
    if args.graph:
        args.graph.write_text(explanation.svg(), encoding="utf-8")
    return int(explanation.expectation is not None and explanation.expectation.verdict != "reached")
