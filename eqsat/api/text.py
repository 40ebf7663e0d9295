"""The term and the text of a simplification."""

from __future__ import annotations

from functools import partial

from eqsat.api.settings import Settings
from eqsat.engine.facts import Facts
from eqsat.engine.query import Outcome, Query
from eqsat.extraction.dag import cheapest_dag
from eqsat.terms.printer import show
from eqsat.terms.sharing import is_too_long, show_shared
from eqsat.terms.term import Term, var, variables
from eqsat.terms.types import TYPES


def result_of(query: Query, outcome: Outcome, settings: Settings) -> tuple[Term, str]:
    if settings.extraction == "tree":
        return outcome.term, text_of(outcome.term, query)
    term = cheapest_dag(query, outcome, settings.config, settings.extraction)
    return term, text_of(term, query, shared=True)


def text_of(term: Term, query: Query, shared: bool = False) -> str:
    """With lets if `shared` or the tree is huge. Their names are new to the query and its facts."""
    if not shared and not is_too_long(term):
        return show(term, query.dialect)
    names = {variable.value for variable in variables(query.term)}
    return show_shared(term, query.dialect, partial(_is_taken, names, query.facts))


def _is_taken(names: set[str], facts: Facts, name: str) -> bool:
    return name in names or any(facts.mention(var(name, type_)) for type_ in TYPES.values())
