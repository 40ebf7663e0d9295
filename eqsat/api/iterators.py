"""Whether an index is a one-to-one split and fuse of loop variables.

A term is *recovered* once it is shown to be a function of the index and the parameters. Each step guesses
such a term from the strides of the digits, and counts only if the engine proves it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Unpack

from eqsat.api.digits import ONE, ZERO, Digit, Shapes, between, plus, times
from eqsat.api.evidence import Evidence, is_small
from eqsat.api.expr import Expr
from eqsat.api.scope import Declarations, Scope, Source, Sources, listed
from eqsat.errors import EqsatError, LimitError
from eqsat.language.rule import conjuncts
from eqsat.limits import deep_recursion
from eqsat.terms import ops
from eqsat.terms.ops import DEFAULT_DIALECT
from eqsat.terms.sharing import may_trap
from eqsat.terms.term import Term, make, substitute, variables, walk
from eqsat.terms.types import INT

_LARGEST_INDEX = 2_000

Extents = Mapping[str, Source] | Iterable[tuple[str | Expr, Source]]


@deep_recursion
def is_one_to_one(
    index: Sources,
    extents: Extents,
    facts: Sources = (),
    dialect: str = DEFAULT_DIALECT,
    **options: Unpack[Declarations],
) -> bool:
    """Whether `index`, or a tuple of indices, is shown to be defined and different in every iteration.

    Each loop variable runs from 0 up to its extent, exclusive. Any other name is the same in all
    iterations, unless a fact `name == value` defines it from the loop variables.
    """
    scope = Scope(facts, dialect, **options)
    pairs = extents.items() if isinstance(extents, Mapping) else extents
    loops = {scope.read(name, INT): scope.read(extent, INT) for name, extent in pairs}
    if any(name.op is not ops.VAR for name in loops):
        raise EqsatError("each extent must be given under the name of its loop variable")
    lets = _lets(scope.facts, loops)
    indices = [_spelled_out(scope.read(part, INT), lets) for part in listed(index)]
    scope = scope.assume([between(ZERO, name, extent) for name, extent in loops.items()])
    divisors = [term.args[1] for term in walk(*indices) if term.op in ops.DIVISIONS and may_trap(term)]
    shapes = Shapes(loops, lets)
    evidence = Evidence(scope, shapes)
    if not all(evidence.is_positive(by) or evidence.holds(make(ops.NE, by, ZERO)) for by in divisors):
        return False
    recovery = _Recovery(shapes, evidence)
    if recovery.completes(indices):
        return True
    return recovery.completes(
        [result.term for result in scope.simplify_many(i for i in indices if is_small(i))]
    )


def _lets(facts: Iterable[Term], loops: Mapping[Term, Term]) -> dict[Term, Term]:
    """The names that vary with the loop variables, and their values."""
    equations = [part.args for fact in facts for part in conjuncts(fact) if part.op is ops.EQ]
    by_variable: dict[Term, list[tuple[Term, Term]]] = {}
    for name, value in [*equations, *[sides[::-1] for sides in equations]]:
        if name.op is ops.VAR and name not in loops:
            for variable in variables(value):
                by_variable.setdefault(variable, []).append((name, value))
    lets: dict[Term, Term] = {}
    varying = list(loops)
    for variable in varying:  # grows as it goes
        for name, value in by_variable.get(variable, ()):
            if name not in lets:
                lets[name] = value
                varying.append(name)
    return lets


def _spelled_out(index: Term, lets: Mapping[Term, Term]) -> Term:
    """Lets that define each other in a circle are left in."""
    for _ in range(len(lets) + 1):
        if len(walk(index)) > _LARGEST_INDEX:
            raise LimitError(
                f"an index may have at most {_LARGEST_INDEX:,} sub-terms, with its lets spelled out"
            )
        previous, index = index, substitute(index, lets)
        if index is previous:
            break
    return index


class _Recovery:
    def __init__(self, shapes: Shapes, evidence: Evidence) -> None:
        self._shapes, self._evidence = shapes, evidence
        self._recovered = {name: None for name in shapes.loops if evidence.holds(make(ops.EQ, name, ZERO))}

    def completes(self, indices: list[Term]) -> bool:
        """Whether every loop variable is recovered, given that these are too."""
        recovered = self._recovered
        recovered.update(dict.fromkeys(indices))
        while not recovered.keys() >= self._shapes.loops.keys():
            found = next((terms for terms in self._next_terms() if not recovered.keys() >= set(terms)), None)
            if found is None:
                return False
            recovered.update(dict.fromkeys(found))
        return True

    def _next_terms(self) -> Iterator[tuple[Term, ...]]:
        newest_first = list(reversed(self._recovered))
        for term in newest_first:
            yield from self._splits(term)
        digits = [digit for term in newest_first for digit in self._shapes.digits(term)]
        digits = [digit for digit in digits if digit.source not in self._recovered]
        remainders = [(digit, digit.high) for digit in digits if digit.low is ONE and digit.high]
        for is_likely in (True, False):
            for low, modulus in remainders:
                for digit in digits:
                    fits = self._shapes.typical(digit.low) == self._shapes.typical(modulus)
                    is_same = digit.source is low.source
                    if digit.low is not ONE and (fits or is_same) and is_likely == (fits and is_same):
                        yield from self._fusion(low.term, modulus if fits else None, digit)
            for low, modulus in remainders if is_likely else ():
                yield from self._unwrapped(low, modulus)

    def _splits(self, whole: Term) -> Iterator[tuple[Term, ...]]:
        """`digit * stride + rest` gives both, if the rest stays within a window as wide as the stride."""
        shapes = self._shapes
        strides = {
            d: stride for d, stride in shapes.linear(whole).strides.items() if d not in self._recovered
        }
        for digit in sorted(strides, key=lambda digit: -abs(shapes.typical(strides[digit]))):
            rest = plus(*[times(other, strides[other]) for other in strides if other is not digit])
            if self._evidence.spans_less(rest, shapes.size(strides[digit])):
                yield digit, rest

    def _fusion(self, below: Term, modulus: Term | None, digit: Digit) -> Iterator[tuple[Term, ...]]:
        """`x % m` and the next digit of x are the remainder and the quotient of a longer part of x."""
        fused = make(ops.FLOOR_MOD, digit.source, digit.high) if digit.high else digit.source
        if fused in self._recovered or not all(
            map(self._evidence.is_positive, (digit.low, digit.high or ONE))
        ):
            return
        remainder = below if modulus else make(ops.FLOOR_MOD, below, digit.low)  # the two may overlap
        goals = [
            make(ops.EQ, make(ops.FLOOR_DIV, fused, digit.low), digit.term),
            make(ops.EQ, make(ops.FLOOR_MOD, fused, digit.low), remainder),
        ]
        divisors = [digit.low, modulus or digit.low]
        if all(self._evidence.holds_of(goal, digit.source, divisors) for goal in goals):
            yield (fused,)

    def _unwrapped(self, low: Digit, modulus: Term) -> Iterator[tuple[Term, ...]]:
        """`x % m` gives x, if x stays within a window as wide as m."""
        goal = make(ops.EQ, low.term, make(ops.FLOOR_MOD, low.source, modulus))
        if self._evidence.spans_less(low.source, modulus) and self._evidence.holds_of(goal, low.source):
            yield (low.source,)
