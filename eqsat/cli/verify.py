"""`eqsat verify`: proves rules, in eqsat's syntax or Halide's."""

from __future__ import annotations

import re
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections import Counter
from collections.abc import Iterator
from importlib.resources import files
from itertools import count
from pathlib import Path

from eqsat.api.cases import open_text
from eqsat.errors import EqsatError
from eqsat.smt.verify import smt2_script
from eqsat.terms.ops import DIALECTS
from eqsat.terms.printer import show
from eqsat.workbench.audit import STATUSES, Finding, audit, read_any
from eqsat.workbench.halide_rules import halide_guard
from eqsat.workbench.repair import find_guard


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="*",
        metavar="FILE",
        help="rule files, or text with Halide's rewrite(...) calls (default: the library)",
    )
    add("--dialect", choices=DIALECTS, help="read / and %% as this dialect's, whatever a file says")
    add("--smt2", type=Path, metavar="DIR", help="write each rule's proof obligation there")
    add("--repair", action=BooleanOptionalAction, default=True, help="propose a guard for a refuted rule")
    add("--quiet", action="store_true", help="leave out the rules that are proved")


def run(args: Namespace) -> int:
    sources = [read_any(text, name, args.dialect) for name, text in _texts(args.files)]
    if not any(sources):
        raise EqsatError(f"no rules in {', '.join(args.files)}")
    if args.smt2:
        args.smt2.mkdir(parents=True, exist_ok=True)
    counts: Counter[str] = Counter()
    written: set[str] = set()
    for finding in audit(sources):
        counts[finding.status] += 1
        if finding.status != "proved" or finding.never_applies or finding.relies_on or not args.quiet:
            print(finding, flush=True)
        if finding.status == "refuted" and args.repair:
            print(f"  {_repair(finding)}")
        if args.smt2 and finding.rule:
            script = smt2_script(finding.rule, undefined_variables=finding.halide is None)
            (args.smt2 / _file_name(finding, written)).write_text(script, encoding="utf-8")
    print(", ".join(f"{counts[s]} {s}" for s in STATUSES if counts[s] or s != "unsupported"))
    return int(counts["proved"] != counts.total())


def _texts(paths: list[str]) -> Iterator[tuple[str, str]]:
    for path in paths:
        with open_text(path) as file:
            text = file.read()
        if "\0" in text:
            raise EqsatError(f"{path}: not UTF-8 text")
        yield path, text.encode(errors="surrogateescape").decode(errors="replace")
    if not paths:
        for entry in sorted(files("eqsat.rules").iterdir(), key=lambda entry: entry.name):
            if entry.name.endswith(".rules"):
                yield f"rules/{entry.name}", entry.read_text(encoding="utf-8")


def _repair(finding: Finding) -> str:
    assert finding.rule is not None
    guard = find_guard(finding.rule, undefined_variables=finding.halide is None)
    if guard is None:
        return "no guard of signs, order and divisibility was found to repair it"
    text = (halide_guard if finding.halide else show)(guard, finding.rule.dialect)
    return f"proved with the further guard: {text}"


def _file_name(finding: Finding, taken: set[str]) -> str:
    """The rule's file and line, numbered if several rules share them."""
    stem = re.sub(r"[^\w.-]", "-", Path(finding.place).name)
    name = next(name for n in count(1) if (name := f"{stem}{f'-{n}' * (n > 1)}.smt2") not in taken)
    taken.add(name)
    return name
