"""Runs queries through the engine, a chunk at a time, and turns its outcomes into results."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from time import process_time
from typing import TYPE_CHECKING, TypeVar

from eqsat.api.results import Checked, Proof, Simplification, Verdict
from eqsat.api.settings import Settings
from eqsat.api.text import result_of
from eqsat.engine.query import Config, Query
from eqsat.terms import ops
from eqsat.terms.term import TRUE, Term, const, make

if TYPE_CHECKING:
    from eqsat.engine.bounds import Bounds

CHUNK = 2_000  # queries in one run, which share their matches, samples and proofs

Item = TypeVar("Item")


class UnsoundAnswer(AssertionError):
    """Z3 refuted an answer: a fault in eqsat, not in the input."""


def chunks(items: Iterable[Item], size: int = CHUNK) -> Iterator[list[Item]]:
    remaining = iter(items)
    while chunk := list(islice(remaining, size)):
        yield chunk


def simplify(queries: Iterable[Query], settings: Settings) -> list[Simplification]:
    from eqsat.engine import run  # numpy and egglog load only when there is work

    results = []
    for query, outcome in _outcomes(run.simplify, queries, settings.config):
        term, text = result_of(query, outcome, settings)
        checked = confirm(query, term, outcome.stop) if settings.check else None
        results.append(Simplification(query, outcome.stop, checked, term, text))
    return results


def prove(queries: Iterable[Query], settings: Settings) -> list[Proof]:
    from eqsat.engine import run

    results = []
    for query, (value, stop, witnesses) in _outcomes(run.prove, queries, settings.config):
        verdict: Verdict = (
            "contingent" if witnesses else "unknown" if value is None else "true" if value else "false"
        )
        checked = confirm(query, const(value), stop) if settings.check and value is not None else None
        results.append(Proof(query, stop, checked, verdict, witnesses))
    return results


def bounds(queries: Iterable[Query], settings: Settings) -> list[Bounds]:
    from eqsat.engine import run

    results = []
    for query, found in _outcomes(run.bounds, queries, settings.config):
        for op, bound in zip((ops.GE, ops.LE), found, strict=True):
            if settings.check and bound is not None:
                confirm(query._replace(term=make(op, query.term, const(bound))), TRUE)
        results.append(found)
    return results


def _outcomes(
    engine: Callable[[Sequence[Query], Config], list[Item]], queries: Iterable[Query], config: Config
) -> Iterator[tuple[Query, Item]]:
    """Queries are read, and results written, as the caller goes; a profile books that time too."""
    seconds = config.profile.phase_seconds if config.profile else {}
    started = process_time()
    for chunk in chunks(queries):
        seconds["read"] = seconds.get("read", 0) + process_time() - started  # type: ignore[assignment]
        outcomes = engine(chunk, config)
        started = process_time()
        yield from zip(chunk, outcomes, strict=True)
        seconds["print"] = seconds.get("print", 0) + process_time() - started  # type: ignore[assignment]
        started = process_time()


def confirm(query: Query, answer: Term, stop: str = "") -> Checked:
    from eqsat.smt.check import check_contradictory, check_equal

    is_absurd = stop == "contradictory"
    check = check_contradictory(query.facts) if is_absurd else check_equal(query.term, answer, query.facts)
    if check.status == "refuted":
        raise UnsoundAnswer(f"Z3 refutes eqsat's answer {check.counterexample}; please report this input")
    return "confirmed" if check.status == "proved" else "unknown"
