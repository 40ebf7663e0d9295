"""Tree extraction: the cheapest sum that the known equalities allow.

Operands are extracted first. Each equality is a sum that is zero, and adding a multiple of it can remove
an atom, and cancel others. A short best-first search over such moves finds digits that recombine.
"""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush

from eqsat.engine.context import Context
from eqsat.engine.nodes import Atom, Sum
from eqsat.engine.prices import Prices
from eqsat.terms.types import BOOL

_PATIENCE = 3  # moves without a gain before the search of one sum ends
_PATIENCE_FOR_CONDITIONS = 8  # a condition is one atom, so its moves are cheap, and many tie
_MOST_TERMS_TRIED = 4_000  # for one sum; a long one then keeps what its atoms gained alone
_MOST_UNFOLDINGS = 8
_LONG_SUM = 12


@dataclass(slots=True)
class Search:
    """What the passes over one query have in common."""

    moves_left: int  # counted in terms of the sums tried
    # The atoms that it came across in `Context.explored`, and whether they are only to be polished.
    reached: dict[tuple[Context, Sum], bool] = field(default_factory=dict)


class Extraction:
    """One pass over one context. Equalities can be circular: a node that is under way stands for itself."""

    def __init__(self, context: Context, prices: Prices, search: Search) -> None:
        self._shared = search
        self._context = context
        self._store = context.store
        self._prices = prices
        self._best: dict[Sum, Sum] = {}
        self._settled: dict[Atom, Sum] = {}
        self._origins: dict[Atom, list[Atom]] = {}  # the atoms that each was rebuilt from
        self._known_moves: dict[Atom, list[tuple[Sum, int]]] = {}
        self._arms: dict[Context, Extraction] = {}
        self._has_alternatives = any([place.alternatives for place in context.chain])

    def best(self, value: Sum) -> Sum:
        found = self._best.get(value)
        if found is None:
            self._best[value] = value
            found = self.settle(value)
            if self._has_alternatives and found.items:
                found = self._search(found)
            self._best[value] = found
            self._best.setdefault(found, found)
        return found

    def settle(self, value: Sum) -> Sum:
        """`value` with each atom replaced, if a rule replaces it, or rebuilt over its best operands."""
        settled, changed = self._settled, False
        for atom, _ in value.items:
            if atom not in settled:
                settled[atom] = atom.alone
                settled[atom] = self._settle_atom(atom)
            changed = changed or settled[atom] is not atom.alone
        if not changed:
            return value
        return self._store.combine([(settled[atom], k) for atom, k in value.items], value.const)

    def _settle_atom(self, atom: Atom) -> Sum:
        context = self._context
        replacement = context.replacement(atom)
        if replacement is not None:
            return self.settle(replacement)
        if not atom.args:
            return atom.alone
        if atom.op.arms:
            args = tuple([self._best_in(context.arm(atom, i), arg) for i, arg in enumerate(atom.args)])
        else:
            args = tuple([self.best(arg) for arg in atom.args])
        if args == atom.args:
            return atom.alone
        rebuilt = self.settle(self._store.apply(atom.op, args, atom.type))
        for new, _ in rebuilt.items:
            if new.op is atom.op:
                self._origins.setdefault(new, []).extend((atom, *self._origins.get(atom, ())))
                self._known_moves.pop(new, None)
        return rebuilt

    def _best_in(self, arm: Context | None, value: Sum) -> Sum:
        if arm is None:
            return value
        if arm is self._context:
            return self.best(value)
        if arm not in self._arms:
            self._arms[arm] = Extraction(arm, self._prices, self._shared)
        return self._arms[arm].best(value)

    def _moves(self, atom: Atom) -> list[tuple[Sum, int]]:
        """The sums that are zero and can remove the atom, each with the atom's coefficient in it."""
        moves = self._known_moves.get(atom)
        if moves is None:
            moves = self._known_moves[atom] = []
            explored = self._context.explored
            for place in self._context.chain:
                for source in (atom, *self._origins.get(atom, ())):
                    for move in _in_turn(place.alternatives.get(source, ()), explored):
                        zero = self.settle(move)
                        if move in explored:
                            self._reach(zero, explored[move])
                        moves += [(zero, k) for inner, k in zero.items if inner is atom]
        return moves

    def _search(self, start: Sum) -> Sum:
        store, price = self._store, self._prices.of
        if not any([self._moves(atom) for atom, _ in start.items]):
            return start
        best, seen = start, {start}
        queue = [(price(start), 0, start)]
        for other in self._other_starts(start):
            if other not in seen:
                seen.add(other)
                heappush(queue, (-1, len(seen), other))
        usual = _PATIENCE_FOR_CONDITIONS if start.items[0][0].type is BOOL else _PATIENCE
        patience = usual + len(queue)
        allowed = work = min(_MOST_TERMS_TRIED, self._shared.moves_left)
        while queue and patience:
            current = heappop(queue)[2]
            patience -= 1
            if price(current) < price(best):
                best, patience = current, usual + len(queue) * (work == allowed)
            for atom, k in current.items:
                for zero, times in self._moves(atom) if work > 0 else ():
                    if not k % times:
                        work -= len(current.items)
                        moved = store.add(current, zero, -k // times)
                        if moved not in seen:
                            seen.add(moved)
                            heappush(queue, (price(moved), len(seen), moved))
        self._shared.moves_left -= allowed - work
        return best

    def _reach(self, value: Sum, to_polish: bool = False) -> None:
        for atom, _ in value.items:
            if atom.args:
                self._shared.reached.setdefault((self._context, atom.alone), to_polish)

    def _other_starts(self, start: Sum) -> list[Sum]:
        """The sum wholly unfolded, in which digits cancel; and a long one improved atom by atom."""
        if start.atom:
            return []
        current = start
        for _ in range(_MOST_UNFOLDINGS):
            parts = [(self._unfolding(atom), k) for atom, k in current.items]
            previous, current = current, self._store.combine(parts, current.const)
            if current is previous:
                break
        if len(start.items) < _LONG_SUM:
            return [current]
        return [current, self._store.combine([(self.best(a.alone), k) for a, k in start.items], start.const)]

    def _unfolding(self, atom: Atom) -> Sum:
        for place in self._context.chain:
            for source in (atom, *self._origins.get(atom, ())):
                if source in place.unfoldings:
                    zero = self.settle(self._store.add(source.alone, place.unfoldings[source], -1))
                    if (atom, 1) in zero.items:
                        self._reach(zero)
                        return self._store.add(atom.alone, zero, -1)
        return atom.alone


def _in_turn(moves: Sequence[Sum], explored: Container[Sum]) -> Sequence[Sum]:
    """Regroupings go last, and latest first: an early one may bring in a sum that a later one improves."""
    if len(moves) < 2:
        return moves
    return [move for move in moves if move in explored] + [m for m in reversed(moves) if m not in explored]
