"""Sample points at which given facts hold.

Each variable is drawn at random and then moved between the limits that the facts put on it. Where that
leaves few valid points, the best ones are bred: copied, with some variables drawn again.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eqsat.engine.nodes import Atom, Store, Sum
from eqsat.engine.problems import congruence
from eqsat.engine.samples import EVERYWHERE, LARGE, POINTS, Samples, Values, draw, how_many, noise
from eqsat.engine.theory import margin_name
from eqsat.terms import ops

_PLENTY = 40
_GENERATIONS = 6
_DEEPEST_WISH = 5
_COLUMNS = np.arange(POINTS)


class _Wish(NamedTuple):
    """That a form be not negative; with a modulus, that it be a multiple of that."""

    form: Sum
    modulus: int = 0


class _Circular(Exception):
    """A limit depends on the variable that it limits."""


class _Nudged(Samples):
    def __init__(self, store: Store, wishes: Mapping[Atom, list[_Wish]]) -> None:
        super().__init__(store)
        self.drawn: dict[Atom, Values] = {}
        self._wishes = wishes
        self._under_way: set[Atom] = set()
        self._granted: set[_Wish] = set()

    def offspring(self, parents: Values, kept: Values, generation: int) -> _Nudged:
        child = _Nudged(self.store, self._wishes)
        for atom, values in self.drawn.items():
            seed = hash((atom.rank, generation))
            child.drawn[atom] = np.where(kept | (noise(seed >> 32) > 20_000), values[parents], draw(seed))
        return child

    def integer(self, variable: Atom) -> Values:
        if variable in self._under_way:
            raise _Circular
        self._under_way.add(variable)
        values = self.drawn.get(variable)
        if values is None:
            values = self.drawn[variable] = draw(variable.rank)
        low = high = None
        residues = []
        for wish in self._wishes.get(variable, ()):
            if wish in self._granted:
                continue
            k = dict(wish.form.items)[variable]
            self._granted.add(wish)
            try:
                rest = self.of(self.store.add(wish.form, variable.alone, -k))
            except _Circular:
                self._granted.remove(wish)
                continue
            if wish.modulus:
                residues.append((rest * -k, wish.modulus))
            elif k > 0:
                limit = -rest if k == 1 else -(rest // k)
                low = limit if low is None else np.maximum(low, limit)
            else:
                limit = rest if k == -1 else rest // -k
                high = limit if high is None else np.minimum(high, limit)
        self._under_way.remove(variable)
        if low is not None and high is not None:  # small values land next to either end
            values = low + values % np.maximum(high - low + 1, 1)
        elif low is not None or high is not None:
            values = low + abs(values) if high is None else high - abs(values)
        for residue, modulus in residues:
            values = values + (residue - values) % modulus
        return values


class Points:
    """Samples, and in `valid` the points at which every fact holds."""

    def __init__(self, samples: Samples, facts: Sequence[Sum], valid: Values, is_final: bool) -> None:
        self.samples, self.facts, self.valid = samples, facts, valid
        self._is_final = is_final
        self._refuted: set[Sum] = set()
        self._varying: set[Sum] = set()
        self._order: list[Atom] | None = None  # None while the samples were drawn for other facts
        self._best = valid  # if no point is valid, those that come nearest

    @staticmethod
    def meeting(store: Store, facts: Sequence[Sum]) -> Points:
        points = Points(Samples(store), facts, EVERYWHERE, is_final=not facts)
        if facts:
            points._nudge()
        return points

    def narrowed(self, conditions: Sequence[Sum]) -> Points:
        valid = self.valid
        for condition in conditions:
            valid = valid & self.samples.truth(condition)
        points = Points(self.samples, [*conditions, *self.facts], valid, is_final=False)
        points._best = valid if how_many(valid) else self._best
        return points

    def moved(self, changes: dict[Atom, Values]) -> Points:
        points = Points(self.samples.moved(changes), self.facts, EVERYWHERE, is_final=True)
        points._check()
        return points

    def allow(self, claim: Sum) -> bool:
        """Whether the claim holds at every valid point."""
        while claim not in self._refuted and not how_many(self.samples.truth(claim) < self.valid):
            if not self.improve():
                return True
        self._refuted.add(claim)
        return False

    def only_value(self, value: Sum) -> int | None:
        """The value that a sum has at every valid point, if it has but one."""
        while value not in self._varying:
            values = self.samples.of(value)[self._best]
            first = values[0]
            varies = values[-1] != first or how_many(values != first)
            if varies and self._best is self.valid:
                self._varying.add(value)
            elif not self.improve():
                return None if varies else int(first)
        return None

    def improve(self) -> bool:
        """Looks harder for valid points if there are few. Returns whether it did."""
        if self._is_final or how_many(self.valid) >= _PLENTY:
            return False
        self._is_final = True
        if self._order is None:
            self._nudge()
        for generation in range(_GENERATIONS):
            if how_many(self.valid) >= _PLENTY:
                break
            assert isinstance(self.samples, _Nudged)
            best = self._best.nonzero()[0]
            parents = np.where(self._best, _COLUMNS, best[_COLUMNS % len(best)])
            self._adopt(self.samples.offspring(parents, self._best, generation))
        return True

    def _nudge(self) -> None:
        store = self.samples.store
        wishes: dict[Atom, list[_Wish]] = {}
        for wish in dict.fromkeys([wish for fact in self.facts for wish in self._wishes(fact)]):
            for atom, k in wish.form.items:
                if not atom.args and abs(k) < (2 if wish.modulus else LARGE) and wish.modulus < LARGE:
                    wishes.setdefault(atom, []).append(wish)
        # A variable in few facts is the freest to move, so it is moved last and asked for first.
        self._order = sorted(
            wishes, key=lambda atom: sum([len(wish.form.items) > 1 for wish in wishes[atom]])
        )
        self._adopt(_Nudged(store, wishes))

    def _adopt(self, samples: Samples) -> None:
        self.samples = samples
        for atom in self._order or ():
            samples.of(atom.alone)
        self._check()

    def _check(self) -> None:
        if self.facts:
            truths = np.array([self.samples.truth(fact) for fact in self.facts])
            self._best = self.valid = truths.all(axis=0)
            if not how_many(self.valid):  # meeting a fact counts the more, the fewer points do
                merit = (POINTS * POINTS // (truths.sum(axis=1) + 1)) @ truths
                self._best = merit == merit.max()

    def _wishes(self, fact: Sum) -> Iterator[_Wish]:
        store, atom = self.samples.store, fact.atom
        if found := congruence(fact):
            yield _Wish(store.scale(found[0], 1, -found[2]), found[1])
        elif atom is None:
            return
        elif atom.op is ops.LE or (atom.op is ops.EQ and len(atom.args) == 1):
            yield from self._bounds(atom.args[0], 0)
            yield from self._bounds(store.scale(atom.args[0], -1), 0) if atom.op is ops.EQ else ()
        elif atom.op is ops.VAR or atom.op is ops.NOT:
            name = margin_name(store, (atom.args[0] if atom.args else fact).items[0][0])
            yield from self._bounds(store.scale(name, -1, -1) if atom.args else name, 0)

    def _bounds(self, form: Sum, depth: int) -> list[_Wish]:
        """`0 <= form`, with one atom opened up if the form has no variable to move."""
        store = self.samples.store
        if depth < _DEEPEST_WISH and all([atom.args for atom, _ in form.items]):
            for atom, k in form.items:
                rest = store.add(form, atom.alone, -k)
                if atom.op is (ops.MIN if k > 0 else ops.MAX):
                    return [w for arg in atom.args for w in self._bounds(store.add(rest, arg, k), depth + 1)]
                if atom.op is ops.FLOOR_DIV and not atom.args[1].items and (by := atom.args[1].const) > 0:
                    scaled = store.scale(rest, by, 0 if k > 0 else by - 1)
                    return self._bounds(store.add(scaled, atom.args[0], k), depth + 1)
        return [_Wish(form)]
