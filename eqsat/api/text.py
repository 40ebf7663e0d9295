"""The term and the text of a simplification."""

from __future__ import annotations

from eqsat.api.settings import Settings
from eqsat.engine.query import Outcome, Query
from eqsat.terms.printer import show
from eqsat.terms.term import Term


def result_of(query: Query, outcome: Outcome, settings: Settings) -> tuple[Term, str]:
    return outcome.term, show(outcome.term, query.dialect)
