"""Turns terms into formulas, by running the operator table's meanings on symbolic values."""

from __future__ import annotations

from collections.abc import Callable
from itertools import combinations
from typing import Any, NamedTuple

from eqsat.language.marks import FALLING, GIVEN, RISING, TOTAL
from eqsat.smt.formula import all_of, at_most, build, divide, equal, implies, negation, within
from eqsat.terms import ops
from eqsat.terms.bits import BIT_AND, POW2
from eqsat.terms.term import TRUE, Term, const, var, walk
from eqsat.terms.types import BOOL, INT


def _formula(value: Any) -> Term:
    return value.formula if isinstance(value, _Symbolic) else const(value)


def _lifted(function: Callable[..., Term]) -> Callable[..., Any]:
    return lambda *values: _Symbolic(function(*map(_formula, values)))


class _Symbolic:
    """A formula under Python's operators."""

    def __init__(self, formula: Term) -> None:
        self.formula = formula

    __add__ = __radd__ = _lifted(lambda a, b: build(ops.ADD, a, b))
    __mul__ = __rmul__ = _lifted(lambda a, b: build(ops.MUL, a, b))
    __sub__ = _lifted(lambda a, b: build(ops.SUB, a, b))
    __rsub__ = _lifted(lambda a, b: build(ops.SUB, b, a))
    __neg__ = _lifted(lambda a: build(ops.NEG, a))
    __and__ = __rand__ = _lifted(lambda a, b: build(BIT_AND, a, b))
    __rpow__ = _lifted(lambda exponent, two: build(POW2, exponent))
    __le__ = _lifted(at_most)
    __ge__ = _lifted(lambda a, b: at_most(b, a))
    __lt__ = _lifted(lambda a, b: negation(at_most(b, a)))
    __gt__ = _lifted(lambda a, b: negation(at_most(a, b)))
    __eq__ = _lifted(equal)
    __ne__ = _lifted(lambda a, b: negation(equal(a, b)))

    def __bool__(self) -> bool:
        raise TypeError("a meaning must choose with `ite`, not with Python's `if`, `and` or `or`")


class _SymbolicMath:
    """`ops.Math` over formulas."""

    ite = staticmethod(_lifted(lambda *args: build(ops.SELECT, *args)))
    div = staticmethod(_lifted(lambda a, b: divide(ops.EUCLID_DIV, a, b)))
    mod = staticmethod(_lifted(lambda a, b: divide(ops.EUCLID_MOD, a, b)))


_MATH = _SymbolicMath()


class Encoded(NamedTuple):
    value: Term  # total: dividing by zero gives zero
    defined: Term

    @property
    def holds(self) -> Term:
        return all_of([self.defined, self.value])


class Encoding:
    """The formulas for terms that share their variables."""

    def __init__(self, may_be_undefined: Callable[[Term], bool] = lambda variable: False) -> None:
        self._may_be_undefined = may_be_undefined
        self._encoded: dict[Term, Encoded] = {}
        # The variables, and the calls that have no meaning: each is one unknown of the formula.
        self.unknowns: dict[Term, Encoded] = {}

    def __call__(self, root: Term) -> Encoded:
        if root not in self._encoded:
            for term in walk(root):
                if term not in self._encoded:
                    self._encoded[term] = self._encode(term)
        return self._encoded[root]

    def axioms(self) -> Term:
        """What is known of the unknowns met so far."""
        calls = [term for term in self.unknowns if term.args]
        ranges = [within(e.value, t.type.low, t.type.high) for t, e in self.unknowns.items() if t.type.bits]
        return all_of([*ranges, *(self._consistent(f, g) for f, g in combinations(calls, 2) if f.op is g.op)])

    def _encode(self, term: Term) -> Encoded:
        op, args = term.op, [self._encoded[arg] for arg in term.args]
        if op is ops.CONST:
            return Encoded(const(term.value), TRUE)
        if op is GIVEN:
            return args[0]
        if op is TOTAL:
            return Encoded(args[0].defined, TRUE)
        needed = [arg.defined for arg in args]
        if op.meaning is None:
            name = term.value if op is ops.VAR else f"{op.name}#{len(self.unknowns)}"
            if op is ops.VAR and self._may_be_undefined(term):
                needed.append(var(f"{name}#defined", BOOL))
            self.unknowns[term] = Encoded(var(name, BOOL if term.type is BOOL else INT), all_of(needed))
            return self.unknowns[term]
        for position, taken_when in op.arms.items():
            taken = args[0].value if taken_when else negation(args[0].value)
            needed[position] = implies(taken, needed[position])
        values = [_Symbolic(arg.value) for arg in args]
        if op.defined:
            needed.append(_formula(op.defined(_MATH, *values)))
        return Encoded(_formula(op.meaning(_MATH, *values)), all_of(needed))

    def _consistent(self, f: Term, g: Term) -> Term:
        """That two calls could be to one function, and to a monotone one if it is marked so."""
        operands = [(self(a).value, self(b).value) for a, b in zip(f.args, g.args, strict=True)]
        first, second = self(f).value, self(g).value
        if f.op is not RISING and f.op is not FALLING:
            return implies(all_of(equal(a, b) for a, b in operands), equal(first, second))
        (a, b), (low, high) = operands[0], (first, second) if f.op is RISING else (second, first)
        return all_of(
            [implies(at_most(a, b), at_most(low, high)), implies(at_most(b, a), at_most(high, low))]
        )
