"""The options, and the output, that the commands on whole programs share."""

from __future__ import annotations

import os
import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from pathlib import Path
from shutil import copymode

from eqsat.cli.options import add_engine_options
from eqsat.engine.query import DEFAULT_EFFORT, MAX_EFFORT
from eqsat.programs.program import FORMATS, Program, encoded, open_program, origin_of, read_text

FILE_HELP = "a Halide .stmt or MLIR file, or - for standard input"


def add_program_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--format", choices=FORMATS, help="by default, from the file's suffix or from how it starts")
    add(
        "--halide-version",
        metavar="N",
        help="which Halide wrote the file: up to 21 a loop has (min, extent); on main it has (min, max)",
    )


def add_program_engine_options(parser: ArgumentParser) -> None:
    add_engine_options(parser)
    effort = next(action for action in parser._actions if action.dest == "effort")
    effort.default = SUPPRESS
    effort.help = (
        f"trade time for strength, 0 to {MAX_EFFORT} (default: 0 for .stmt, {DEFAULT_EFFORT} for MLIR)"
    )


def program_from(path: str, args: Namespace) -> Program:
    return open_program(read_text(path), origin_of(path), args.format, args.halide_version)


def print_notes(notes: list[str]) -> None:
    for note in dict.fromkeys(notes):
        print(f"note: {note}", file=sys.stderr)


def write_output(text: str, path: str | None) -> None:
    """Writes to standard output, or replaces a file in one step, so that a failure leaves it as it was."""
    if path is None or path == "-":
        sys.stdout.buffer.write(encoded(text))
        sys.stdout.buffer.flush()
        return
    if Path(path).exists() and not Path(path).is_file():  # such as /dev/null, which must not be replaced
        Path(path).write_bytes(encoded(text))
        return
    destination = Path(path).resolve()
    draft = destination.with_name(f".{destination.name}.{os.getpid()}.tmp")
    try:
        draft.write_bytes(encoded(text))
        if destination.exists():
            copymode(destination, draft)
        draft.replace(destination)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        draft.unlink(missing_ok=True)
