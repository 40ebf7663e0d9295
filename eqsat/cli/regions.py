"""`eqsat regions`: shows the interval of each buffer that a program reads and writes."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from eqsat.api.scope import Scope
from eqsat.cli.options import add_engine_options, engine_options
from eqsat.cli.program_options import FILE_HELP, add_program_options, print_notes, program_from
from eqsat.programs.footprint import regions_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    add_program_options(parser)
    add_engine_options(parser)


def run(args: Namespace) -> int:
    program = program_from(args.file, args)
    print_notes(program.notes)
    for region in regions_of(program.touches(), Scope(dialect=program.dialect, **engine_options(args))):
        print(region)
    return 0
