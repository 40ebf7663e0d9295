"""Whether an index is a one-to-one split and fuse of loop variables.

A term is *recovered* once it is shown to be a function of the index and the parameters. Each step guesses
such a term from the strides of the digits, and counts only if the engine proves it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Unpack

from eqsat.api.digits import ONE, ZERO, Digit, Shapes, plus, times
from eqsat.api.expr import Expr
from eqsat.api.scope import Declarations, Scope, Source, Sources, listed
from eqsat.errors import EqsatError
from eqsat.language.rule import conjuncts
from eqsat.limits import deep_recursion
from eqsat.terms import ops
from eqsat.terms.ops import DEFAULT_DIALECT
from eqsat.terms.sharing import may_trap
from eqsat.terms.term import Term, make, substitute, variables, walk
from eqsat.terms.types import INT

_MOST_PROOFS = 2_000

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
    indices = [substitute(scope.read(part, INT), lets) for part in listed(index)]
    scope = scope.assume([_between(ZERO, name, extent) for name, extent in loops.items()])
    divisors = [term.args[1] for term in walk(*indices) if may_trap(term)]
    if not all(scope.prove_many(make(ops.NE, divisor, ZERO) for divisor in divisors)):
        return False
    recovery = _Recovery(scope, Shapes(loops, lets))
    if recovery.completes(indices):
        return True
    return recovery.completes([result.term for result in scope.simplify_many(indices)])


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
    for name in 2 * list(lets):  # a value may mention a let that was found after it
        lets[name] = substitute(lets[name], lets)
    return lets


def _between(low: Term, value: Term, high: Term) -> Term:
    return make(ops.AND, make(ops.LE, low, value), make(ops.LT, value, high))


class _Recovery:
    def __init__(self, scope: Scope, shapes: Shapes) -> None:
        self._scope, self._shapes = scope, shapes
        self._verdicts: dict[Term, bool] = {}
        self._recovered = {name: None for name in shapes.loops if self._holds(make(ops.EQ, name, ZERO))}

    def completes(self, indices: list[Term]) -> bool:
        """Whether every loop variable is recovered, given that these are too."""
        recovered = self._recovered
        recovered.update(dict.fromkeys(indices))
        while not recovered.keys() >= self._shapes.loops.keys():
            found = next(self._new_terms(), None)
            if found is None:
                return False
            recovered.update(dict.fromkeys(found))
        return True

    def _holds(self, *goals: Term) -> bool:
        for goal in goals:
            if goal not in self._verdicts:
                self._verdicts[goal] = len(self._verdicts) < _MOST_PROOFS and bool(self._scope.prove(goal))
            if not self._verdicts[goal]:
                return False
        return True

    def _new_terms(self) -> Iterator[tuple[Term, ...]]:
        newest_first = list(reversed(self._recovered))
        for term in newest_first:
            yield from self._splits(term)
        digits = [digit for term in newest_first for digit in self._shapes.digits(term)]
        lowest = [digit for digit in digits if digit.low is ONE and digit.source not in self._recovered]
        for is_likely in (True, False):
            for low in lowest:
                yield from self._fusions(low, digits, is_likely)

    def _splits(self, whole: Term) -> Iterator[tuple[Term, ...]]:
        """`digit * stride + rest` gives both, if the rest stays within a window as wide as the stride."""
        shapes = self._shapes
        strides, offset = shapes.linear(whole)
        unknown = {digit: stride for digit, stride in strides.items() if digit not in self._recovered}
        known = plus(offset, *[times(digit, strides[digit]) for digit in strides if digit not in unknown])
        for digit in sorted(unknown, key=lambda digit: -abs(shapes.typical(unknown[digit]))):
            stride = unknown[digit]
            rest = plus(*[times(other, unknown[other]) for other in unknown if other is not digit])
            least = shapes.extreme(rest, -1)
            width = stride if shapes.typical(stride) > 0 else make(ops.NEG, stride)
            if self._holds(
                _between(least, rest, plus(least, width)),
                make(ops.EQ, whole, plus(times(digit, stride), rest, known)),
            ):
                yield digit, rest

    def _fusions(self, low: Digit, digits: list[Digit], is_likely: bool) -> Iterator[tuple[Term, ...]]:
        """`x % m` and the next digit of x give a longer remainder, or x. So does `x % m` if x stays small."""
        shapes = self._shapes
        if low.high is None:
            return
        for digit in digits:
            fits = shapes.typical(digit.low) == shapes.typical(low.high)
            is_same = digit.source is low.source
            if digit.low is ONE or not (fits or is_same) or is_likely != (fits and is_same):
                continue
            fused = make(ops.FLOOR_MOD, digit.source, digit.high) if digit.high else digit.source
            below = low.term if fits else make(ops.FLOOR_MOD, low.term, digit.low)  # they may overlap
            goal = make(ops.EQ, fused, plus(times(digit.term, digit.low), below))
            if fused not in self._recovered and self._holds(goal):
                yield (fused,)
        least = shapes.extreme(low.source, -1)
        remainder = make(ops.EQ, low.term, make(ops.FLOOR_MOD, low.source, low.high))
        if not is_likely and self._holds(_between(least, low.source, plus(least, low.high)), remainder):
            yield (low.source,)
