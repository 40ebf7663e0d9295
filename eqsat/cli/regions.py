"""`eqsat regions`: shows the interval of each buffer that a program reads and writes."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from eqsat.api.scope import Scope
from eqsat.cli.options import engine_options
from eqsat.cli.program_options import (
    FILE_HELP,
    add_program_engine_options,
    add_program_options,
    print_notes,
    program_from,
)
from eqsat.programs.footprint import regions_of


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=FILE_HELP)
    add_program_options(parser)
    add_program_engine_options(parser)


def run(args: Namespace) -> int:
    program = program_from(args.file, args)
    print_notes(program.notes)
    options = engine_options(args)
    options.setdefault("effort", program.effort)
    for region in regions_of(program.touches(), Scope(dialect=program.dialect, **options)):
        print(region)
    return 0
