"""The command-line options that several commands share."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace

from eqsat.api.scope import Scope
from eqsat.api.settings import EXTRACTIONS, Options
from eqsat.engine.query import DEFAULT_EFFORT, MAX_EFFORT
from eqsat.errors import EqsatError
from eqsat.terms.ops import DEFAULT_DIALECT, DIALECTS


def add_scope_options(parser: ArgumentParser) -> None:
    """What the names and operators of an expression mean, and what is known of them."""
    add = parser.add_argument
    add("--fact", action="append", default=[], help="a condition that holds; may be repeated")
    add(
        "--dialect",
        choices=DIALECTS,
        default=DEFAULT_DIALECT,
        help="what / and %% mean (default: %(default)s)",
    )
    add(
        "--var",
        action="append",
        default=[],
        metavar="NAME:TYPE",
        help="a name's type, such as p:bool or a:u8",
    )


def add_engine_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--rules", action="append", default=[], metavar="FILE", help="prove these rules, then use them too")
    add("--without", action="append", default=[], metavar="NAME", help="leave out a rule or a rule file")
    add("--cost", default="ops", metavar="MODEL", help="ops (default), latency, or a TOML file of weights")
    effort = f"trade time for strength, 0 to {MAX_EFFORT} (default: %(default)s)"
    add("--effort", type=int, default=DEFAULT_EFFORT, metavar="N", help=effort)
    add("--check", action="store_true", help="have Z3 confirm each answer")


def add_extraction_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--extraction", choices=EXTRACTIONS, default="tree", help="dag and exact pay once for a shared term")
    add("--canonical", action="store_true", help="print one form whatever the order of the operands")


def engine_options(args: Namespace) -> Options:
    """The API's options, from whichever of the options above the command has."""
    return {key: getattr(args, key) for key in Options.__annotations__ if key in args}  # type: ignore[return-value]


def scope_from(args: Namespace) -> Scope:
    types = {}
    for declaration in args.var:
        name, colon, type_name = declaration.rpartition(":")
        if not colon:
            raise EqsatError(f"--var takes NAME:TYPE, such as p:bool, not {declaration!r}")
        types[name.strip()] = type_name.strip()
    return Scope(args.fact, args.dialect, types=types, **engine_options(args))
