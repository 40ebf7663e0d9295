"""Picks the facts for one problem. The prover's time grows with the atoms that they bring along."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from eqsat.engine.nodes import Atom, Store, Sum
from eqsat.engine.theory import margin_name
from eqsat.terms import ops
from eqsat.terms.types import BOOL


class Relevance:
    """Sets of atoms, as bit masks, with each let standing for the atoms of its value."""

    def __init__(self, store: Store, definitions: Mapping[Atom, Sum]) -> None:
        self._store = store
        self._definitions = definitions
        self._masks: dict[Atom, int] = {}
        self._variables = 0
        self._next_bit = 1

    def pick(self, subjects: Iterable[Sum], facts: Sequence[Sum], allowance: int) -> tuple[list[Sum], bool]:
        """The facts that add the fewest atoms, up to `allowance` atoms in all, and whether any was left out."""
        if not facts:
            return [], False
        needed = 0
        for subject in subjects:
            needed |= self._mask(subject)
        waiting = {fact: self._mask(fact) for fact in facts}
        picked = {fact: waiting.pop(fact) for fact in facts if waiting.get(fact) == 0}
        have, is_short = needed, False
        while waiting:
            linked = have & self._variables
            costs = {fact: (mask & ~have).bit_count() for fact, mask in waiting.items() if mask & linked}
            least = min(costs.values(), default=None)
            if least is None or least > allowance + 1:
                is_short = least is not None
                break
            for fact in [fact for fact, cost in costs.items() if cost == least]:
                cost = (waiting[fact] & ~have).bit_count() - 1  # the comparison itself takes no slot
                if cost <= allowance:
                    allowance -= max(cost, 0)
                    picked[fact] = waiting.pop(fact)
                    have |= picked[fact]
        return self._without_loners(picked, needed), is_short

    def _without_loners(self, picked: dict[Sum, int], needed: int) -> list[Sum]:
        """Drops each fact that is there only to constrain a variable which nothing else mentions."""
        while True:
            once, twice = needed, needed
            for mask in picked.values():
                twice |= once & mask
                once |= mask
            lonely = self._variables & ~twice
            loners = [fact for fact, mask in picked.items() if mask & lonely and self._is_free(fact, lonely)]
            if not loners:
                return list(picked)
            for fact in loners:
                del picked[fact]

    def _is_free(self, fact: Sum, lonely: int) -> bool:
        """Whether one of the lonely variables is a term of the fact's comparison, or one of its alternatives."""
        atom = fact.items[0][0]
        if not atom.args:
            return self._masks[atom] & lonely == self._masks[atom]
        if atom.op in (ops.OR, ops.NOT):
            return any([self._is_free(arg, lonely) for arg in atom.args])
        inner = [self._masks[term] for term, _ in atom.args[0].items if not term.args]
        return len(atom.args) == 1 and any([mask & lonely == mask for mask in inner])

    def _mask(self, value: Sum) -> int:
        mask, masks = 0, self._masks
        for atom, _ in value.items:
            if atom not in masks:
                masks[atom] = 0  # definitions may be circular
                masks[atom] = self._atom_mask(atom)
            mask |= masks[atom]
        return mask

    def _atom_mask(self, atom: Atom) -> int:
        if atom in self._definitions:
            return self._mask(self._definitions[atom])
        if atom.type is BOOL and not atom.args:
            return self._mask(margin_name(self._store, atom))
        mask = self._next_bit
        self._next_bit <<= 1
        self._variables |= 0 if atom.args else mask
        for arg in atom.args:
            mask |= self._mask(arg)
        return mask
