"""Values of sums at a fixed number of points. A claim that fails at one is not worth trying to prove.

Samples only ever withhold a question, so an error here costs a simplification and never soundness.
"""

from __future__ import annotations

import random
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from eqsat.engine.nodes import Atom, Store, Sum, TooLarge
from eqsat.engine.theory import margin_name
from eqsat.terms import ops
from eqsat.terms.types import BOOL

POINTS = 128
LARGE = 1 << 24  # with a literal this large, 64 bits may not do
EVERYWHERE = np.ones(POINTS, dtype=bool)

Values = Any  # an array with a value for each point

_ZEROS = np.zeros(POINTS, dtype=np.int64)
_ROOMY_BITS = 50  # a product this wide can still be scaled and added in 64 bits
_MOST_BITS = 1 << 16  # nested squares double a value's length at each level
_POOL = 1 << 14
_SIZES = np.array((2, 3, 5, 9, 18, 40, 130, 300, 1_100, 2_500, 20_000))
_NOISE = np.frombuffer(random.Random(0).randbytes(2 * (_POOL + POINTS)), dtype="<u2").astype(np.int64)
_FRACTIONS = np.where(_NOISE % 4 == 0, -_NOISE, _NOISE)  # of 65,536; indices and extents are mostly positive
# At odd points all variables are of one size, and at even points each has its own.
_SHARED_SIZES = np.array([_SIZES[i // 2 % len(_SIZES)] if i % 2 else 0 for i in range(POINTS)])
_OWN_SIZES = _SIZES[_NOISE // 4 % len(_SIZES)]
_HAS_OWN_SIZE = (_SHARED_SIZES == 0).astype(np.int64)

_QUICK = {ops.MIN: np.minimum, ops.MAX: np.maximum, ops.AND: np.logical_and, ops.OR: np.logical_or}


def noise(seed: int) -> Values:
    """Random numbers below 65,536 that depend on the seed alone."""
    return _NOISE[seed % _POOL : seed % _POOL + POINTS]


@lru_cache(maxsize=1 << 10)
def draw(seed: int) -> Values:
    """Random values of many sizes."""
    start, other = seed % _POOL, seed // _POOL % _POOL
    sizes = _SHARED_SIZES + _HAS_OWN_SIZE * _OWN_SIZES[other : other + POINTS]
    return _FRACTIONS[start : start + POINTS] * sizes >> 16


def how_many(where: Values) -> int:
    return where.tobytes().count(1)  # type: ignore[no-any-return]  # several times quicker than numpy's own


@lru_cache(maxsize=1 << 10)
def everywhere(value: int) -> Values:
    """A literal at every point. numpy takes twice as long over a Python integer."""
    return np.full(POINTS, value, dtype=np.int64 if abs(value) < LARGE else object)


class _ArrayMath:
    """`ops.Math` over arrays."""

    ite = staticmethod(np.where)

    @staticmethod
    def div(a: Values, b: Values) -> Values:
        return a // (abs(b) + (b == 0)) * ((b > 0) * 1 - (b < 0))

    @staticmethod
    def mod(a: Values, b: Values) -> Values:
        return a % (abs(b) + (b == 0))


class Samples:
    """Each variable takes random values that depend on its name alone."""

    def __init__(self, store: Store, origin: Samples | None = None) -> None:
        self.store = store
        self._origin = origin  # the samples that these were moved from
        self._moved: dict[Atom, Values] = {}
        self.values: dict[Atom | Sum, Values] = {}

    def of(self, value: Sum) -> Values:
        found = self.values.get(value)
        if found is None:
            values, const = self.values, value.const
            for atom, k in value.items:
                part = values.get(atom)
                if part is None:
                    part = values[atom] = self._atom(atom) if atom.args else self._variable(atom)
                if k == 1:
                    found = part if found is None else found + part
                elif k == -1 and found is not None:
                    found = found - part
                else:
                    part = part * everywhere(k)
                    found = part if found is None else found + part
            if found is None:
                found = everywhere(const)
            elif const:
                found = found + (const if LARGE <= abs(const) < LARGE * LARGE else everywhere(const))
            values[value] = found
        return found

    def truth(self, condition: Sum) -> Values:
        return self.of(condition) if condition.items else EVERYWHERE if condition.const else ~EVERYWHERE

    def integer(self, variable: Atom) -> Values:
        if variable in self._moved:
            return self._moved[variable]
        return self._origin.of(variable.alone) if self._origin else draw(variable.rank)

    def moved(self, changes: dict[Atom, Values]) -> Samples:
        """The same points, but for the values of some variables."""
        twin = Samples(self.store, self._origin or self)
        twin._moved = self._moved | changes
        return twin

    def _atom(self, atom: Atom) -> Values:
        op, args = atom.op, atom.args
        first = self.of(args[0])
        if op is ops.LE:
            return first >= _ZEROS
        if op is ops.FLOOR_DIV or op is ops.FLOOR_MOD:
            divisor = args[1]
            if not divisor.items and 0 < divisor.const < LARGE:
                by = everywhere(divisor.const)[0, ...]  # with no dimension, it divides by multiplying
                return first // by if op is ops.FLOOR_DIV else first % by
        if op in _QUICK:
            return _QUICK[op](first, self.of(args[1]))
        operands = [self.of(arg) for arg in args]
        if op is ops.MUL:
            bits = sum([int(np.bitwise_or.reduce(abs(operand))).bit_length() for operand in operands])
            if bits > _MOST_BITS:
                raise TooLarge
            if bits > _ROOMY_BITS:
                operands[0] = first.astype(object)
            return reduce(np.multiply, operands)
        assert op.meaning is not None
        result = op.meaning(_ArrayMath, *operands, *[0] * (op.arity - len(args)))
        return result.astype(bool) if atom.type is BOOL else result

    def _variable(self, atom: Atom) -> Values:
        return self.of(margin_name(self.store, atom)) >= 0 if atom.type is BOOL else self.integer(atom)
