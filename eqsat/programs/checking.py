"""Has Z3 confirm a rewrite, in steps that keep products of variables out of its way."""

from __future__ import annotations

from eqsat.engine.facts import Facts
from eqsat.smt.check import check_equal
from eqsat.smt.result import Check
from eqsat.smt.solve import GLANCE
from eqsat.terms import ops
from eqsat.terms.calls import negate
from eqsat.terms.term import Term, substitute, variables, walk

_NEAREST = (4, 32)  # facts; a proof from some of the facts is a proof


def check_rewrite(before: Term, after: Term, facts: Facts) -> Check:
    # An index is mostly `row * stride + ...`. Once the rows are shown equal, the products are the same term.
    rows: dict[Term, Term] = {}
    kept = set(walk(after))
    for row, stride in _factors(before):
        new_rows = [other for other, same in _factors(after) if same is stride and row not in kept]
        for new_row in [*new_rows, *map(negate, new_rows)]:
            if _follows_quickly(row, new_row, facts):
                rows[row] = new_row
                break
    if proof := _follows_quickly(substitute(before, rows), after, facts):
        return proof
    return check_equal(before, after, facts)


def _factors(term: Term) -> list[tuple[Term, Term]]:
    """The operands of each product that is not by a literal, in both orders."""
    products = [
        p.args for p in walk(term) if p.op is ops.MUL and ops.CONST not in (p.args[0].op, p.args[1].op)
    ]
    return [pair for a, b in products for pair in ((a, b), (b, a))]


def _follows_quickly(before: Term, after: Term, facts: Facts) -> Check | None:
    """A short proof from the nearest facts, if there is one."""
    for limit in _NEAREST:
        near = [fact.condition for fact in facts.near(variables(before, after), limit)]
        if (check := check_equal(before, after, near, GLANCE)).status == "proved":
            return check
    return None
