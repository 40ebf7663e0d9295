"""The values that hints in rules take. Proofs hold for any value, so nothing here is trusted."""

from __future__ import annotations

from functools import partial
from math import gcd

from eqsat.engine.nodes import Store, Sum, content
from eqsat.engine.normal import Special
from eqsat.engine.polynomials import Polynomials
from eqsat.terms.ops import OPS, Op


def _nearest(store: Store, value: Sum, divisor: Sum) -> Sum:
    """`value / divisor` term by term, each coefficient rounded to the nearest integer."""
    by = 0 if divisor.items else divisor.const
    return store.sum({atom: (2 * k + by) // (2 * by) for atom, k in value.items}, 0) if by else store.zero


def _common(store: Store, a: Sum, b: Sum) -> Sum:
    """The terms that both sums have."""
    others = set(b.items)
    return store.ordered_sum([item for item in a.items if item in others], 0)


def _factor(store: Store, a: Sum, b: Sum) -> Sum:
    """The greatest constant that divides every coefficient of both sums."""
    return store.constant(gcd(content(a), content(b)))


def hint_table(polynomials: Polynomials) -> dict[Op, Special]:
    store = polynomials.store
    return {
        OPS["quotient"]: lambda value, divisor: polynomials.split(value, divisor)[0],
        OPS["nearest"]: partial(_nearest, store),
        OPS["common"]: partial(_common, store),
        OPS["factor"]: partial(_factor, store),
        OPS["offset"]: lambda value: store.constant(value.const),
        OPS["gcd"]: lambda a, b: store.constant(gcd(a.const, b.const)),
    }
