"""What the commands that answer one expression or a case file have in common."""

from __future__ import annotations

import json
import signal
import sys
from argparse import ArgumentParser, Namespace
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from time import perf_counter
from typing import Any, NamedTuple

from eqsat.api.batch import CHUNK, chunks
from eqsat.api.cases import CaseLine, case_lines
from eqsat.api.scope import Scope
from eqsat.cli.options import add_engine_options, add_scope_options, scope_from
from eqsat.engine.query import Query
from eqsat.errors import EqsatError
from eqsat.terms.types import Type

_SECONDS_BETWEEN_REPORTS = 1

# A module-level function from the arguments, a scope and queries to results that have `.answer()`.
Job = Callable[[Namespace, Scope, list[Query]], Sequence[Any]]


class _Answered(NamedTuple):
    lines: list[str]
    errors: list[str]


def add_input_arguments(parser: ArgumentParser, noun: str) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("expr", nargs="?", metavar=noun, help="the text, or - to read standard input")
    source.add_argument("--cases", metavar="FILE", help="answer each line of a case file, as JSON Lines")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="processes to use on a case file")
    add_scope_options(parser)
    add_engine_options(parser)


def expression_text(args: Namespace) -> str:
    return sys.stdin.read().lstrip("\ufeff") if args.expr == "-" else str(args.expr).strip()


def answer_one(args: Namespace, job: Job, expect: Type | None = None) -> Any:
    """The result for the expression on the command line, with any remark on it on standard error."""
    scope = scope_from(args)
    [result] = job(args, scope, [scope.query(expression_text(args), expect)])
    answer = result.answer()
    for is_so, remark in (
        (answer.get("contradictory"), "the facts contradict each other"),
        (answer.get("stop") == "budget", "the budget ran out; a higher --effort may find more"),
        (answer.get("checked") == "confirmed", "Z3 confirms this"),
        (answer.get("checked") == "unknown", "Z3 could neither confirm nor refute this"),
    ):
        if is_so:
            print(f"eqsat: {remark}", file=sys.stderr)
    return result


def answer_cases(args: Namespace, job: Job, expect: Type | None = None) -> int:
    """Streams the answers to standard output, in order. A bad line spoils only its own answer."""
    if args.jobs < 1:
        raise EqsatError(f"--jobs must be at least 1, not {args.jobs}")
    scope = scope_from(args)
    work = chunks(case_lines(args.cases), CHUNK if args.jobs == 1 else CHUNK // 4)  # to keep every job busy
    answered: Iterator[_Answered]
    if args.jobs == 1:
        answered = map(partial(_answer, args, job, expect, scope), work)
    else:
        answered = _in_parallel(partial(_answer_in_worker, args, job, expect), work, args.jobs)
    started = reported = perf_counter()
    done = failed = 0
    for lines, errors in answered:
        sys.stdout.writelines(lines)
        sys.stdout.flush()
        for error in errors:
            print(f"eqsat: {args.cases}:{error}", file=sys.stderr)
        done, failed = done + len(lines), failed + len(errors)
        if perf_counter() - reported > _SECONDS_BETWEEN_REPORTS:
            reported = perf_counter()
            print(f"{done:,} cases so far", file=sys.stderr)
    unread = f", {failed:,} of them with errors" if failed else ""
    print(f"{done:,} cases in {perf_counter() - started:.2f} s{unread}", file=sys.stderr)
    return 2 if failed else 0


def _answer(args: Namespace, job: Job, expect: Type | None, scope: Scope, lines: list[CaseLine]) -> _Answered:
    answers: list[dict[str, Any]] = []
    queries, errors = [], []
    for line in lines:
        answers.append({"id": None})
        try:
            case = line.case()
            answers[-1]["id"] = case.get("id")
            queries.append(scope.query(case, expect))
        except EqsatError as error:
            answers[-1] |= {"line": line.number, "error": str(error)}
            errors.append(f"{line.number}: {error}")
    good = [answer for answer in answers if "error" not in answer]
    for answer, result in zip(good, job(args, scope, queries), strict=True):
        answer |= result.answer()
    return _Answered([json.dumps(answer) + "\n" for answer in answers], errors)


_worker_scope: list[Scope] = []


def _answer_in_worker(args: Namespace, job: Job, expect: Type | None, lines: list[CaseLine]) -> _Answered:
    if not _worker_scope:
        _worker_scope.append(scope_from(args))
    return _answer(args, job, expect, _worker_scope[0], lines)


def _in_parallel(
    answer: Callable[[list[CaseLine]], _Answered], work: Iterator[list[CaseLine]], jobs: int
) -> Iterator[_Answered]:
    """Like `Executor.map`, but it reads only a little ahead, so that memory stays flat."""
    quiet = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends a worker without a traceback
    pool = ProcessPoolExecutor(jobs, get_context("spawn"), initializer=quiet)
    running: deque[Future[_Answered]] = deque()
    try:
        for lines in work:
            running.append(pool.submit(answer, lines))
            if len(running) > 2 * jobs:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
