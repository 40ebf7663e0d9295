"""The `eqsat` command. Each subcommand is a module with `add_arguments(parser)` and `run(args) -> status`."""

from __future__ import annotations

import argparse
import gc
import os
import re
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec, module_from_spec

from eqsat.errors import EqsatError

COMMANDS = {
    "simplify": "simplify an expression, or a case file, under facts",
    "prove": "decide whether a condition always holds",
    "verify": "prove rules with Z3: the library's, yours or Halide's",
    "explain": "show the facts and rules behind a result, or why a fold did not happen",
    "suggest": "mine proved rules from what a compiler left unsimplified",
    "opt": "optimise the arithmetic of a Halide .stmt or MLIR file",
    "harvest": "write the expressions and facts of programs as a case file",
    "regions": "show the interval of each buffer that a program reads and writes",
    "lift": "turn widened fixed-point arithmetic into intrinsics",
    "lower": "turn fixed-point intrinsics into plain arithmetic",
    "bench": "measure time and operator counts on case files",
    "plot": "plot a benchmark run",
    "compare": "show what changed between two benchmark runs",
}
BAD_INPUT, INTERRUPTED, PIPE_CLOSED = 2, 130, 141

_OBJECTS_BETWEEN_COLLECTIONS = 100_000  # more than the imports make
_OPTION = re.compile(r"-[ho]?|--(?:[a-z][a-z0-9-]+(?:=.*)?)?", re.DOTALL)


def command() -> int:
    """`main`, in a process of its own, which can be tuned for a short life."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start threads that nothing here uses
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    if sys.argv[1:2] != ["bench"] and (package := find_spec("egglog")):  # a user's engine may need all of it
        # Its `__init__` takes a third of a short run, and only `egglog.bindings` is used.
        sys.modules.setdefault("egglog", module_from_spec(package))
    status = main()
    gc.freeze()  # spares the collection at exit
    return status


def main(argv: Sequence[str] | None = None) -> int:
    try:
        status = _run(sys.argv[1:] if argv is None else list(argv))
        sys.stdout.flush()
        return status
    except EqsatError as error:
        print(f"eqsat: {error}", file=sys.stderr)
        return BAD_INPUT
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again at exit
        return PIPE_CLOSED
    except OSError as error:
        print(f"eqsat: {error.filename or 'error'}: {error.strerror}", file=sys.stderr)
        return BAD_INPUT


def _run(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="eqsat", description="Simplify and prove compilers' integer arithmetic."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        options = commands.add_parser(name, help=summary, description=summary)
        if argv[:1] == [name]:  # the other commands' imports would only slow the start
            module = import_module(f"eqsat.cli.{name}")
            module.add_arguments(options)
            options.set_defaults(run=module.run)
    # argparse takes anything with a leading space for a value, so `-x + 1` is not read as an option.
    args = parser.parse_args([f" {a}" if a.startswith("-") and not _OPTION.fullmatch(a) else a for a in argv])
    return int(args.run(args))
