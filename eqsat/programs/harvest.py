"""The expressions of a program, with the facts in scope, as cases."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from eqsat.programs.context import conjuncts
from eqsat.programs.program import Program
from eqsat.programs.site import Site
from eqsat.terms import ops
from eqsat.terms.printer import show
from eqsat.terms.term import Term, make, variables
from eqsat.terms.types import BOOL

MOST_FACTS = 40
_NEAREST_CONDITIONS = 500

_variables_of = lru_cache(maxsize=20_000)(variables)


def cases_of(program: Program, app: str, most_facts: int = MOST_FACTS) -> Iterator[dict[str, Any]]:
    """One case for each distinct expression that `opt` would try, in the format of the case files."""
    seen: set[tuple[Term, ...]] = set()
    shown = lru_cache(maxsize=20_000)(lambda term: show(term, program.dialect))
    for site in program.sites():
        if site.is_trivial:
            continue
        facts = list(islice(nearest_facts(site), most_facts))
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


def nearest_facts(site: Site) -> Iterator[Term]:
    """The facts that are connected to a site through variables, those that are fewest steps away first."""
    mentions = defaultdict(list)
    for condition in islice(site.context.conditions(), _NEAREST_CONDITIONS):
        for part in conjuncts(condition.term):
            for variable in _variables_of(part):
                mentions[variable].append(part)
    queue = list(_variables_of(site.term))
    reached = set(queue)
    for variable in queue:
        known = site.context.names.variables[variable]
        own = [
            make(op, a, b)
            for op, a, b in [
                (ops.EQ, variable, known.definition),
                (ops.LE, known.low, variable),
                (ops.LE, variable, known.high),
            ]
            if a and b
        ]
        for fact in own + mentions[variable]:
            if fact not in reached or fact is variable:
                yield fact
                fresh = [other for other in _variables_of(fact) if other not in reached]
                queue += fresh
                reached.update(fresh, [fact])
