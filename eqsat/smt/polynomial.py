"""Polynomials with integer coefficients over numbered variables."""

from __future__ import annotations

from collections.abc import Iterable

Monomial = tuple[int, ...]  # its variables in order, each as often as its power


def cofactor(whole: Monomial, part: Monomial) -> Monomial | None:
    """What multiplies `part` to give `whole`, if anything does."""
    rest = list(whole)
    for variable in part:
        if variable not in rest:
            return None
        rest.remove(variable)
    return tuple(rest)


class Polynomial:
    """Immutable. Its terms are in graded order, largest first, and none has a zero coefficient."""

    __slots__ = ("terms",)

    def __init__(self, terms: Iterable[tuple[Monomial, int]] = ()) -> None:
        sums: dict[Monomial, int] = {}
        for monomial, coefficient in terms:
            sums[monomial] = sums.get(monomial, 0) + coefficient
        order = sorted(sums, key=lambda monomial: (-len(monomial), monomial))
        self.terms = tuple([(monomial, sums[monomial]) for monomial in order if sums[monomial]])

    @staticmethod
    def of(monomial: Monomial, coefficient: int = 1) -> Polynomial:
        return Polynomial([(monomial, coefficient)])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.terms == other.terms

    def __hash__(self) -> int:
        return hash(self.terms)

    def __add__(self, other: Polynomial | int) -> Polynomial:
        return Polynomial(self.terms + (other.terms if isinstance(other, Polynomial) else (((), other),)))

    def __neg__(self) -> Polynomial:
        return Polynomial([(monomial, -coefficient) for monomial, coefficient in self.terms])

    def __sub__(self, other: Polynomial | int) -> Polynomial:
        return self + -other

    def __mul__(self, other: Polynomial) -> Polynomial:
        return Polynomial([(tuple(sorted(m + n)), a * b) for m, a in self.terms for n, b in other.terms])

    @property
    def degree(self) -> int:
        return len(self.terms[0][0]) if self.terms else 0

    @property
    def monomials(self) -> list[Monomial]:
        return [monomial for monomial, _ in self.terms if monomial]

    def direction(self) -> Polynomial:
        """One polynomial for all that differ only in sign and constant term."""
        sign = -1 if self.terms and self.terms[0][1] < 0 else 1
        return Polynomial(
            [(monomial, sign * coefficient) for monomial, coefficient in self.terms if monomial]
        )

    def quotient(self, divisor: Polynomial) -> Polynomial:
        """Long division by a polynomial that is not zero; the remainder is dropped."""
        (leading, scale), quotient, rest = divisor.terms[0], Polynomial(), self
        while rest.terms:
            monomial, coefficient = rest.terms[0]
            factor = cofactor(monomial, leading)
            if factor is None or coefficient % scale:
                rest = Polynomial(rest.terms[1:])
            else:
                step = Polynomial.of(factor, coefficient // scale)
                quotient, rest = quotient + step, rest - step * divisor
        return quotient

    def solved(self) -> tuple[int, Polynomial] | None:
        """A variable and a polynomial without it, which are equal exactly where this one is zero."""
        for monomial, coefficient in self.terms:
            if len(monomial) == 1 and abs(coefficient) == 1:
                rest = self - Polynomial.of(monomial, coefficient)
                if not any(monomial[0] in other for other in rest.monomials):
                    return monomial[0], -rest if coefficient == 1 else rest
        return None

    def substitute(self, variable: int, value: Polynomial) -> Polynomial:
        if not any(variable in monomial for monomial, _ in self.terms):
            return self
        terms: list[tuple[Monomial, int]] = []
        for monomial, coefficient in self.terms:
            product = Polynomial.of(tuple([other for other in monomial if other != variable]), coefficient)
            for _ in range(monomial.count(variable)):
                product *= value
            terms += product.terms
        return Polynomial(terms)
