"""Shows that a rewritten term computes the same value in wrapping arithmetic.

Wrapping is harmless to `+`, `-` and `*`. What must fit are the operands of comparisons, `min`, `max`,
`/` and `%`. Intervals settle most of them, from the types, the facts, and the operations of the input,
which are taken not to overflow. The rest become goals for the engine.
"""

from __future__ import annotations

from itertools import islice
from math import gcd, inf
from typing import NamedTuple

from eqsat.engine.facts import Facts
from eqsat.programs.context import Names, conjuncts
from eqsat.programs.linear import Linear, Linearizer
from eqsat.programs.site import Site
from eqsat.terms import ops
from eqsat.terms.term import Term, const, make, variables, walk
from eqsat.terms.types import INT

_WRAPS_SAFELY = (ops.ADD, ops.SUB, ops.MUL, ops.NEG, ops.SELECT)
_NEAREST_FACTS = 40
_NEAREST_EVALUATED = 150
_MOST_RANGE_FACTS = 6
_DEEPEST_DEFINITION = 8

Interval = tuple[float, float]  # integers, or infinite
Key = frozenset[tuple[Term, int]]
_ANY: Interval = (-inf, inf)


class Obligations(NamedTuple):
    """If the goals hold under the facts, nothing overflows that matters."""

    goals: list[Term]
    facts: Facts


def signed_range(bits: int) -> tuple[int, int]:
    return -(2 ** (bits - 1)), 2 ** (bits - 1) - 1


class OverflowGuard:
    """For the sites of one program. Call it under `deep_recursion`."""

    def __init__(self, names: Names) -> None:
        self.variables = names.variables
        self.linearizer = Linearizer(names)
        self._computed: dict[tuple[Term, int], list[tuple[Term, Key, Interval]]] = {}

    def obligations(self, site: Site, result: Term) -> Obligations:
        assert site.bits is not None
        low, high = signed_range(site.bits)
        own = set() if site.invented else set(walk(site.term))
        operands = [arg for part in walk(result) if part.op not in _WRAPS_SAFELY for arg in part.args]
        doubtful = [
            term
            for term in dict.fromkeys([*operands, *site.invented])
            if term.args and term.type is INT and term not in own
        ]
        if not doubtful:
            return Obligations([], site.context.facts)
        ranges = _Ranges(self, site, doubtful)
        goals, hints = [], []
        for term in doubtful:
            least, greatest = ranges.of(term)
            open_sides = [(const(low), term)] * (least < low) + [(term, const(high))] * (greatest > high)
            goals += [make(ops.LE, *side) for side in open_sides]
            hints += ranges.facts_about(term) if open_sides else []
        return Obligations(goals, Facts(dict.fromkeys(hints), site.context.facts))

    def computed(self, term: Term, bits: int) -> list[tuple[Term, Key, Interval]]:
        """What it says of each sum in `term` that the input has computed it."""
        if (term, bits) not in self._computed:
            self._computed[term, bits] = [
                (part, *_normalised(self.linearizer.form(part), signed_range(bits)))
                for part in walk(term)
                if part.type is INT and part.args
            ]
        return self._computed[term, bits]


