"""`eqsat harvest`: writes the expressions and facts of programs as a case file."""

from __future__ import annotations

import json
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from eqsat.cli.program_options import FILE_HELP, add_program_options, print_notes, program_from, write_output
from eqsat.errors import EqsatError
from eqsat.programs.cases import MOST_FACTS, cases_of


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help=FILE_HELP)
    add("-o", "--output", metavar="OUT", help="the case file to write (default: standard output)")
    facts = "keep this many facts a case, the nearest (default: %(default)s)"
    add("--most-facts", type=int, default=MOST_FACTS, metavar="N", help=facts)
    add_program_options(parser)


def run(args: Namespace) -> int:
    if args.most_facts < 0:
        raise EqsatError("--most-facts cannot be negative")
    if args.output and any(
        Path(args.output).resolve() == Path(path).resolve() for path in args.files if path != "-"
    ):
        raise EqsatError(f"{args.output} is also an input; the cases would replace it")
    lines, notes = [], []
    stems: Counter[str] = Counter()
    for path in args.files:
        program = program_from(path, args)
        notes += program.notes
        stem = "stdin" if path == "-" else Path(path).stem
        stems[stem] += 1
        app = stem if stems[stem] == 1 else f"{stem}~{stems[stem]}"  # ids stay distinct
        lines += [json.dumps(case) + "\n" for case in cases_of(program, app, args.most_facts)]
    print_notes(notes)
    write_output("".join(lines), args.output)
    return 0
