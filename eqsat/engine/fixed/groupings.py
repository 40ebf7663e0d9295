"""The ways to read a normal form as `x + y`, `x - y`, `x * y` or `pow2(n)`.

A long sum has too many to try, so only the promising ones are offered. Each is exact, so the choice can
cost an intrinsic and never soundness.
"""

from __future__ import annotations

from math import gcd

from eqsat.engine.fixed.ranges import TYPE_BITS, Ranges
from eqsat.engine.nodes import Atom, Store, Sum, content
from eqsat.terms import ops
from eqsat.terms.bits import LARGEST_EXPONENT, POW2
from eqsat.terms.ops import Op

Pair = tuple[Sum, Sum]

_EVERY_CUT = 3  # a sum of this many terms is cut in every way
_MOST_TERMS_BY_SIGN = 16


def is_negative(value: Sum) -> bool:
    """Whether the value reads better as the negation of another."""
    return all(k < 0 for _, k in value.items) if value.items else value.const < 0


def _needs_negation(value: Sum) -> bool:
    """`-a * (b - 1)` does not: one of its factors can take the sign."""
    if len(value.items) == 1 and value.items[0][0].op is ops.MUL:
        return is_negative(value) and all(factor.atom for factor in value.items[0][0].args)
    return bool(value.items) and is_negative(value)


class Groupings:
    def __init__(self, store: Store, ranges: Ranges) -> None:
        self._store = store
        self._ranges = ranges
        self._written: dict[tuple[Op, Sum], list[Pair]] = {}
        self._found: dict[tuple[Op, Sum], list[Pair]] = {}
        self._cuts: dict[Sum, list[Pair]] = {}
        self.positions: dict[Atom, int] = {}  # in the order in which the input has them

    def note(self, op: Op, value: Sum, operands: Pair) -> None:
        """The input writes `value` this way."""
        self._written.setdefault((op, value), []).append(operands)

    def operands(self, op: Op, value: Sum) -> list[Pair]:
        """Pairs that `op` turns into `value`."""
        found = self._found.get((op, value))
        if found is None:
            if op is ops.MUL:
                found = self._factors(value)
            elif op is ops.ADD:
                found = [cut for cut in self._cut(value) if not any(map(_needs_negation, cut))]
            else:
                turned = [pair for x, y in self._cut(value) for pair in ((x, y), (y, x))]
                found = [(x, self._store.scale(y, -1)) for x, y in turned if is_negative(y)]
            found += [pair for pair in self._written.get((op, value), ()) if pair not in found]
            self._found[op, value] = found
        return found

    def exponent(self, value: Sum) -> Sum | None:
        if not value.items:
            is_power = 0 < value.const <= 1 << LARGEST_EXPONENT and value.const & value.const - 1 == 0
            return self._store.constant(value.const.bit_length() - 1) if is_power else None
        atom = value.atom
        return atom.args[0] if atom and atom.op is POW2 else None

    def _factors(self, value: Sum) -> list[Pair]:
        if not value.items:
            return []
        store, found = self._store, []
        common = gcd(content(value), value.const) * (-1 if is_negative(value) else 1)
        unit = store.ordered_sum([(atom, k // common) for atom, k in value.items], value.const // common)
        atom = unit.atom
        if abs(common) > 1 or (atom and atom.op is POW2):
            found += [(unit, store.constant(common)), (store.constant(common), unit)]
        if atom and atom.op is ops.MUL:
            for position, factor in enumerate(atom.args):
                rest = store.product(atom.args[:position] + atom.args[position + 1 :])
                # The normal form took each factor's sign and scale out, so either may have had them.
                for scale in dict.fromkeys((1, common, -1, -common)):
                    if scale > 0 or len(factor.items) + bool(factor.const) > 1 or scale == common:
                        x, y = store.scale(factor, scale), store.scale(rest, common // scale)
                        found += [(x, y), (y, x)]
        return list(dict.fromkeys(found))

    def _cut(self, value: Sum) -> list[Pair]:
        """Pairs that add up to `value`, each in one order."""
        found = self._cuts.get(value)
        if found is None:
            store, items = self._store, value.items
            count = len(items) + bool(value.const)
            if count <= _EVERY_CUT:
                latest_first = sorted(items, key=self._position, reverse=True)
                parts = [store.constant(value.const)] if value.const else []
                parts = (parts + [store.ordered_sum([item], 0) for item in latest_first])[
                    : count * (count - 1) // 2
                ]
            else:
                parts = self._promising_parts(value)
            found = self._cuts[value] = [(store.add(value, part, -1), part) for part in parts]
        return found

    def _promising_parts(self, value: Sum) -> list[Sum]:
        store, parts = self._store, []
        negative = store.ordered_sum([item for item in value.items if item[1] < 0], min(value.const, 0))
        if negative.items and negative is not value and len(value.items) <= _MOST_TERMS_BY_SIGN:
            parts.append(negative)
        groups: dict[object, list[tuple[Atom, int]]] = {}  # terms of one size share a multiplication
        for item in value.items:
            groups.setdefault(item if abs(item[1]) == 1 else abs(item[1]), []).append(item)
        units = [store.ordered_sum(group, 0) for group in groups.values()]
        units += [store.constant(value.const)] if value.const else []
        if len(units) > 1:
            units.sort(key=self._size)
            last = store.constant(value.const) if value.const else units[-1]
            parts.append(self._narrow_part(value, units) or last)
        return list(dict.fromkeys(parts))

    def _narrow_part(self, value: Sum, units: list[Sum]) -> Sum | None:
        """The sum of as many of the smallest units as fit a narrower type than the whole, if several do."""
        ranges = self._ranges
        needed = min([t.bits for t, bit in TYPE_BITS.items() if ranges.mask(value) & bit], default=64)
        narrower = [type_ for type_ in TYPE_BITS if type_.bits == needed // 2]
        low = high = count = 0
        for unit in units[:-1]:
            if not ranges.mask(unit):
                break
            low, high = low + ranges.of(unit)[0], high + ranges.of(unit)[1]
            if not any(type_.low <= low and high <= type_.high for type_ in narrower):
                break
            count += 1
        return self._store.combine([(unit, 1) for unit in units[:count]]) if count > 1 else None

    def _size(self, unit: Sum) -> tuple[object, ...]:
        low, high = self._ranges.of(unit)
        return max(-low, high), is_negative(unit), max(map(self._position, unit.items), default=0)

    def _position(self, item: tuple[Atom, int]) -> int:
        return self.positions.get(item[0], 0)
