"""Refutes a nonlinear formula one case at a time.

Z3 solves an outline of the formula, in which each nonlinear term is an unknown. Its solution picks a side of
each choice and a sign for each divisor, which leaves polynomial constraints. If `products` refutes those, the
case is ruled out of the outline, until no case is left.
"""

from __future__ import annotations

from collections import defaultdict
from itertools import count

from eqsat.limits import deep_recursion
from eqsat.smt.backend import Budget, Point
from eqsat.smt.formula import ZERO, all_of, at_most, build, equal, implies, is_nonlinear, negation
from eqsat.smt.polynomial import Polynomial
from eqsat.smt.products import System, TooLarge, bounded, is_impossible
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate_all
from eqsat.terms.term import Term, make, var, variables, walk
from eqsat.terms.types import BOOL

_STEPS = 200_000


def refute_by_cases(formula: Term, budget: Budget) -> bool:
    """Whether `formula` is shown to have no solution."""
    outline: dict[Term, Term] = {}
    signs = []
    for term in walk(formula):
        args = [outline[arg] for arg in term.args]
        if is_nonlinear(term):
            outline[term] = var(f"#{len(outline)}")
            if term.op is ops.MUL:
                signs.append(_sign_of_product(outline[term], *args))
        else:
            outline[term] = make(term.op, *args) if args else term
    remaining, order = all_of([outline[formula], *signs]), walk(*outline.values())
    while (found := budget.ask(remaining, _STEPS)).status == "sat":
        case = _Case(outline, order, found.point)
        try:
            with deep_recursion:
                case.justify(formula)
            if not is_impossible(case.system, budget):
                return False
        except TooLarge:
            return False
        remaining = all_of([remaining, negation(all_of(case.literals))])
    return found.status == "unsat"


def _sign_of_product(product: Term, a: Term, b: Term) -> Term:
    """Spares the outline the cases whose signs do not fit."""
    vanishes = build(ops.OR, equal(a, ZERO), equal(b, ZERO))
    alike = equal(at_most(a, ZERO), at_most(b, ZERO))
    positive = negation(at_most(product, ZERO))
    return all_of(
        [equal(vanishes, equal(product, ZERO)), implies(negation(vanishes), equal(alike, positive))]
    )


class _Case:
    """The conditions that make the formula true at one solution of its outline, as polynomial constraints."""

    def __init__(self, outline: dict[Term, Term], order: list[Term], point: Point) -> None:
        self.literals: list[Term] = []  # over the outline; wherever they hold, `system` has a solution
        self.system = System()
        self._outline = outline
        self._values = evaluate_all(order, defaultdict(int, point))
        self._justified: set[Term] = set()
        self._polynomials: dict[Term, Polynomial] = {}
        self._quotients: dict[tuple[Polynomial, Polynomial], Polynomial] = {}
        self._numbers = count()

    def justify(self, condition: Term) -> bool:
        """The value of `condition`, after noting the constraints that force it."""
        value = bool(self._value(condition))
        if condition in self._justified or condition.op is ops.CONST:
            return value
        self._justified.add(condition)
        op, args = condition.op, condition.args
        if op is ops.SELECT:
            self.justify(args[1] if self.justify(args[0]) else args[2])
        elif (op is ops.AND and not value) or (op is ops.OR and value):
            self.justify(args[0] if self._value(args[0]) == value else args[1])
        elif args and args[0].type is BOOL:
            for arg in args:
                self.justify(arg)
        else:
            self.literals.append(self._outline[condition] if value else negation(self._outline[condition]))
            if args:
                gap = self._polynomial(args[1]) - self._polynomial(args[0])
                if op is ops.LE:
                    self.system.not_negative.append(gap if value else -gap - 1)
                elif value:
                    self.system.zero.append(gap)
                elif not {gap, -gap} & {*self.system.positive}:
                    self.system.not_zero.append(gap)
        return value

    def _value(self, term: Term) -> int:
        return self._values[self._outline[term]] or 0

    def _polynomial(self, term: Term) -> Polynomial:
        if term in self._polynomials:
            return self._polynomials[term]
        op, args = term.op, term.args
        if op is ops.CONST:
            result = Polynomial.of((), term.value)
        elif op is ops.VAR:
            result = self._fresh()
        elif op is ops.SELECT:
            result = self._polynomial(args[1] if self.justify(args[0]) else args[2])
        elif op in ops.DIVISIONS:
            result = self._division(term)
        else:
            assert op.meaning
            result = op.meaning(None, *[self._polynomial(arg) for arg in args])
        self._polynomials[term] = bounded(result)
        return result

    def _division(self, term: Term) -> Polynomial:
        """Euclid's quotient or remainder. Only a divisor that is not zero gets here: see `formula.divide`."""
        dividend, size = self._polynomial(term.args[0]), self._magnitude(term.args[1])
        for variable in variables(term.args[1]):
            if variable.type is not BOOL:
                self._magnitude(variable)
        whole = Polynomial()
        if not size.degree and size.terms:  # so that `(x - 1) / 2` and `(x + 1) / 2` share an unknown
            whole = Polynomial((monomial, scale // size.terms[0][1]) for monomial, scale in dividend.terms)
        key = dividend - size * whole, size
        if key not in self._quotients:
            self._quotients[key] = self._fresh()
        quotient = whole + self._quotients[key]
        remainder = dividend - size * quotient
        self.system.not_negative += [
            bound for bound in (remainder, size - remainder - 1) if bound not in self.system.not_negative
        ]
        if term.op is ops.EUCLID_MOD:
            return remainder
        return quotient if self._value(term.args[1]) > 0 else -quotient

    def _magnitude(self, term: Term) -> Polynomial:
        """`abs(term)`, after making its sign a part of the case."""
        value, outline = self._value(term), self._outline[term]
        for literal, holds in (at_most(outline, ZERO), value <= 0), (at_most(ZERO, outline), value >= 0):
            self.literals.append(literal if holds else negation(literal))
        size = self._polynomial(term) if value > 0 else -self._polynomial(term)
        group = self.system.positive if value else self.system.zero
        if size not in group:
            group.append(size)
        return size

    def _fresh(self) -> Polynomial:
        return Polynomial.of((next(self._numbers),))