class _Ranges:
    """Constant bounds on terms, at one site."""

    def __init__(self, guard: OverflowGuard, site: Site, wanted: list[Term]) -> None:
        assert site.bits is not None
        self.guard = guard
        self.form = guard.linearizer.form
        self.known: dict[Key, Interval] = {}
        self.fitting: dict[Term, int] = {}  # the terms that the input computes, with their widths
        self._found: dict[Term, Interval] = {}
        self._depth = 0
        evaluated = [*islice(site.context.evaluated(), _NEAREST_EVALUATED)]
        for term, bits in evaluated if site.invented else [(site.term, site.bits), *evaluated]:
            self._learn_computed(term, bits)
        for fact in site.context.facts.near(variables(site.term, *wanted), _NEAREST_FACTS):
            known = guard.variables.get(fact.defines) if fact.defines else None
            if known and known.computed:
                self._learn_computed(*known.computed)
            else:
                for part in conjuncts(fact.condition):
                    for form in guard.linearizer.at_most_zero(part):
                        self._learn(*_normalised(form, (-inf, 0)))

    def _learn_computed(self, term: Term, bits: int) -> None:
        for part, key, interval in self.guard.computed(term, bits):
            self.fitting[part] = min(bits, self.fitting.get(part, bits))
            self._learn(key, interval)

    def _learn(self, key: Key, interval: Interval) -> None:
        self.known[key] = _meet(self.known.get(key, _ANY), interval)

    def of(self, term: Term) -> Interval:
        if term.op is ops.CONST:
            return term.value, term.value
        if term not in self._found:
            self._found[term] = interval = self._by_shape(term)
            form = self.form(term)
            factor = _content(form)
            whole = _times(self.known.get(_normalised(form, _ANY)[0], _ANY), factor)
            parts = [_times(self.of(atom), k) for atom, k in form.atoms.items()]
            for low, high in (whole, (sum([p[0] for p in parts]), sum([p[1] for p in parts]))):
                interval = _meet(interval, (low + form.offset, high + form.offset))
            self._found[term] = interval
        return self._found[term]

    def _by_shape(self, term: Term) -> Interval:
        op = term.op
        if op is ops.VAR:
            return self._of_variable(term)
        if op is ops.NEG:
            return _times(self.of(term.args[0]), -1)
        a, b = self.of(term.args[-2]), self.of(term.args[-1])
        if op is ops.SUB:
            return a[0] - b[1], a[1] - b[0]
        if op is ops.ADD:
            return a[0] + b[0], a[1] + b[1]
        if op is ops.MIN or op is ops.MAX:
            pick = min if op is ops.MIN else max
            return pick(a[0], b[0]), pick(a[1], b[1])
        if op is ops.SELECT:
            return min(a[0], b[0]), max(a[1], b[1])
        if op is ops.EUCLID_MOD:
            return 0, max(-b[0], b[1], 1) - 1
        if not all(map(_is_finite, (*a, *b))):
            return _ANY
        if op is ops.MUL:
            corners = [x * y for x in a for y in b]
            return min(corners), max(corners)
        if op is ops.EUCLID_DIV and b[0] > 0:
            corners = [x // y for x in a for y in b]
            return min(corners), max(corners)
        if op is ops.EUCLID_DIV and b[0] == 0:
            return min(a[0], 0), max(a[1], 0)
        return (-max(-a[0], a[1]), max(-a[0], a[1])) if op is ops.EUCLID_DIV else _ANY

    def _of_variable(self, variable: Term) -> Interval:
        known = self.guard.variables[variable]
        interval: Interval = signed_range(known.bits) if known.bits else _ANY
        if self._depth < _DEEPEST_DEFINITION:
            self._depth += 1
            low, high = known.definition or known.low, known.definition or known.high
            interval = _meet(interval, (self.of(low)[0] if low else -inf, self.of(high)[1] if high else inf))
            self._depth -= 1
        return interval

    def facts_about(self, term: Term) -> list[Term]:
        """That the computed terms most like `term`, and its own atoms, are in range."""
        atoms = self.form(term).atoms.keys()
        related = [other for other in self.fitting if atoms & self.form(other).atoms.keys()]
        related.sort(key=lambda other: len(atoms ^ self.form(other).atoms.keys()))
        facts = []
        for other in [*related[:_MOST_RANGE_FACTS], *variables(term), *atoms]:
            low, high = self.of(other) if other.type is INT else _ANY
            facts += [make(ops.LE, const(int(low)), other)] if _is_finite(low) else []
            facts += [make(ops.LE, other, const(int(high)))] if _is_finite(high) else []
        return facts


def _is_finite(bound: float) -> bool:
    return isinstance(bound, int)


def _meet(a: Interval, b: Interval) -> Interval:
    return max(a[0], b[0]), min(a[1], b[1])


def _times(interval: Interval, factor: int) -> Interval:
    low, high = interval if factor > 0 else interval[::-1]
    return low * factor, high * factor


def _content(form: Linear) -> int:
    """The common factor of the coefficients, signed so that a sum and its negation have one key."""
    if not form.atoms:
        return 1
    return gcd(*form.atoms.values()) * (1 if form.atoms[min(form.atoms, key=id)] > 0 else -1)


def _normalised(form: Linear, interval: Interval) -> tuple[Key, Interval]:
    """`form` without its constant and common factor, and the bounds that `interval` then puts on it."""
    factor = _content(form)
    key = frozenset([(atom, k // factor) for atom, k in form.atoms.items()])
    low, high = _times((interval[0] - form.offset, interval[1] - form.offset), 1 if factor > 0 else -1)
    size = abs(factor)
    return key, (-(-low // size) if _is_finite(low) else low, high // size if _is_finite(high) else high)
