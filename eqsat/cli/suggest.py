"""`eqsat suggest`: mines proved rules from case files."""

from __future__ import annotations

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from dataclasses import replace

from eqsat.api.cases import case_lines
from eqsat.api.scope import Scope
from eqsat.cli import BAD_INPUT
from eqsat.cli.options import add_engine_options, engine_options
from eqsat.errors import EqsatError
from eqsat.terms.ops import DEFAULT_DIALECT, DIALECTS
from eqsat.terms.term import walk
from eqsat.workbench.halide_rules import as_halide
from eqsat.workbench.suggest import MAX_SIZE, Improvement, Suggestion, gaps, improvements, suggest


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="CASES", help="case files, or - for standard input")
    add(
        "--syntax",
        choices=("eqsat", "halide"),
        default="eqsat",
        help="how to write the rules (default: eqsat)",
    )
    add("--gaps", action="store_true", help="mine what eqsat lacks, from the cases whose `best` it misses")
    add("--top", type=int, metavar="N", help="print only the N rules that save the most")
    add(
        "--max-size",
        type=int,
        default=MAX_SIZE,
        metavar="N",
        help="most operators on a left side (default: %(default)s)",
    )
    add(
        "--dialect",
        choices=DIALECTS,
        default=DEFAULT_DIALECT,
        help="for cases that name none (default: %(default)s)",
    )
    add_engine_options(parser)


def run(args: Namespace) -> int:
    if args.top is not None and args.top < 1:
        raise EqsatError(f"--top must be at least 1, not {args.top}")
    scope = Scope(dialect=args.dialect, **engine_options(args))
    cases, status = [], 0
    for path in args.files:
        for line in case_lines(path):
            place = f"{path}:{line.number}"
            try:
                case = line.case()
                query = scope.query(case)
                if any(term.type.bits for term in walk(query.term)):
                    raise EqsatError("rules are not suggested for fixed-width types")
                best = case.get("best") if args.gaps else None
                better = (
                    query.term if best is None else scope.query(case | {"expr": best}, query.term.type).term
                )
                cases.append(Improvement(place, query, better))
            except EqsatError as error:
                _note(f"eqsat: {place}: {error}")
                status = BAD_INPUT
    if args.gaps:
        found = gaps([case for case in cases if case.better is not case.query.term], scope)
    else:
        found = improvements([(case.case, case.query) for case in cases], scope)
    suggestions = suggest(found, args.max_size, _note)
    entries = list(_halide(suggestions) if args.syntax == "halide" else _native(suggestions))[: args.top]
    for entry in entries:
        print(entry)
    _note(f"cases read: {len(cases):,}; rules proved: {len(entries):,}")
    return status


def _note(line: str) -> None:
    print(line, file=sys.stderr, flush=True)


def _evidence(suggestion: Suggestion) -> str:
    saved = suggestion.saved
    lets = f", {len(suggestion.through_lets)} through lets" if suggestion.through_lets else ""
    example = json.dumps(saved.most_common(1)[0][0])[1:-1]  # a file's name cannot break out of the comment
    return f"operators saved: {saved.total()}; cases: {len(saved)}{lets}; see {example}"


def _native(suggestions: list[Suggestion]) -> Iterator[str]:
    dialect = None
    for number, suggestion in enumerate(suggestions, start=1):
        rule = replace(suggestion.rule, name=f"suggested-{number}")
        setting, dialect = f"dialect {rule.dialect}\n" * (rule.dialect != dialect), rule.dialect
        yield f"{setting}# {_evidence(suggestion)}\n{rule}"


def _halide(suggestions: list[Suggestion]) -> Iterator[str]:
    texts = [as_halide(suggestion.rule) for suggestion in suggestions]
    if None in texts:
        _note(f"left out, as Halide cannot express them or divides otherwise: {texts.count(None)}")
    return (f"// {_evidence(s)}\n{text} ||" for s, text in zip(suggestions, texts, strict=True) if text)
