"""What a normal form will cost once it is spelled out, without building the term."""

from __future__ import annotations

from collections.abc import Mapping

from eqsat.engine.nodes import AS_FLOOR, Atom, Sum
from eqsat.terms import ops
from eqsat.terms.cost import CostModel
from eqsat.terms.ops import Dialect, Op

_AS_EUCLID = {floor: euclid for euclid, floor in AS_FLOOR.items()}


def spelled_op(atom: Atom, dialect: Dialect) -> Op:
    """The atom's operator; by a positive literal, the dialect's own where that is the same."""
    if dialect.div is ops.EUCLID_DIV and atom.op in _AS_EUCLID:
        divisor = atom.args[1]
        if not divisor.items and divisor.const > 0:
            return _AS_EUCLID[atom.op]
    return atom.op


def negates_for_free(value: Sum) -> bool:
    return bool(value.const) or any([k != 1 for _, k in value.items])


def absorbs_sign(atom: Atom) -> bool:
    """Whether `-atom` costs no more than the atom, as `(b - a) * c` does."""
    return atom.op is ops.MUL and any([negates_for_free(factor) for factor in atom.args])


class Prices:
    def __init__(self, model: CostModel, dialect: Dialect, surcharges: Mapping[Op, float]) -> None:
        self._weight = model.weight
        self._dialect = dialect
        self._surcharges = surcharges
        self._add = model.weight(ops.ADD)
        self._known: dict[Atom | Sum, float] = {}

    def of(self, value: Sum) -> float:
        price = self._known.get(value)
        if price is None:
            known, items = self._known, value.items
            price = self._add * max(len(items) - (not value.const), 0)
            scales = set()
            needs_negation = not value.const
            for atom, k in items:
                if atom.args:
                    own = known.get(atom)
                    if own is None:
                        own = known[atom] = self._atom(atom)
                    price += own
                if k != -1 or absorbs_sign(atom):
                    needs_negation = False
                    if k > 1 or k < -1:
                        scales.add(abs(k))
            for scale in scales:  # terms of one size share a multiplication
                price += self._weight(ops.MUL, scale)
            if needs_negation and items:
                price += self._weight(ops.NEG)
            known[value] = price
        return price

    def _atom(self, atom: Atom) -> float:
        op, args = spelled_op(atom, self._dialect), atom.args
        price = 0.0
        for arg in args:
            price += self.of(arg)
        if op is ops.MUL:
            return price + self._weight(op) * (len(args) - 1)
        if len(args) < op.arity:  # a comparison, whose two sides save one operator of the difference
            difference = args[0]
            signs = {k > 0 for _, k in difference.items}
            is_scaled = any([k > 1 or k < -1 for _, k in difference.items])
            two_sided = len(signs) > 1 or (is_scaled and len({abs(k) for _, k in difference.items}) > 1)
            is_strict = op is ops.LE and difference.const == -1
            saved = two_sided + is_strict if two_sided else bool(difference.const) or signs == {False}
            return price + self._weight(op) - self._add * saved
        literal = None if args[-1].items else args[-1].const
        return price + self._weight(op, literal) + self._surcharges.get(op, 0)
