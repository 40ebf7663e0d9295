"""Has Z3 check any engine's answers, and remembers the outcome by the content of the claim."""

from __future__ import annotations

import sqlite3
from contextlib import suppress
from functools import cache
from hashlib import sha256

from eqsat.engine.query import Query
from eqsat.smt.cache import folder
from eqsat.terms.term import FALSE, TRUE, Term, walk

PROVED, REFUTED, UNKNOWN = "proved", "refuted", "unknown"


def check_result(query: Query, result: Term) -> str:
    if result.type is not query.term.type:
        return REFUTED
    facts = list(query.facts)
    key = _digest(query.term, result, *facts)
    if known := _memory().execute("SELECT status FROM checks WHERE claim = ?", [key]).fetchone():
        return str(known[0])
    from eqsat.smt.check import check_equal
    from eqsat.smt.solve import BRIEF

    status = check_equal(query.term, result, facts, BRIEF).status  # a patient search takes seconds to give up
    with suppress(sqlite3.Error):
        _memory().execute("INSERT OR REPLACE INTO checks VALUES (?, ?)", [key, status])
    return status


def check_verdict(query: Query, verdict: str, truth: str, ask_z3: bool) -> str:
    """Against the case's own truth if it has one. Empty if nothing was claimed or nothing was checked."""
    if verdict == UNKNOWN:
        return ""
    if truth in ("true", "false", "contingent"):
        return PROVED if verdict == truth else REFUTED
    if not ask_z3:
        return ""
    if verdict != "contingent":
        return check_result(query, TRUE if verdict == "true" else FALSE)
    constant = {check_result(query, value) for value in (TRUE, FALSE)}
    return REFUTED if PROVED in constant else UNKNOWN if UNKNOWN in constant else PROVED


def _digest(*roots: Term) -> bytes:
    number = {term: index for index, term in enumerate(walk(*roots))}
    nodes = [
        (
            term.op,
            term.type,
            hex(term.value) if isinstance(term.value, int) else term.value,
            [number[a] for a in term.args],
        )
        for term in number
    ]
    return sha256(ascii((nodes, [number[root] for root in roots])).encode()).digest()


@cache
def _memory() -> sqlite3.Connection:
    try:
        folder().mkdir(parents=True, exist_ok=True)
        return _connect(str(folder() / "checks.sqlite"))
    except (OSError, sqlite3.Error):  # without a writable cache, the next run checks again
        return _connect(":memory:")


def _connect(place: str) -> sqlite3.Connection:
    database = sqlite3.connect(place, timeout=30, isolation_level=None)
    database.execute("PRAGMA synchronous = OFF")
    database.execute("CREATE TABLE IF NOT EXISTS checks (claim BLOB PRIMARY KEY, status TEXT)")
    return database
