"""Refutes polynomial constraints over the integers, by giving Z3 the products that it does not find itself.

Z3 sees each monomial as an unknown of its own, so its problem is linear. All that is added are instances of
two laws: a multiple of zero is zero, and multiplying by what is not negative keeps a sign. Which instances
are picked decides only whether a proof is found.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import combinations, islice

from eqsat.smt.backend import Budget
from eqsat.smt.formula import ZERO, all_of, at_most, build, equal, implies, negation
from eqsat.smt.polynomial import Polynomial, cofactor
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate
from eqsat.terms.term import Term, const, var

MAX_TERMS = 200  # in one polynomial
_MAX_CONSTRAINTS = 80
_MAX_LEMMAS = 1_500
_STEPS = 4_000_000


class TooLarge(Exception):
    """Multiplying out would take more time than it could save."""


def bounded(polynomial: Polynomial) -> Polynomial:
    if len(polynomial.terms) > MAX_TERMS or polynomial.degree > 8:
        raise TooLarge
    return polynomial


@dataclass
class System:
    """Constraints that all hold."""

    not_negative: list[Polynomial] = field(default_factory=list)
    zero: list[Polynomial] = field(default_factory=list)
    not_zero: list[Polynomial] = field(default_factory=list)
    positive: list[Polynomial] = field(default_factory=list)  # the divisors, and the variables in them

    def polynomials(self) -> list[Polynomial]:
        return [*self.not_zero, *self.zero, *self.not_negative, *self.positive]

    def eliminate(self) -> None:
        """Replaces each variable that an equation defines."""
        while solved := next(filter(None, map(Polynomial.solved, self.zero)), None):
            for group in (self.not_negative, self.zero, self.not_zero, self.positive):
                group[:] = dict.fromkeys(bounded(polynomial.substitute(*solved)) for polynomial in group)


def is_impossible(system: System, budget: Budget) -> bool:
    """Whether the constraints are shown to have no solution."""
    if len(system.polynomials()) > _MAX_CONSTRAINTS:
        raise TooLarge
    system.eliminate()
    system.zero += _multiples_of_zero(system)
    known = [
        *[equal(_linear(p), ZERO) for p in system.zero],
        *[negation(equal(_linear(p), ZERO)) for p in system.not_zero],
        *[_not_negative(p) for p in system.not_negative],
        *[_not_negative(p - 1) for p in system.positive],
    ]
    for lemmas in _rounds(system):
        known += islice(lemmas, _MAX_LEMMAS)
        formula = all_of(dict.fromkeys(known))
        if budget.ask(formula, _STEPS).status == "unsat":
            return True
    # Two quotients that turn out equal can be merged, and then so are all their products.
    equations = _forced_zero(formula, system, budget)
    system.zero += equations
    return bool(equations) and is_impossible(system, budget)


def _forced_zero(formula: Term, system: System, budget: Budget) -> list[Polynomial]:
    """Differences of quotients that are zero at every solution of `formula`, each defining a variable."""
    given = _directions(system.polynomials())
    quotients = _directions(p.quotient(d) for d in system.positive if d.degree for p in given)
    guesses = [t for t in quotients + _pairs(quotients) if t.solved()]
    while guesses:
        all_zero = all_of(equal(_linear(t), ZERO) for t in guesses)
        found = budget.ask(all_of([formula, negation(all_zero)]), _STEPS)
        if found.status != "sat":
            return guesses if found.status == "unsat" else []
        guesses = [t for t in guesses if evaluate(_linear(t), found.point) == 0]
    return []


def _multiples_of_zero(system: System) -> list[Polynomial]:
    """Each equation, scaled so that one of its monomials meets a monomial of the system."""
    monomials = dict.fromkeys(monomial for p in system.polynomials() for monomial in p.monomials)
    return _distinct(
        equation * Polynomial.of(factor)
        for equation in system.zero
        for part in equation.monomials
        for whole in monomials
        if (factor := cofactor(whole, part))
    )


def _rounds(system: System) -> Iterator[Iterator[Term]]:
    """Lemmas, the likeliest first.

    To see that a remainder is unique, one must see `divisor * t` for the right `t`. That is a constraint
    itself, or what the divisor goes into one constraint, or into the sum or difference of two.
    """
    divisors = [p for p in _distinct(system.positive) if p.degree]
    given = _directions(system.polynomials())
    quotients = {d: _directions(p.quotient(d) for p in given) for d in divisors}
    yield (lemma for d in divisors for t in quotients[d] for lemma in _scaled(d, t))
    paired = {d: _pairs(quotients[d]) for d in divisors}
    yield (lemma for d in divisors for t in paired[d] for lemma in _scaled(d, t))
    yield _constraints_scaled(system, divisors)
    # What one divisor shows of a quotient may in turn be divided by another.
    derived = _directions([*given, *(t for d in divisors for t in quotients[d])])
    deeper = {d: _directions(p.quotient(d) for p in derived) for d in divisors}
    yield (lemma for d in divisors for t in deeper[d] + _pairs(deeper[d]) for lemma in _scaled(d, t))
    bounds = _distinct([*system.not_negative, *(p - 1 for p in system.positive)])
    yield (_not_negative(a * b) for a, b in combinations(bounds, 2))


def _constraints_scaled(system: System, divisors: list[Polynomial]) -> Iterator[Term]:
    signs = [p for p in system.not_negative if p.degree == 1 and len(p.monomials) == 1]
    for factor in _distinct([*(d - 1 for d in divisors), *signs]):
        yield from (_not_negative(factor * p) for p in system.not_negative)
        yield from (equal(_linear(factor * p), ZERO) for p in system.zero)
    for divisor in divisors:
        for t in system.not_zero:
            yield from _scaled(divisor, t)


def _scaled(positive: Polynomial, t: Polynomial) -> Iterator[Term]:
    """`(positive - 1) * (t - k)` has the sign of `t - k`, for k from -1 to 1."""
    for shifted in (t - 1, t, t + 1):
        plain, product = _linear(shifted), _linear((positive - 1) * shifted)
        yield implies(at_most(ZERO, plain), at_most(ZERO, product))
        yield implies(at_most(plain, ZERO), at_most(product, ZERO))


def _distinct(polynomials: Iterable[Polynomial]) -> list[Polynomial]:
    return list(dict.fromkeys(polynomials))


def _directions(polynomials: Iterable[Polynomial]) -> list[Polynomial]:
    return _distinct(p.direction() for p in polynomials if p.degree)


def _pairs(polynomials: list[Polynomial]) -> list[Polynomial]:
    return _directions(p for a, b in combinations(polynomials, 2) for p in (a - b, a + b))


def _not_negative(polynomial: Polynomial) -> Term:
    return at_most(ZERO, _linear(polynomial))


def _linear(polynomial: Polynomial) -> Term:
    products = [
        build(ops.MUL, const(coefficient), var(f"m{monomial}")) if monomial else const(coefficient)
        for monomial, coefficient in polynomial.terms
    ]
    return reduce(partial(build, ops.ADD), products) if products else ZERO
