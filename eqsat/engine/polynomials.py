"""Sums as polynomials: multiplying products out, and dividing one polynomial by another."""

from __future__ import annotations

from eqsat.engine.nodes import Atom, Store, Sum
from eqsat.terms import ops

_MOST_MONOMIALS = 48  # a product with more stays as it is written
_MOST_DIVISION_STEPS = 64


class Polynomials:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._expanded: dict[Atom, Sum] = {}

    def expand(self, value: Sum) -> Sum:
        """`value` with its products of sums multiplied out."""
        if not any([atom.op is ops.MUL for atom, _ in value.items]):
            return value
        return self.store.combine([(self._expand_atom(atom), k) for atom, k in value.items], value.const)

    def _expand_atom(self, atom: Atom) -> Sum:
        if atom.op is not ops.MUL:
            return atom.alone
        if atom not in self._expanded:
            store, result = self.store, self.store.one
            for factor in atom.args:
                left, right = self._monomials(result), self._monomials(self.expand(factor))
                if len(left) * len(right) > _MOST_MONOMIALS:
                    result = atom.alone
                    break
                result = store.combine([(store.product([a, b]), j * k) for a, j in left for b, k in right])
            self._expanded[atom] = result
        return self._expanded[atom]

    def _monomials(self, value: Sum) -> list[tuple[Sum, int]]:
        constant = [(self.store.one, value.const)] if value.const else []
        return [(atom.alone, k) for atom, k in value.items] + constant

    def split(self, value: Sum, divisor: Sum) -> tuple[Sum, Sum]:
        """`(q, r)` with `value == q * divisor + r`, where q has all that divides exactly."""
        store = self.store
        if not divisor.items:
            by = divisor.const
            if not by:
                return store.zero, value
            left = value.const if value.const % by else 0
            quotient = [(atom, k // by) for atom, k in value.items if not k % by]
            remainder = [item for item in value.items if item[1] % by]
            return store.ordered_sum(quotient, (value.const - left) // by), store.ordered_sum(remainder, left)
        remaining, divisor, result = self.expand(value), self.expand(divisor), store.zero
        if not divisor.items:
            return self.split(remaining, divisor)
        leader, scale = max(divisor.items, key=_monomial_order)
        for _ in range(_MOST_DIVISION_STEPS):
            for atom, k in sorted(remaining.items, key=_monomial_order, reverse=True):
                if not k % scale and (others := _cofactors(atom, leader)) is not None:
                    step = store.product([*others, store.constant(k // scale)])
                    result = store.add(result, step)
                    remaining = store.add(remaining, self.expand(store.product([step, divisor])), -1)
                    break
            else:
                break
        return result, remaining


def factors(atom: Atom) -> tuple[Sum, ...]:
    return atom.args if atom.op is ops.MUL else (atom.alone,)


def _monomial_order(item: tuple[Atom, int]) -> tuple[int, list[int]]:
    parts = factors(item[0])
    return len(parts), [part.rank for part in reversed(parts)]


def _cofactors(monomial: Atom, divisor: Atom) -> list[Sum] | None:
    left = list(factors(monomial))
    for factor in factors(divisor):
        if factor not in left:
            return None
        left.remove(factor)
    return left
