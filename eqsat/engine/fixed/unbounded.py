"""States widened values as a query over unbounded integers, for the ordinary engine."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial, reduce

from eqsat.engine.facts import Facts
from eqsat.engine.fixed.widen import SEALED, SIGNED_WRAPS, Widener
from eqsat.engine.nodes import Atom, Sum, conjuncts
from eqsat.engine.query import Query
from eqsat.terms import ops
from eqsat.terms.bits import MAGNITUDE, WideOp
from eqsat.terms.term import Term, const, make, substitute, var, variables
from eqsat.terms.typed import cast
from eqsat.terms.types import BOOL, INT, Type


class Unbounded:
    """A typed variable becomes an unbounded one of the same name, with its range as a fact."""

    def __init__(self, widener: Widener, dialect: str) -> None:
        self._widener = widener
        self._dialect = dialect
        self._terms: dict[Atom, Term] = {}
        self._typed: dict[Term, Term] = {}
        self._conditions: list[Term] = []
        for premise in widener.premises:
            self._conditions += [self.term(part, BOOL) for part in conjuncts(premise)]

    def query(self, value: Sum, type_: Type) -> Query:
        term = self.term(value, type_)
        return Query(term, Facts(self._conditions), self._dialect)

    def typed(self, term: Term) -> Term:
        """A term of the ordinary engine's, over the typed variables again."""
        return substitute(term, {name: self._typed[name] for name in variables(term) if name in self._typed})

    def term(self, value: Sum, type_: Type = INT) -> Term:
        if not value.items:
            return const(value.const, BOOL if type_ is BOOL else INT)
        parts = [
            self._atom(atom) if k == 1 else make(ops.MUL, self._atom(atom), const(k))
            for atom, k in value.items
        ]
        return _chain(ops.ADD, parts + [const(value.const)] * bool(value.const))

    def _atom(self, atom: Atom) -> Term:
        if atom not in self._terms:
            self._terms[atom] = self._operation(atom) if atom.args else self._variable(atom.variable)
        return self._terms[atom]

    def _variable(self, typed: Term) -> Term:
        if not typed.type.bits:
            return typed
        name = var(typed.value)
        self._typed[name] = cast(INT, typed)
        self._bound(name, typed.type.low, typed.type.high)
        return name

    def _operation(self, atom: Atom) -> Term:
        op, args = atom.op, atom.args
        if len(args) < op.arity:
            return make(op, const(0), self.term(args[0]))
        shared = BOOL if op is ops.EQ or op is ops.NE else atom.type
        types = [shared if type_ is ops.ANY else type_ for type_ in op.signature]
        if op is ops.MUL:
            return _chain(op, [self.term(arg) for arg in args])
        first, *rest = [self.term(arg, type_) for arg, type_ in zip(args, types, strict=False)]
        if op is SEALED:
            return first
        if op is MAGNITUDE:
            return make(ops.MAX, first, make(ops.NEG, first))
        if op in SIGNED_WRAPS:
            half = const(-SIGNED_WRAPS[op].low)
            return make(ops.SUB, make(ops.FLOOR_MOD, make(ops.ADD, first, half), const(2 * half.value)), half)
        term = make(op, first, *rest)
        # The engine has no lemmas about bits.
        if isinstance(op, WideOp) and not self._widener.may_be_undefined:
            self._bound(term, *self._widener.ranges.of(atom.alone))
        return term

    def _bound(self, term: Term, low: object, high: object) -> None:
        if isinstance(low, int) and isinstance(high, int):
            self._conditions += [make(ops.LE, const(low), term), make(ops.LE, term, const(high))]


def _chain(op: ops.Op, operands: Iterable[Term]) -> Term:
    return reduce(partial(make, op), operands)
