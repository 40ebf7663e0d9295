"""Symbolic bounds on an index, over all the iterations in which it is used.

The innermost thing that varies is replaced by a bound of its own, or by a guard that mentions it, until only
parameters are left. A guard is added to the index as a whole sum, so `lo <= x*s + r` cancels against
`x*s + r` and against any multiple of it, and bounds `r` or `x` alone once the other is replaced in turn.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache, reduce
from itertools import islice
from math import gcd
from typing import NamedTuple

from eqsat.programs.context import Context, Names, conjuncts
from eqsat.programs.linear import Linear, Linearizer, fold
from eqsat.terms import ops
from eqsat.terms.calls import negate
from eqsat.terms.term import Term, const, make, variables, walk
from eqsat.terms.types import BOOL

_NEAREST_CONDITIONS = 200
_MOST_GUARDS = 2  # used one after another in one bound
_PRECISE_STEPS = 400  # for one bound; after these, each atom is bounded by itself
_FLOORS = (ops.EUCLID_DIV, ops.FLOOR_DIV)
_REMAINDERS = (ops.EUCLID_MOD, ops.FLOOR_MOD)

Guards = tuple[Linear, ...]  # each is at most zero

_variables_of = lru_cache(maxsize=20_000)(variables)


class Touched(NamedTuple):
    buffer: str
    writes: bool
    indices: tuple[Term, ...]
    context: Context


class Bounder:
    """For the indices of one program. Call it under `deep_recursion`."""

    def __init__(self, names: Names, divide: ops.Op) -> None:
        self.variables = names.variables
        self.divide = divide
        self.linearizer = Linearizer(names, self._is_opened)
        self.form = self.linearizer.form
        self._ranks: dict[Term, tuple[int, int]] = {}
        self._negated = cache(self._negation)
        self._steps = 0

    def interval(self, index: Term, context: Context) -> tuple[Term | None, Term | None]:
        """Inclusive bounds in terms of what does not vary; None where there is none."""
        conditions = [condition.term for condition in islice(context.conditions(), _NEAREST_CONDITIONS)]
        guards = tuple(form for condition in conditions for form in self._guards(condition, True))
        whole = self.form(index)
        moving = Linear(whole.atoms)  # the taps of a stencil then differ by a constant, and `hull` sees that
        bounds = []
        for form in (moving.times(-1), moving):
            self._steps = _PRECISE_STEPS
            bounds.append(self._upper(form, guards, _MOST_GUARDS))
        sides = bounds[0] and self._negated(bounds[0]), bounds[1]
        low, high = [side and self.form(side).shifted(whole.offset).term() for side in sides]
        return low, high

    def hull(self, bounds: Iterable[Term | None], op: ops.Op) -> Term | None:
        """The `min` or `max` of bounds, less those that a constant separates from a better one."""
        best: dict[frozenset[tuple[Term, int]], Linear] = {}
        for bound in bounds:
            if bound is None:
                return None
            form = self.form(bound)
            key = frozenset(form.atoms.items())
            if key not in best or (form.offset < best[key].offset) == (op is ops.MIN):
                best[key] = form
        return fold(op, [form.term() for form in best.values()])

    def _is_opened(self, variable: Term) -> bool:
        """A parameter's let with a min, max or division stays a name, which keeps the bounds short."""
        known = self.variables[variable]
        if known.definition is None or variable.type is BOOL:
            return True
        return self.varies(known.definition) or not any(part.op.costly for part in walk(known.definition))

    def varies(self, term: Term) -> bool:
        return self._rank(term)[0] >= 0

    def _guards(self, condition: Term, holds: bool) -> list[Linear]:
        parts = conjuncts(self.linearizer.canonical(condition), holds)
        forms = [form for part in parts for form in self.linearizer.at_most_zero(part)]
        return [form for form in forms if any(map(self.varies, form.atoms))]

    def _rank(self, term: Term) -> tuple[int, int]:
        """Orders atoms by their innermost variable, which itself comes before the atoms that hold it."""
        if term not in self._ranks:
            if term.op is ops.VAR:
                known = self.variables[term]
                moves = self.varies(known.definition) if known.definition else known.varies
                self._ranks[term] = known.rank if moves else -1, 0
            else:
                rank, height = max([self._rank(arg) for arg in term.args], default=(-1, 0))
                self._ranks[term] = rank, height + 1
        return self._ranks[term]

    def _upper(self, form: Linear, guards: Guards, spare: int) -> Term | None:
        varying = [atom for atom in form.atoms if self.varies(atom)]
        if not varying:
            return form.term()
        self._steps -= 1
        if self._steps < 0 and len(varying) > 1:
            parts = [self._upper(Linear({atom: form.atoms[atom]}), guards, min(spare, 1)) for atom in varying]
            fixed = Linear({a: k for a, k in form.atoms.items() if a not in varying}, form.offset)
            return None if None in parts else fold(ops.ADD, [*filter(None, parts), fixed.term()])
        atom = max(varying, key=self._rank)
        k = form.atoms[atom]
        candidates = []
        for guard in guards if spare else ():
            if (g := guard.atoms.get(atom, 0)) * k > 0:
                scale = abs(g) // gcd(g, k)
                others = tuple(other for other in guards if other is not guard)
                scaled = self._upper(form.times(scale).plus(guard, -k * scale // g), others, spare - 1)
                candidates.append(self._divided(scaled, scale))
        candidates.append(self._replaced(atom, k, form.without(atom), guards, spare))
        return _least(candidates)

    def _replaced(self, atom: Term, k: int, rest: Linear, guards: Guards, spare: int) -> Term | None:
        """An upper bound on `k*atom + rest`, from what `atom` is."""

        def with_(value: Term | None, more: list[Linear] | None = None) -> Term | None:
            return value and self._upper(rest.plus(self.form(value), k), (*guards, *(more or ())), spare)

        op, args = atom.op, atom.args
        if op is ops.VAR:
            known = self.variables[atom]
            own = with_(known.definition or (known.high if k > 0 else known.low))
            limits = [self._through_stride(atom, k > 0, guard, guards, spare) for guard in guards if spare]
            return reduce(_tightened, [(stride, with_(limit)) for stride, limit in filter(None, limits)], own)
        if op is ops.MIN or op is ops.MAX:
            sides = [with_(arg) for arg in args]
            return _least(sides) if (op is ops.MIN) == (k > 0) else _greatest(sides)
        if op is ops.SELECT or op is ops.BRANCH:
            arms = [with_(args[1], self._guards(args[0], True)), with_(args[2], self._guards(args[0], False))]
            if arms[0] and arms[1] and not self.varies(args[0]):
                return make(ops.SELECT, args[0], arms[0], arms[1])
            return _greatest(arms)
        if op in _REMAINDERS:
            return with_(self._remainder(atom, k > 0))
        if op in _FLOORS and args[1].op is ops.CONST and (divisor := args[1].value) > 0:
            if any(self.varies(v) and v in _variables_of(atom) for v in variables(*rest.atoms)):
                # d * (a / d) lies between a - d + 1 and a, which keeps a's ties to the rest.
                scaled = rest.times(divisor).plus(self.form(args[0]).shifted(0 if k > 0 else 1 - divisor), k)
                return self._divided(self._upper(scaled, guards, spare), divisor)
            return with_(self._divided(self._side(args[0], k > 0, guards, spare), divisor))
        if op is ops.MUL or (op in _FLOORS and not self.varies(args[1])):
            return with_(self._corner(atom, k > 0, guards, spare))
        if op is ops.EUCLID_DIV:  # a quotient is no larger than what is divided
            size = _greatest([self._upper(self.form(args[0]).times(sign), guards, spare) for sign in (1, -1)])
            return with_(size if k > 0 else size and negate(size))
        return None

    def _through_stride(
        self, variable: Term, upper: bool, guard: Linear, guards: Guards, spare: int
    ) -> tuple[Term, Term] | None:
        """From a guard on `variable*stride`: the stride, and the bound that holds if it is positive."""
        for product, k in guard.atoms.items():
            if product.op is ops.MUL and variable in product.args and k == (1 if upper else -1):
                stride = product.args[product.args[0] is variable]
                others = tuple(other for other in guards if other is not guard)
                room = not self.varies(stride) and self._upper(
                    guard.without(product).times(-1), others, spare - 1
                )
                if room:
                    quotient = make(self.divide, room, stride)
                    return stride, quotient if upper else negate(quotient)
        return None

    def _side(self, term: Term, upper: bool, guards: Guards, spare: int) -> Term | None:
        bound = self._upper(self.form(term).times(1 if upper else -1), guards, spare)
        return bound if upper or not bound else self._negated(bound)

    def _corner(self, atom: Term, upper: bool, guards: Guards, spare: int) -> Term | None:
        """A product, or a quotient by a parameter, is monotone in each operand: its extremes are corners."""
        ends = []
        for arg in atom.args:
            sides = (
                [self._side(arg, side, guards, spare) for side in (False, True)]
                if self.varies(arg)
                else [arg]
            )
            ends.append(list(dict.fromkeys(sides)))
        corners = [a and b and make(atom.op, a, b) for a in ends[0] for b in ends[1]]
        return None if None in corners else fold(ops.MAX if upper else ops.MIN, filter(None, corners))

    def _remainder(self, atom: Term, upper: bool) -> Term:
        by = atom.args[1]
        if atom.op is ops.EUCLID_MOD:
            size = const(abs(by.value)) if by.op is ops.CONST else make(ops.MAX, by, negate(by))
            return make(ops.MAX, make(ops.SUB, size, const(1)), const(0)) if upper else const(0)
        return make(ops.MAX if upper else ops.MIN, make(ops.ADD, by, const(-1 if upper else 1)), const(0))

    def _divided(self, bound: Term | None, divisor: int) -> Term | None:
        return make(self.divide, bound, const(divisor)) if bound and divisor != 1 else bound

    def _negation(self, term: Term) -> Term:
        """`-term`, with the sign pushed inwards so that a lower bound reads as one."""
        op, args = term.op, term.args
        if op is ops.MIN or op is ops.MAX:
            return make(ops.MAX if op is ops.MIN else ops.MIN, *[self._negated(arg) for arg in args])
        if op is ops.SELECT:
            return make(op, args[0], self._negated(args[1]), self._negated(args[2]))
        if op is self.divide and args[1].op is ops.CONST and args[1].value > 0:
            return make(op, self.form(self._negated(args[0])).shifted(args[1].value - 1).term(), args[1])
        return self.form(term).times(-1).term()


def _tightened(bound: Term | None, other: tuple[Term, Term | None]) -> Term | None:
    stride, limit = other
    if not bound or not limit:
        return bound
    return make(ops.SELECT, make(ops.LT, const(0), stride), make(ops.MIN, bound, limit), bound)


def _least(bounds: list[Term | None]) -> Term | None:
    found = dict.fromkeys(filter(None, bounds))
    return fold(ops.MIN, found) if found else None


def _greatest(bounds: list[Term | None]) -> Term | None:
    return None if None in bounds else fold(ops.MAX, dict.fromkeys(filter(None, bounds)))
