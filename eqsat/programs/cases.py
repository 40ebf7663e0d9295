"""The expressions of a program, with the facts in scope, as cases."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from eqsat.programs.program import Program
from eqsat.terms.printer import show
from eqsat.terms.term import Term, variables
from eqsat.terms.types import BOOL

MOST_FACTS = 40

_variables_of = lru_cache(maxsize=20_000)(variables)


def cases_of(program: Program, app: str, most_facts: int = MOST_FACTS) -> Iterator[dict[str, Any]]:
    """One case for each distinct expression that `opt` would try, in the format of the case files."""
    seen: set[tuple[Term, ...]] = set()
    shown = lru_cache(maxsize=20_000)(lambda term: show(term, program.dialect))
    for site in program.sites():
        if site.is_trivial:
            continue
        near = site.context.facts.near(_variables_of(site.term), most_facts)
        facts = [fact.condition for fact in near[:most_facts]]
        if (key := (site.term, *facts)) in seen:
            continue
        seen.add(key)
        case = {
            "id": f"{app}/{len(seen)}",
            "app": app,
            "line": site.line,
            "dialect": program.dialect,
            "expr": shown(site.term),
            "facts": [shown(fact) for fact in facts],
        }
        bools = sorted({v.value for term in key for v in _variables_of(term) if v.type is BOOL})
        yield case | {"bools": bools} if bools else case
