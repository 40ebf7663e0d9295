"""Finds sample points at which given facts hold.

Each variable is drawn at random and then moved between the limits that the facts put on it. Where that
leaves few valid points, the best ones are bred: copied, with some variables drawn again.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from eqsat.engine.nodes import Atom, Store, Sum
from eqsat.engine.problems import implied_congruence
from eqsat.engine.samples import EVERYWHERE, LARGE, POINTS, Samples, Values, draw, how_many, noise
from eqsat.engine.theory import margin_name
from eqsat.terms import ops

PLENTY = 40
FAR = 3**300  # odd, so that remainders still vary
_FAR_WEIGHT = 16  # how much more memory such an array takes
_GENERATIONS = 6
_DEEPEST_WISH = 5
_COLUMNS = np.arange(POINTS)


class Cloud(NamedTuple):
    samples: Samples
    valid: Values  # the points at which every fact holds
    best: Values  # the same or, if there are none, those that come nearest

    @staticmethod
    def of(samples: Samples, facts: Sequence[Sum]) -> Cloud:
        if not facts:
            return Cloud(samples, EVERYWHERE, EVERYWHERE)
        truths = np.array([samples.truth(fact) for fact in facts])
        valid = np.logical_and.reduce(truths)
        if how_many(valid):
            return Cloud(samples, valid, valid)
        # Meeting a fact counts the more, the fewer points do.
        merit = (POINTS * POINTS // (truths.sum(axis=1) + 1)) @ truths
        return Cloud(samples, valid, merit == merit.max())


class _Wish(NamedTuple):
    """That a form be not negative; with a modulus, that it be a multiple of that."""

    form: Sum
    modulus: int = 0


class _Circular(Exception):
    """A limit depends on the variable that it limits."""


class _Nudged(Samples):
    def __init__(self, store: Store, wishes: Mapping[Atom, list[_Wish]], scale: int = 1) -> None:
        super().__init__(store)
        self._scale = scale
        self.drawn: dict[Atom, Values] = {}
        self._wishes = wishes
        self._under_way: set[Atom] = set()
        self._granted: set[_Wish] = set()
        self._genes: list[tuple[Atom, Values]] = []

    def cloud(self, facts: Sequence[Sum]) -> Cloud:
        for atom in self._wishes:
            self.of(atom.alone)
        cloud = Cloud.of(self, facts)
        self._genes = list(self.drawn.items())  # what queries draw later must not shape the offspring
        return cloud

    def offspring(self, parents: Values, kept: Values, generation: int) -> _Nudged:
        child = _Nudged(self.store, self._wishes)
        for atom, values in self._genes:
            seed = hash((atom.rank, generation))
            child.drawn[atom] = np.where(kept | (noise(seed >> 32) > 20_000), values[parents], draw(seed))
        return child

    def integer(self, variable: Atom) -> Values:
        if variable in self._under_way:
            raise _Circular
        self._under_way.add(variable)
        values = self.drawn.get(variable)
        if values is None:
            values = draw(variable.rank)
            values = self.drawn[variable] = (
                values if self._scale == 1 else values.astype(object) * self._scale
            )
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


def _in_order(facts: frozenset[Sum]) -> list[Sum]:
    return sorted(facts, key=lambda fact: fact.rank)


class Clouds:
    """A cloud depends on its set of facts alone, so the queries of one scope share it."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self._first: dict[frozenset[Sum], Cloud] = {}
        self._bred: dict[frozenset[Sum], Cloud] = {}
        self._far: dict[frozenset[Sum], Cloud] = {}
        self._wishes_of: dict[Sum, list[tuple[Atom, _Wish]]] = {}

    def size(self) -> int:
        """How many arrays are held."""
        near = [len(cloud.samples.values) for some in (self._first, self._bred) for cloud in some.values()]
        return sum(near) + _FAR_WEIGHT * sum([len(cloud.samples.values) for cloud in self._far.values()])

    def first(self, facts: Sequence[Sum]) -> Cloud:
        key = frozenset(facts)
        if key not in self._first:
            facts = _in_order(key)
            self._first[key] = _Nudged(self.store, self._by_variable(facts)).cloud(facts)
        return self._first[key]

    def far(self, facts: Sequence[Sum]) -> Cloud:
        """Points at which each variable that nothing limits is 0, or about as large as `FAR`."""
        key = frozenset(facts)
        if key not in self._far:
            facts = _in_order(key)
            self._far[key] = _Nudged(self.store, self._by_variable(facts), FAR).cloud(facts)
        return self._far[key]

    def bred(self, facts: Sequence[Sum]) -> Cloud:
        key = frozenset(facts)
        if key not in self._bred:
            cloud, facts = self.first(facts), _in_order(key)
            for generation in range(_GENERATIONS):
                if how_many(cloud.valid) >= PLENTY:
                    break
                assert isinstance(cloud.samples, _Nudged)
                best = cloud.best.nonzero()[0]
                parents = np.where(cloud.best, _COLUMNS, best[_COLUMNS % len(best)])
                cloud = cloud.samples.offspring(parents, cloud.best, generation).cloud(facts)
            self._bred[key] = cloud
        return self._bred[key]

    def _by_variable(self, facts: Sequence[Sum]) -> dict[Atom, list[_Wish]]:
        wishes: dict[Atom, list[_Wish]] = {}
        for atom, wish in dict.fromkeys([pair for fact in facts for pair in self._movable(fact)]):
            wishes.setdefault(atom, []).append(wish)
        # A variable in few facts is the freest to move, so it is moved last and asked for first.
        return dict(sorted(wishes.items(), key=lambda item: sum([len(w.form.items) > 1 for w in item[1]])))

    def _movable(self, fact: Sum) -> list[tuple[Atom, _Wish]]:
        """What the fact wishes for, with each variable that can grant it."""
        if fact not in self._wishes_of:
            self._wishes_of[fact] = [
                (atom, wish)
                for wish in self._wishes(fact)
                for atom, k in wish.form.items
                if not atom.args and abs(k) < (2 if wish.modulus else LARGE) and wish.modulus < LARGE
            ]
        return self._wishes_of[fact]

    def _wishes(self, fact: Sum) -> Iterator[_Wish]:
        store, atom = self.store, fact.atom
        if found := implied_congruence(store, fact):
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
        store = self.store
        if depth < _DEEPEST_WISH and all([atom.args for atom, _ in form.items]):
            for atom, k in form.items:
                rest = store.add(form, atom.alone, -k)
                if atom.op is (ops.MIN if k > 0 else ops.MAX):
                    return [w for arg in atom.args for w in self._bounds(store.add(rest, arg, k), depth + 1)]
                if atom.op is ops.FLOOR_DIV and not atom.args[1].items and (by := atom.args[1].const) > 0:
                    scaled = store.scale(rest, by, 0 if k > 0 else by - 1)
                    return self._bounds(store.add(scaled, atom.args[0], k), depth + 1)
        return [_Wish(form)]
