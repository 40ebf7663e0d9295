"""Picks the facts for one problem, and how far to look inside them. The prover's time grows with the atoms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from eqsat.engine.nodes import Atom, Sum
from eqsat.engine.theory import Theory
from eqsat.terms import ops

_UNLIMITED = -1


class Reach(NamedTuple):
    atoms: int  # that facts may add
    depth: int  # to which the atoms of facts and lets are opened; deeper ones are just names


class Selection(NamedTuple):
    facts: list[Sum]
    closed: set[Atom]  # the atoms to take for names
    is_partial: bool  # whether a longer reach would see more


class Relevance:
    """Sets of atoms, as bit masks. Each atom has two bits: that it is there, and that it is opened."""

    def __init__(self, theory: Theory, definitions: Mapping[Atom, Sum]) -> None:
        self._theory = theory
        self._definitions = definitions
        self._bits: dict[Atom, int] = {}
        self._masks: dict[tuple[Atom, int, int], int] = {}
        self._variables = self._compounds = 0

    def pick(self, subjects: Iterable[Sum], facts: Sequence[Sum], reach: Reach) -> Selection:
        """The facts that add the fewest atoms to those of the subjects."""
        if not facts and not self._definitions:
            return Selection([], set(), is_partial=False)
        needed, allowance, depth = 0, reach.atoms, reach.depth
        for subject in subjects:
            needed |= self._mask(subject, _UNLIMITED, depth + 1)
        waiting = {fact: self._fact_mask(fact, depth) for fact in facts}
        picked = {fact: waiting.pop(fact) for fact in facts if waiting.get(fact) == 0}
        have, is_partial = needed, False
        while waiting:
            unseen = (self._variables | self._compounds) & ~have
            costs = {fact: (mask & unseen).bit_count() for fact, mask in waiting.items() if mask & have}
            least = min(costs.values(), default=None)
            if least is None or least > allowance:
                is_partial = least is not None
                break
            for fact in [fact for fact, cost in costs.items() if cost == least]:
                cost = (waiting[fact] & unseen & ~have).bit_count()
                if cost <= allowance:
                    allowance -= cost
                    picked[fact] = waiting.pop(fact)
                    have |= picked[fact]
        closed = have & self._compounds & ~(have >> 1)
        atoms = {atom for atom, bit in self._bits.items() if bit & closed} if closed else set()
        return Selection(self._without_loners(picked, needed, closed), atoms, is_partial or bool(closed))

    def _without_loners(self, picked: dict[Sum, int], needed: int, closed: int) -> list[Sum]:
        """Drops each fact that only constrains a name which nothing else mentions."""
        while True:
            once, twice = needed, needed
            for mask in picked.values():
                twice |= once & mask
                once |= mask
            lonely = (self._variables | closed) & ~twice
            loners = [fact for fact, mask in picked.items() if mask & lonely and self._is_free(fact, lonely)]
            if not loners:
                return list(picked)
            for fact in loners:
                del picked[fact]

    def _is_free(self, fact: Sum, lonely: int) -> bool:
        """Whether a lonely name is a term of the fact's comparison, or of one of its alternatives."""
        atom = fact.items[0][0]
        if atom.op is ops.OR:
            return any([self._is_free(arg, lonely) for arg in atom.args])
        form = atom.args[0] if atom.op in (ops.EQ, ops.NE) and len(atom.args) == 1 else self._theory.margin(fact)
        inside = 0  # a name that is inside another term too is not free to move
        for term, _ in form.items:
            inside |= self._mask(term.alone, 2, 2) & ~self._bits.get(term, 0)
        return any([self._bits.get(term, 0) & lonely & ~inside for term, _ in form.items])

    def _fact_mask(self, fact: Sum, depth: int) -> int:
        atom = fact.atom
        if atom and len(atom.args) == 1 and atom.op is not ops.NOT:
            return self._mask(atom.args[0], depth, depth)
        return self._mask(self._theory.margin(fact), depth + 1, depth)

    def _mask(self, value: Sum, depth: int, let_depth: int) -> int:
        mask, masks = 0, self._masks
        for atom, _ in value.items:
            key = (atom, depth, let_depth)
            if key not in masks:
                masks[key] = 0  # definitions may be circular
                masks[key] = self._atom_mask(*key)
            mask |= masks[key]
        return mask

    def _atom_mask(self, atom: Atom, depth: int, let_depth: int) -> int:
        definition = self._theory.definition(atom) if atom.args else self._definitions.get(atom)
        if definition is not None:
            return self._mask(definition, let_depth if depth == _UNLIMITED and not atom.args else depth, let_depth)
        mask = self._bits.get(atom, 0)
        if not mask:
            mask = self._bits[atom] = 1 << 2 * len(self._bits)
            if atom.args:
                self._compounds |= mask
            else:
                self._variables |= mask
        if atom.args and depth:
            mask |= mask << 1
            for operand in self._theory.operands(atom):
                mask |= self._mask(operand, max(depth - 1, _UNLIMITED), let_depth)
        return mask
