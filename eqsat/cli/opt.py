"""`eqsat opt`: optimises the arithmetic of a whole program."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace

from eqsat.cli.options import engine_options
from eqsat.cli.program_options import (
    FILE_HELP,
    add_program_engine_options,
    add_program_options,
    print_notes,
    write_output,
)
from eqsat.programs import optimise
from eqsat.programs.report import MOST_WINS

UNCONFIRMED = 1


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help=FILE_HELP)
    add("-o", "--output", metavar="OUT", help="the file to write (default: standard output)")
    add_program_options(parser)
    add("--target", help="generic, x86 or arm: also rewrite vector arithmetic with its intrinsics")
    add("--no-share", action="store_true", help="do not name repeated sub-terms with lets")
    add("--wins", type=int, default=MOST_WINS, metavar="N", help="list this many wins (default: %(default)s)")
    add_program_engine_options(parser)


def run(args: Namespace) -> int:
    result = optimise(
        args.file,
        format=args.format,
        halide_version=args.halide_version,
        target=args.target,
        share=not args.no_share,
        **engine_options(args),
    )
    print_notes(result.notes)
    write_output(result.text, args.output)
    # The report stays out of the program's way.
    print(result.report(max(args.wins, 0)), file=sys.stderr if args.output in (None, "-") else sys.stdout)
    return UNCONFIRMED if result.checked["unknown"] else 0
