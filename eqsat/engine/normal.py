"""Turns terms into normal forms: a query's own terms, and the sides of a rule under its bindings."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from eqsat.engine.nodes import Atom, Store, Sum
from eqsat.terms.ops import ADD, CONST, EQ, GE, GT, LE, LT, MUL, NE, NEG, SUB, VAR, Op
from eqsat.terms.term import Term
from eqsat.terms.types import BOOL

_LINEAR = frozenset((ADD, SUB, NEG, MUL))
# For each order: the sign of the left operand, and the constant, in the difference that is not negative.
_ORDERS = {LE: (-1, 0), LT: (-1, -1), GE: (1, 0), GT: (1, -1)}

Special = Callable[..., Sum]


class Normaliser:
    """`known` holds the forms made so far; seeded with a rule's bindings, it instantiates the rule."""

    __slots__ = ("known", "special", "store")

    def __init__(self, store: Store, known: dict[Term, Sum], special: Mapping[Op, Special]) -> None:
        self.store = store
        self.known = known
        self.special = special

    def form(self, term: Term) -> Sum:
        found = self.known.get(term)
        if found is not None:
            return found
        store, op, args = self.store, term.op, term.args
        if op in _LINEAR:
            coefficients: dict[Atom, int] = {}
            found = store.sum(coefficients, self._gather(term, 1, coefficients, set()))
        elif op is CONST:
            found = store.constant(term.value)
        elif op is VAR:
            found = store.variable(term)
        elif op in _ORDERS:
            sign, const = _ORDERS[op]
            found = store.non_negative(self._difference(args, sign, const))
        elif (op is EQ or op is NE) and args[0] is args[1]:
            found = store.constant(op is EQ)
        elif (op is EQ or op is NE) and args[0].type is not BOOL:
            found = store.is_zero(self._difference(args, 1, 0), op)
        elif op in self.special:
            found = self.special[op](*[self.form(arg) for arg in args])
        else:
            found = store.apply(op, [self.form(arg) for arg in args], term.type)
        self.known[term] = found
        return found

    def _difference(self, args: tuple[Term, ...], sign: int, const: int) -> Sum:
        if args[0] is args[1]:
            return self.store.constant(const)
        coefficients: dict[Atom, int] = {}
        const += self._gather(args[0], sign, coefficients, set())
        const += self._gather(args[1], -sign, coefficients, set())
        return self.store.sum(coefficients, const)

    def _gather(self, term: Term, times: int, into: dict[Atom, int], seen: set[Term]) -> int:
        """Adds `times * term` to `into`, building no partial sums, and returns the constant part."""
        const = 0
        while True:
            op = term.op
            if op is CONST:
                return const + times * int(term.value)
            if op not in _LINEAR or term in seen:  # a shared operand is formed once, or DAGs would explode
                part = self.known.get(term) or self.form(term)
                break
            seen.add(term)
            args = term.args
            if op is ADD or op is SUB:
                const += self._gather(args[1], times if op is ADD else -times, into, seen)
                term = args[0]
            elif op is NEG:
                term, times = args[0], -times
            elif args[1].op is CONST and times.bit_length() < 64:
                term, times = args[0], times * args[1].value
            else:
                part = self.store.product([self.form(args[0]), self.form(args[1])])
                break
        for atom, k in part.items:
            into[atom] = into.get(atom, 0) + times * k
        return const + times * part.const
