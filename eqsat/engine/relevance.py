"""Picks the facts for one problem, and how far to look inside them: each atom costs the prover time."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from eqsat.engine.nodes import Atom, Sum
from eqsat.engine.theory import Theory
from eqsat.terms import ops

_SUBJECT_DEPTHS = 3  # what is asked about is opened this many times deeper than the facts


class Reach(NamedTuple):
    atoms: int  # that facts may add
    depth: int  # to which their atoms are opened; deeper ones are just names


class Selection(NamedTuple):
    facts: list[Sum]
    closed: set[Atom]  # the atoms to take for names
    is_partial: bool  # whether a longer reach would see more


class _Extent(NamedTuple):
    atoms: frozenset[Atom]
    opened: frozenset[Atom]


class Relevance:
    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self._extents: dict[tuple[Sum, int], _Extent] = {}
        self._loose: dict[Sum, frozenset[Atom]] = {}

    def pick(self, subjects: Iterable[Sum], facts: Sequence[Sum], reach: Reach) -> Selection:
        """The facts that add the fewest atoms to those of the subjects."""
        if not facts:
            return Selection([], set(), is_partial=False)
        needed: set[Atom] = set()
        opened: set[Atom] = set()
        for subject in subjects:
            extent = self._extent(subject, reach.depth * _SUBJECT_DEPTHS)
            needed |= extent.atoms
            opened |= extent.opened
        waiting = {fact: self._of_fact(fact, reach.depth) for fact in facts}
        picked = {fact: waiting.pop(fact) for fact in list(waiting) if not fact.items}
        have, allowance, is_partial = set(needed), reach.atoms, False
        while waiting:
            costs = {fact: len(x.atoms - have) for fact, x in waiting.items() if not have.isdisjoint(x.atoms)}
            least = min(costs.values(), default=None)
            if least is None or least > allowance:
                is_partial = least is not None
                break
            for fact in [fact for fact, cost in costs.items() if cost == least]:
                if (cost := len(waiting[fact].atoms - have)) <= allowance:
                    allowance -= cost
                    picked[fact] = extent = waiting.pop(fact)
                    have |= extent.atoms
                    opened |= extent.opened
        closed = {atom for atom in have - opened if atom.args}
        return Selection(self._without_loners(picked, needed), closed, is_partial or bool(closed))

    def _without_loners(self, picked: dict[Sum, _Extent], needed: set[Atom]) -> list[Sum]:
        """Drops each fact that only constrains a variable which nothing else mentions."""
        while True:
            once, twice = set(needed), set(needed)
            for extent in picked.values():
                twice |= once & extent.atoms
                once |= extent.atoms
            loners = [fact for fact in picked if not self._loose_variables(fact) <= twice]
            if not loners:
                return list(picked)
            for fact in loners:
                del picked[fact]

    def _loose_variables(self, fact: Sum) -> frozenset[Atom]:
        """The variables that can make the fact true whatever the others are."""
        if fact not in self._loose:
            atom = fact.atom
            if atom and atom.op is ops.OR:
                found = self._loose_variables(atom.args[0]) ^ self._loose_variables(atom.args[1])
            else:
                terms = [term for term, _ in self._form(fact).items]
                inside = [self._extent(term.alone, 4).atoms for term in terms if term.args]
                found = frozenset([term for term in terms if not term.args]).difference(*inside)
            self._loose[fact] = found
        return self._loose[fact]

    def _form(self, fact: Sum) -> Sum:
        atom = fact.atom
        is_comparison = atom and len(atom.args) == 1 and atom.op is not ops.NOT
        return atom.args[0] if atom and is_comparison else self.theory.margin(fact)

    def _of_fact(self, fact: Sum, depth: int) -> _Extent:
        return self._extent(self._form(fact), depth + bool(fact.items and fact.items[0][0].op.arms))

    def _extent(self, value: Sum, depth: int) -> _Extent:
        found = self._extents.get((value, depth))
        if found is None:
            self._extents[value, depth] = _Extent(frozenset(), frozenset())  # a definition may be circular
            atoms, opened, inner = [], [], []
            for atom, _ in value.items:
                if atom.args and (definition := self.theory.definition(atom)) is not None:
                    inner.append(self._extent(definition, depth))
                    continue
                atoms.append(atom)
                if atom.args and depth:
                    opened.append(atom)
                    inner += [self._extent(operand, depth - 1) for operand in self.theory.operands(atom)]
            found = self._extents[value, depth] = _Extent(
                frozenset(atoms).union(*[extent.atoms for extent in inner]),
                frozenset(opened).union(*[extent.opened for extent in inner]),
            )
        return found
