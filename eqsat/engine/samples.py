"""Values of sums at a fixed set of points. A claim that fails at one is not worth trying to prove.

Samples only ever withhold a question, so an error here costs a simplification and never soundness.
"""

from __future__ import annotations

import random
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np

from eqsat.engine.nodes import Atom, Store, Sum
from eqsat.engine.problems import congruence
from eqsat.engine.theory import margin_name
from eqsat.terms import ops
from eqsat.terms.types import BOOL

POINTS = 128
_POOL = 1 << 14
_LARGE = 1 << 24  # with a literal this large, 64 bits may not do

Values = Any  # an array with a value for each point


def _pools() -> tuple[Values, Values, Values]:
    """Random fractions in 1/65536ths, a size for each point, and sizes that differ between variables."""
    draw = random.Random(0)
    sizes = (2, 3, 5, 9, 18, 40, 130, 300, 1_100, 2_500, 20_000)
    noise = np.frombuffer(draw.randbytes(2 * (_POOL + POINTS)), dtype="<u2").astype(np.int64)
    fractions = np.where(noise % 4 == 0, -noise, noise)  # indices and extents are mostly positive
    mixed = np.array(sizes)[noise // 4 % len(sizes)]
    return fractions, np.array([sizes[i // 2 % len(sizes)] if i % 2 else 0 for i in range(POINTS)]), mixed


_FRACTIONS, _SHARED_SIZES, _OWN_SIZES = _pools()
_HAS_OWN_SIZE = (_SHARED_SIZES == 0).astype(np.int64)
EVERYWHERE = np.ones(POINTS, dtype=bool)


class _ArrayMath:
    """`ops.Math` over arrays."""

    ite = staticmethod(np.where)

    @staticmethod
    def div(a: Values, b: Values) -> Values:
        return a // (abs(b) + (b == 0)) * ((b > 0) * 1 - (b < 0))

    @staticmethod
    def mod(a: Values, b: Values) -> Values:
        return a % (abs(b) + (b == 0))


_QUICK = {ops.MIN: np.minimum, ops.MAX: np.maximum, ops.AND: np.logical_and, ops.OR: np.logical_or}


class _Circular(Exception):
    pass


class Samples:
    """The points are nudged towards the facts; `valid` says at which of them the facts all hold."""

    def __init__(self, store: Store, definitions: Mapping[Atom, Sum], facts: Sequence[Sum]) -> None:
        self._store = store
        self._definitions = definitions
        self._values: dict[Atom | Sum, Values] = {}
        self._pending: set[Atom] = set()
        self._limits: dict[Atom, list[tuple[Sum, Sum, int]]] = {}
        self._used: set[Sum] = set()
        self._unmet: list[Atom] = []  # names whose definitions are circular
        self.valid = self.nearly_valid = EVERYWHERE
        self._facts = facts
        self._nudge(facts)
        self._check(facts)

    def of(self, value: Sum) -> Values:
        found = self._values.get(value)
        if found is None:
            values, const = self._values, value.const
            for atom, k in value.items:
                part = values.get(atom)
                if part is None:
                    part = values[atom] = self._atom(atom)
                if k == 1:
                    found = part if found is None else found + part
                elif k == -1 and found is not None:
                    found = found - part
                else:
                    part = (part if abs(k) < _LARGE else part.astype(object)) * k
                    found = part if found is None else found + part
            if found is None:
                found = np.full(POINTS, const, dtype=np.int64 if abs(const) < _LARGE else object)
            elif const:
                found = (found if abs(const) < _LARGE else found.astype(object)) + const
            values[value] = found
        return found

    def moved(self, variable: Atom, values: Values) -> Samples:
        """The same points, but for the values of one free variable."""
        twin = Samples(self._store, self._definitions, ())
        kept = [node for node in self._values if isinstance(node, Atom) and not node.args]
        twin._values = {atom: self._values[atom] for atom in kept if atom not in self._definitions}
        twin._values[variable] = values
        twin._check(self._facts)
        return twin

    def truth(self, condition: Sum) -> Values:
        return self.of(condition) if condition.items else EVERYWHERE if condition.const else ~EVERYWHERE

    def _atom(self, atom: Atom) -> Values:
        op, args = atom.op, atom.args
        if not args:
            return self._variable(atom)
        first = self.of(args[0])
        if op is ops.LE:
            return first >= 0
        if op is ops.FLOOR_DIV or op is ops.FLOOR_MOD:
            divisor = args[1]
            if not divisor.items and 0 < divisor.const < _LARGE:
                return first // divisor.const if op is ops.FLOOR_DIV else first % divisor.const
        operands = [self.of(arg) for arg in args]
        if op in _QUICK:
            return _QUICK[op](*operands)
        if op is ops.MUL:
            return reduce(
                np.multiply, operands if len(operands) < 4 else [x.astype(object) for x in operands]
            )
        assert op.meaning is not None
        result = op.meaning(_ArrayMath, *operands, *[0] * (op.arity - len(args)))
        return result.astype(bool) if atom.type is BOOL else result

    def _variable(self, atom: Atom) -> Values:
        if atom in self._pending:
            raise _Circular
        if atom.type is BOOL:
            return self.of(margin_name(self._store, atom)) >= 0
        start, other = atom.rank % _POOL, atom.rank // _POOL % _POOL
        sizes = _SHARED_SIZES + _HAS_OWN_SIZE * _OWN_SIZES[other : other + POINTS]
        values = _FRACTIONS[start : start + POINTS] * sizes >> 16
        if atom not in self._definitions and atom not in self._limits:
            return values
        self._pending.add(atom)
        try:
            if atom not in self._definitions:
                return self._within_limits(atom, values)
            try:
                return self.of(self._definitions[atom])
            except _Circular:
                if len(self._pending) > 1:
                    raise
                self._unmet.append(atom)
                return values
        finally:
            self._pending.remove(atom)

    def _within_limits(self, atom: Atom, values: Values) -> Values:
        """Moves a variable's values to where the facts want them, given the values of the others."""
        low = high = None
        residues = []
        for fact, form, modulus in self._limits[atom]:
            if fact in self._used:
                continue
            k = dict(form.items)[atom]
            self._used.add(fact)
            try:
                rest = self.of(self._store.add(form, atom.alone, -k))
            except _Circular:
                self._used.remove(fact)
                continue
            if modulus:
                residues.append((rest * -k, modulus))
            elif k > 0:
                low = -(rest // k) if low is None else np.maximum(low, -(rest // k))
            else:
                high = rest // -k if high is None else np.minimum(high, rest // -k)
        if low is not None and high is not None:  # small values land next to either end
            values = low + values % np.maximum(high - low + 1, 1)
        elif low is not None or high is not None:
            values = low + abs(values) if high is None else high - abs(values)
        for residue, modulus in residues:
            values = values + (residue - values) % modulus
        return values

    def _nudge(self, facts: Sequence[Sum]) -> None:
        uses: Counter[Atom] = Counter()
        for fact in facts:
            for form, modulus in self._wishes(fact):
                for atom, k in form.items:
                    if not atom.args and abs(k) < (2 if modulus else _LARGE) and modulus < _LARGE:
                        self._limits.setdefault(atom, []).append((fact, form, modulus))
                        uses[atom] += len(form.items) > 1
        for atom in sorted(uses, key=uses.__getitem__):  # a variable in few facts is the freest to move
            self.of(atom.alone)

    def _check(self, facts: Sequence[Sum]) -> None:
        if not facts:
            return
        truths = [self.truth(fact) for fact in facts]
        truths += [self.of(atom.alone) == self.of(self._definitions[atom]) for atom in self._unmet]
        met = np.add.reduce(truths, dtype=np.int64)
        self.valid, self.nearly_valid = met == len(truths), met == met.max()

    def _wishes(self, fact: Sum) -> Iterable[tuple[Sum, int]]:
        """The form that the fact wants not negative, or divisible by a modulus, with plain lets opened."""
        store, atom = self._store, fact.atom
        if found := congruence(fact):
            return [(self._opened(store.scale(found[0], 1, -found[2])), found[1])]
        if atom is None or atom.op not in (ops.LE, ops.VAR, ops.NOT):
            return []
        if atom.op is ops.LE:
            return [(self._opened(atom.args[0]), 0)]
        name = margin_name(store, (atom.args[0] if atom.args else fact).items[0][0])
        return [(self._opened(store.scale(name, -1, -1) if atom.args else name), 0)]

    def _opened(self, form: Sum, depth: int = 0) -> Sum:
        definitions = self._definitions
        if depth > 4 or not any([atom in definitions for atom, _ in form.items]):
            return form
        parts = [(definitions.get(atom, atom.alone), k) for atom, k in form.items]
        return self._opened(self._store.combine(parts, form.const), depth + 1)
