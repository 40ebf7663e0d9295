"""Has Z3 confirm a rewrite, in steps that keep products of variables out of its way."""

from __future__ import annotations

from eqsat.engine.facts import Facts
from eqsat.smt.check import check_equal
from eqsat.smt.result import Check
from eqsat.smt.solve import GLANCE, PATIENT, Effort
from eqsat.terms import ops
from eqsat.terms.calls import negate
from eqsat.terms.term import Term, substitute, variables, walk

_NEAREST = (0, 4, 32)  # facts; a proof from some of the facts is a proof


def check_rewrite(before: Term, after: Term, facts: Facts) -> Check:
    check = _by_factors(before, after, facts, GLANCE) or check_equal(before, after, facts)
    return (check.status == "unknown" and _by_factors(before, after, facts, PATIENT)) or check


def _by_factors(before: Term, after: Term, facts: Facts, effort: Effort) -> Check | None:
    """An index is mostly `row * stride + ...`. Once the rows are shown equal, the products are one term."""
    rows: dict[Term, Term] = {}
    kept = set(walk(after))
    for row, stride in _factors(before):
        new_rows = [other for other, same in _factors(after) if same is stride and row not in kept]
        for new_row in [*new_rows, *map(negate, new_rows)]:
            if _follows_nearby(row, new_row, facts, effort):
                rows[row] = new_row
                break
    return _follows_nearby(substitute(before, rows), after, facts, effort)


def _factors(term: Term) -> list[tuple[Term, Term]]:
    """The operands of each product that is not by a literal, in both orders."""
    products = [
        p.args for p in walk(term) if p.op is ops.MUL and ops.CONST not in (p.args[0].op, p.args[1].op)
    ]
    return [pair for a, b in products for pair in ((a, b), (b, a))]


def _follows_nearby(before: Term, after: Term, facts: Facts, effort: Effort) -> Check | None:
    """A proof from the nearest facts, if there is one."""
    for limit in _NEAREST:
        near = [fact.condition for fact in facts.near(variables(before, after), limit)] if limit else []
        if (check := check_equal(before, after, near, effort)).status == "proved":
            return check
    return None
