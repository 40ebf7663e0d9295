"""The values that hints in rules take. Proofs hold for any value, so nothing here is trusted."""

from __future__ import annotations

from fractions import Fraction
from functools import partial
from math import gcd

from eqsat.engine.definedness import is_defined
from eqsat.engine.nodes import Store, Sum, content
from eqsat.engine.normal import Special
from eqsat.engine.polynomials import Polynomials
from eqsat.terms.ops import FLOOR_DIV, OPS, Op


def _nearest(store: Store, value: Sum, divisor: Sum) -> Sum:
    """`value / divisor` term by term, each coefficient rounded to the nearest integer."""
    by = 0 if divisor.items else abs(divisor.const)
    rounded = {atom: (2 * k + by - 1) // (2 * by) for atom, k in value.items if by}
    return store.scale(store.sum(rounded, 0), -1 if divisor.const < 0 else 1)


def _straight(store: Store, value: Sum, numerator: Sum) -> Sum:
    """`value`, with its quotients of sums like `numerator` replaced by the line that they follow together."""
    names = [atom for atom, _ in numerator.items]
    kin = {
        atom: Fraction(k, atom.args[1].const)
        for atom, k in value.items
        if atom.op is FLOOR_DIV
        and not atom.args[1].items
        and atom.args[1].const
        and [a for a, _ in atom.args[0].items] == names
    }
    if len(kin) < 2:
        return value
    terms = {atom: k for atom, k in value.items if atom not in kin}
    for index, name in enumerate(names):
        slope = sum([scale * atom.args[0].items[index][1] for atom, scale in kin.items()])
        terms[name] = terms.get(name, 0) + round(slope)
    return store.sum(terms, value.const)


def _common(store: Store, a: Sum, b: Sum) -> Sum:
    """The terms that both sums have."""
    others = set(b.items)
    return store.ordered_sum([item for item in a.items if item in others], 0)


def _shared(store: Store, a: Sum, b: Sum) -> Sum:
    """The terms of `a` whose atoms `b` has too, at any scale."""
    atoms = dict(b.items)
    return store.ordered_sum([item for item in a.items if item[0] in atoms], 0)


def _alike(store: Store, a: Sum, b: Sum) -> Sum:
    """1 if the sums have a constant, a term, a factor or an operand in common, and 0 if not."""
    if not a.items or not b.items:
        return store.zero
    first, second = a.items[0][0], b.items[0][0]
    share_operand = (
        len(a.items) == len(b.items) == 1 and first.op is second.op and {*first.args} & {*second.args}
    )
    share_term = a.const == b.const != 0 or not set(a.items).isdisjoint(b.items)
    return store.constant(bool(share_operand or share_term or gcd(content(a), content(b)) > 1))


def _offset(store: Store, a: Sum, b: Sum) -> Sum:
    """The constant part of one of two sums, chosen so that shifting both does not change which."""
    return store.constant(max([([(atom.rank, k) for atom, k in x.items], x.const) for x in (a, b)])[1])


def hint_table(polynomials: Polynomials) -> dict[Op, Special]:
    store = polynomials.store
    return {
        OPS["quotient"]: lambda value, divisor: polynomials.split(value, divisor)[0],
        OPS["total"]: lambda value: store.constant(is_defined(value)),
        OPS["nearest"]: partial(_nearest, store),
        OPS["straight"]: partial(_straight, store),
        OPS["alike"]: partial(_alike, store),
        OPS["positives"]: lambda value: store.constant(sum([k > 0 for _, k in value.items])),
        OPS["offset"]: partial(_offset, store),
        OPS["common"]: partial(_common, store),
        OPS["gcd"]: lambda a, b: store.constant(gcd(a.const, b.const)),
        OPS["shared"]: partial(_shared, store),
    }
