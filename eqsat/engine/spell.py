"""Spells a normal form as a term with few operators."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial, reduce
from typing import Any

from eqsat.engine.nodes import Atom, Store, Sum
from eqsat.engine.prices import absorbs_sign, negates_for_free, spelled_op
from eqsat.terms import ops
from eqsat.terms.ops import Dialect
from eqsat.terms.term import Term, const, make
from eqsat.terms.types import BOOL, INT, Type

Group = tuple[int, list[tuple[Atom, int]]]  # a size, and the atoms that share it, each with its sign
_LAST = 1 << 30


class Speller:
    """Operands keep the order of their variables in `positions`; without it, the order is canonical."""

    def __init__(self, store: Store, dialect: Dialect, positions: Mapping[Term, int] | None) -> None:
        self._store = store
        self._dialect = dialect
        self._positions = positions
        self._terms: dict[Atom | Sum, Term] = {}
        self._orders: dict[Atom, tuple[Any, ...]] = {}

    def term(self, value: Sum, type_: Type = INT) -> Term:
        if not value.items:
            return const(value.const, type_)
        if value not in self._terms:
            atom = value.atom
            self._terms[value] = self._atom(atom) if atom else self._sum(self._groups(value), value.const)
        return self._terms[value]

    def _atom(self, atom: Atom) -> Term:
        op, args = spelled_op(atom, self._dialect), list(atom.args)
        if not args:
            return atom.variable
        if len(args) < op.arity:
            return self._comparison(op, args[0])
        if op.commutes:
            args.sort(key=self._sum_order)
        if op is ops.MUL:
            return reduce(partial(make, op), [self.term(arg) for arg in args])
        shared = BOOL if op is ops.EQ or op is ops.NE else atom.type
        types = [shared if type_ is ops.ANY else type_ for type_ in op.signature]
        operands = [self.term(arg, type_) for arg, type_ in zip(args, types, strict=False)]
        if op in (ops.AND, ops.OR) and operands[0].op is ops.NOT and operands[1].op is ops.NOT:
            return make(ops.NOT, make(ops.OR if op is ops.AND else ops.AND, *[x.args[0] for x in operands]))
        return make(op, *operands)

    def _groups(self, value: Sum) -> list[Group]:
        """Each unscaled atom alone, and the scaled ones together by size."""
        groups: dict[object, Group] = {}
        items = value.items
        for atom, k in sorted(items, key=lambda item: self._order(item[0])) if len(items) > 1 else items:
            groups.setdefault(atom if abs(k) == 1 else abs(k), (abs(k), []))[1].append(
                (atom, 1 if k > 0 else -1)
            )
        return list(groups.values())

    def _sum(self, groups: list[Group], constant: int) -> Term:
        if not groups:
            return const(constant)
        first = next((group for group in groups if _sign(group) > 0), None)
        if first is None and constant:
            total, constant = const(constant), 0
        else:
            first = first or max(groups, key=lambda group: (group[0] > 1, absorbs_sign(group[1][0][0])))
            total = self._group(first, 1)
        for group in groups:
            if group is not first:
                total = make(
                    ops.ADD if _sign(group) > 0 else ops.SUB, total, self._group(group, _sign(group))
                )
        return make(ops.ADD if constant > 0 else ops.SUB, total, const(abs(constant))) if constant else total

    def _group(self, group: Group, times: int) -> Term:
        """The group's value times 1 or -1."""
        size, members = group
        if size > 1:
            sign = _sign(group)
            inner = self._sum([(1, [(atom, k * sign)]) for atom, k in members], 0)
            return make(ops.MUL, inner, const(size * sign * times))
        [(atom, k)] = members
        if k == times:
            return self.term(atom.alone)
        if not absorbs_sign(atom):
            return make(ops.NEG, self.term(atom.alone))
        factors = sorted(atom.args, key=self._sum_order)
        index = [negates_for_free(factor) for factor in factors].index(True)
        factors[index] = self._store.scale(factors[index], -1)
        return reduce(partial(make, ops.MUL), [self.term(factor) for factor in factors])

    def _comparison(self, op: ops.Op, difference: Sum) -> Term:
        groups, constant = self._groups(difference), difference.const
        low = [group for group in groups if _sign(group) < 0]
        high = [group for group in groups if _sign(group) > 0]
        if not (low and high) and (scaled := [group for group in groups if group[0] > 1]) and len(groups) > 1:
            others = [group for group in groups if group is not scaled[0]]
            low, high = (scaled[:1], others) if high else (others, scaled[:1])  # its factor takes the sign
        if op is ops.LE and constant == -1:
            op, constant = ops.LT, 0
        on_the_right = (constant > 0 and bool(low)) or not high
        left = self._sum(
            [(size, [(a, -k) for a, k in some]) for size, some in low], 0 if on_the_right else -constant
        )
        right = self._sum(high, constant if on_the_right else 0)
        if op.commutes and high and (not low or self._order(high[0][1][0][0]) < self._order(low[0][1][0][0])):
            left, right = right, left
        return make(op, left, right)

    def _sum_order(self, value: Sum) -> tuple[Any, ...]:
        orders = [self._order(atom) for atom, _ in value.items]
        if not orders:
            return (_LAST,)
        if self._positions is not None:
            return min(orders)
        return sum([order[0] for order in orders]) - bool(value.const), *min(orders)[1:], value.rank

    def _order(self, atom: Atom) -> tuple[Any, ...]:
        """Canonically: the more complex first, then by name, as CINN has it."""
        if atom not in self._orders:
            inner = [self._sum_order(arg) for arg in atom.args if arg.items]
            if self._positions is not None:
                order = (
                    min(inner, default=(_LAST,)) if atom.args else (self._positions.get(atom.variable, -1),)
                )
            elif atom.args:
                order = sum([x[0] for x in inner]) - 2, *min([x[1:3] for x in inner] or [(0, "")]), atom.rank
            else:
                order = -1, len(atom.variable.value), atom.variable.value, 0
            self._orders[atom] = order
        return self._orders[atom]


def _sign(group: Group) -> int:
    return max([k for _, k in group[1]])
