"""The interval of each value. Sums add their terms' intervals; every operator's comes from a proved lemma."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Any

from eqsat.engine.nodes import Atom, Store, Sum, conjuncts
from eqsat.errors import EqsatError
from eqsat.language import rule as language
from eqsat.language.rule import Rule, is_literal_name
from eqsat.terms import ops
from eqsat.terms.evaluate import INTEGERS
from eqsat.terms.ops import Op
from eqsat.terms.term import Term, variables
from eqsat.terms.types import BOOL, Type
from eqsat.terms.widths import FIXED

Range = tuple[Any, Any]  # integers, or an infinity on a side without a bound
EVERYTHING: Range = (-inf, inf)
TYPE_BITS = {type_: 1 << position for position, type_ in enumerate(FIXED)}

_MOST_SPLITS = 2

_Items = tuple[tuple[Atom, int], ...]


class RangeLemma:
    """`low <= op(x, y) <= high if c0 <= x <= c1 && c2 <= y <= c3 && conditions on the literals`."""

    def __init__(self, rule: Rule) -> None:
        claims = language.conjuncts(rule.lhs)
        if rule.rhs or [c.op for c in claims] != [ops.LE] * 2 or claims[0].args[1] is not claims[1].args[0]:
            raise EqsatError(f"{rule.place}: {rule.name}: a range lemma says `low <= op(x, y) <= high`")
        self.op, operands = claims[0].args[1].op, claims[0].args[1].args
        ends: dict[Term, tuple[int, int]] = {}  # for each literal: which end of which operand it is
        tests = []
        for premise in language.conjuncts(rule.guard):
            sides = [(side, arg) for side, arg in enumerate(premise.args) if arg in operands]
            if premise.op is ops.LE and len(sides) == 1 and premise.args[1 - sides[0][0]] not in ends:
                ends[premise.args[1 - sides[0][0]]] = operands.index(sides[0][1]), 1 - sides[0][0]
            else:
                tests.append(premise)
        low, high = claims[0].args[0], claims[1].args[1]
        is_plain = len(set(operands)) == len(operands) > 0 and all(x.op is ops.VAR for x in operands)
        if not (
            is_plain and all(map(is_literal_name, ends)) and ends.keys() >= {*variables(low, high, *tests)}
        ):
            raise EqsatError(f"{rule.place}: {rule.name}: give each literal as in `c0 <= x <= c1`")
        self._read = sorted({position for position, _ in ends.values()})
        self._tests = [_compiled(test, ends) for test in tests]
        self._low, self._high = _compiled(low, ends), _compiled(high, ends)

    def __call__(self, operands: Sequence[Range]) -> Range:
        for position in self._read:
            if operands[position][0] == -inf or operands[position][1] == inf:
                return EVERYTHING
        for test in self._tests:
            if not test(operands):
                return EVERYTHING
        return self._low(operands), self._high(operands)


def _compiled(term: Term, ends: Mapping[Term, tuple[int, int]]) -> Callable[[Sequence[Range]], Any]:
    meaning, value = term.op.meaning, term.value
    if term in ends:
        position, end = ends[term]
        return lambda ranges: ranges[position][end]
    if meaning is None:
        return lambda ranges: value
    operands = [_compiled(arg, ends) for arg in term.args]
    if len(operands) == 2:
        left, right = operands
        return lambda ranges: meaning(INTEGERS, left(ranges), right(ranges))
    return lambda ranges: meaning(INTEGERS, *[operand(ranges) for operand in operands])


class Ranges:
    """The intervals under one query's facts."""

    def __init__(self, store: Store, lemmas: Mapping[Op, Sequence[RangeLemma]]) -> None:
        self._store = store
        self._splits = 0  # how many calls of `_at_ends` are under way
        self._lemmas = lemmas
        self._told: dict[_Items, Range] = {}  # of sums without their constant
        self._told_atoms: dict[Atom, Range] = {}
        self._found: dict[Sum | Atom, Range] = {}
        self._masks: dict[Sum, int] = {}

    def of(self, value: Sum) -> Range:
        found = self._found.get(value)
        if found is None:
            low, high = self._of_items(value.items)
            found = self._found[value] = _plus(low, value.const), _plus(high, value.const)
        return found

    def mask(self, value: Sum) -> int:
        """The types that the value fits, as a sum of `TYPE_BITS`."""
        found = self._masks.get(value)
        if found is None:
            low, high = self.of(value)
            found = sum([bit for type_, bit in TYPE_BITS.items() if type_.low <= low and high <= type_.high])
            self._masks[value] = found
        return found

    def fits(self, value: Sum, type_: Type) -> bool:
        low, high = self.of(value)
        return bool(type_.low <= low and high <= type_.high)

    def truth(self, condition: Sum) -> bool | None:
        low, high = self.of(condition)
        return bool(low) if low == high else None

    def tell(self, value: Sum, low: Any, high: Any) -> None:
        """Records that the value is in this interval. An interval that it cannot be in is ignored."""
        old_low, old_high = self.of(value)
        low, high = max(low, old_low), min(high, old_high)
        if low > high or (low, high) == (old_low, old_high):
            return
        low, high, items = _plus(low, -value.const), _plus(high, -value.const), value.items
        if len(items) > 1:
            self._told[items] = low, high
            self._told[tuple([(atom, -k) for atom, k in items])] = -high, -low
        for position, (atom, k) in enumerate(items):
            rest_low, rest_high = self._of_items(items[:position] + items[position + 1 :])
            least, most = _plus(low, -rest_high), _plus(high, -rest_low)
            if k < 0:
                least, most = -most, -least
            known = self._atom(atom)
            least = known[0] if least == -inf else max(known[0], -(-least // abs(k)))
            most = known[1] if most == inf else min(known[1], most // abs(k))
            if least <= most:
                self._told_atoms[atom] = least, most
        self._found, self._masks = {}, {}

    def declare(self, atom: Atom, low: Any, high: Any) -> None:
        """Gives an atom the interval that it has by construction."""
        old = self._told_atoms.get(atom, EVERYTHING)
        new = self._told_atoms[atom] = max(low, old[0]), min(high, old[1])
        if new != old and atom in self._found:
            self._found, self._masks = {}, {}

    def assume(self, condition: Sum) -> None:
        for part in conjuncts(condition):
            atom = part.atom
            if atom and atom.op in (ops.LE, ops.EQ) and len(atom.args) == 1:
                self.tell(atom.args[0], 0, inf if atom.op is ops.LE else 0)

    def _of_items(self, items: _Items) -> Range:
        low = high = 0
        for atom, k in items:
            least, most = self._found.get(atom) or self._atom(atom)
            if k < 0:
                least, most = most, least
            if type(least) is type(most) is type(low) is type(high):
                low, high = low + k * least, high + k * most
            else:
                low, high = _plus(low, _times(k, least)), _plus(high, _times(k, most))
        if len(items) > 1 and any(atom.op is ops.MUL for atom, _ in items):
            least, most = self._at_ends(items)
            low, high = max(low, least), min(high, most)
        if self._told and (told := self._told.get(items)):
            return max(low, told[0]), min(high, told[1])
        return low, high

    def _at_ends(self, items: _Items) -> Range:
        """A sum that is linear in an atom is extreme at that atom's ends: `a * w + b * (255 - w)` in w."""
        factors = [[x for arg in atom.args for x, _ in arg.items] for atom, _ in items if atom.op is ops.MUL]
        uses = Counter([*[x for some in factors for x in some], *[atom for atom, _ in items]])
        shared = max([x for some in factors for x in some], key=uses.__getitem__)
        ends = self._atom(shared)
        is_linear = all(some.count(shared) < 2 for some in factors)
        if uses[shared] < 2 or not is_linear or inf in map(abs, ends) or self._splits == _MOST_SPLITS:
            return EVERYTHING
        store = self._store
        extremes: list[Any] = []

        def at(value: Sum, end: int) -> Sum:
            k = dict(value.items).get(shared, 0)
            return store.combine([(value, 1), (shared.alone, -k)], k * end)

        self._splits += 1
        for end in ends:
            parts = [
                (
                    store.product([at(x, end) for x in atom.args])
                    if atom.op is ops.MUL and atom is not shared
                    else at(atom.alone, end),
                    k,
                )
                for atom, k in items
            ]
            extremes += self.of(store.combine(parts))
        self._splits -= 1
        return min(extremes), max(extremes)

    def _atom(self, atom: Atom) -> Range:
        found = self._found.get(atom)
        if found is None:
            if atom.type is BOOL:
                found = self._condition(atom)
            elif not atom.args:
                found = (atom.type.low, atom.type.high) if atom.type.bits else EVERYTHING
            else:
                operands = [self.of(arg) for arg in atom.args]
                while atom.op is ops.MUL and len(operands) > 2:
                    operands[-2:] = [self._by_lemmas(atom.op, operands[-2:])]
                found = self._by_lemmas(atom.op, operands)
            if told := self._told_atoms.get(atom):
                found = max(found[0], told[0]), min(found[1], told[1])
            self._found[atom] = found
        return found

    def _by_lemmas(self, op: Op, operands: list[Range]) -> Range:
        low, high = EVERYTHING
        for lemma in self._lemmas.get(op, ()):
            for view in (operands, operands[::-1]) if op is not ops.MUL and op.commutes else (operands,):
                least, most = lemma(view)
                low, high = max(low, least), min(high, most)
        return low, high

    def _condition(self, atom: Atom) -> Range:
        if len(atom.args) != 1 or atom.op is ops.NOT:
            return 0, 1
        low, high = self.of(atom.args[0])
        if atom.op is ops.LE:
            return int(low >= 0), int(high >= 0)
        is_zero, can_be_zero = int(low == high == 0), int(low <= 0 <= high)
        return (is_zero, can_be_zero) if atom.op is ops.EQ else (1 - can_be_zero, 1 - is_zero)


def _plus(a: Any, b: Any) -> Any:
    """An infinity is never added to an integer, which may be too large for a float."""
    return a if type(a) is float else b if type(b) is float else a + b


def _times(k: int, end: Any) -> Any:
    return (end if k > 0 else -end) if type(end) is float else k * end
