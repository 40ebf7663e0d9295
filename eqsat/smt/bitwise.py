"""Decides formulas that have powers of two and bitwise ands, which integer solvers lack.

Each becomes a new variable, held by lemmas. If that has no solution, neither has the formula. A solution
that the evaluator rejects adds a lemma that excludes it. A shift amount with few values is split into cases.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial, reduce
from itertools import combinations

from eqsat.language.rule import conjuncts
from eqsat.smt.backend import UNKNOWN, UNSAT, Point, Solution, ask_z3
from eqsat.smt.encode import Encoding
from eqsat.smt.formula import (
    ONE,
    ZERO,
    all_of,
    at_most,
    build,
    equal,
    implies,
    is_bitwise,
    is_nonlinear,
    replace,
    within,
)
from eqsat.terms import ops
from eqsat.terms.bits import BIT_AND, LARGEST_EXPONENT, POW2
from eqsat.terms.evaluate import evaluate, evaluate_all
from eqsat.terms.parser import parse
from eqsat.terms.term import FALSE, Term, const, substitute, var, variables, walk
from eqsat.terms.typed import cast
from eqsat.terms.types import INT
from eqsat.terms.widths import FIXED, WIDTHS

Solver = Callable[[Term], Solution]

_MOST_REFINEMENTS = 140
_GLANCE = 20_000  # Z3's steps

# What is known of `r = a & b`. The tests prove each over bit-vectors.
AND_OPERANDS = f"{FIXED[-1].low} <= min(a, b) && max(a, b) <= {FIXED[-2].high}"
AND_LEMMAS = (
    "a < 0 || (0 <= r && r <= a)",
    "b < 0 || (0 <= r && r <= b)",
    "0 <= a || 0 <= b || (r <= a && r <= b)",
    "(0 <= a && 0 <= b) || a + b - r < 0",
    *(
        f"!({t.low} <= min(a, b) && max(a, b) <= {t.high})"
        f" || ({t.low} <= min(r, a + b - r, a + b - 2 * r) && max(r, a + b - r, a + b - 2 * r) <= {t.high})"
        for t in FIXED
    ),
)


def bitwise_and(a: Term, b: Term) -> Term:
    """With a literal it is a sum of bit fields, which is linear."""
    if a.op is ops.CONST:
        a, b = b, a
    if b.op is not ops.CONST or a.op is ops.CONST:
        return build(BIT_AND, a, b)
    if b.value < 0:
        return build(ops.SUB, a, bitwise_and(a, const(~b.value)))
    total, edges = ZERO, b.value ^ b.value << 1
    for bit in range(edges.bit_length()):
        if edges >> bit & 1 and bit:  # a run of ones is the difference of two remainders
            low_bits = build(ops.EUCLID_MOD, a, const(1 << bit))
            total = build(ops.SUB if b.value >> bit & 1 else ops.ADD, total, low_bits)
    return total


def solve_bitwise(formula: Term, solve: Solver) -> Solution:
    unset = {name.value: 0 if name.type is INT else False for name in variables(formula)}
    formula = _folded(formula)
    amount, values = _amount_to_split(formula)
    if amount is None:
        found = _refined(formula, solve)
        return found._replace(point=unset | found.point)
    if _plainly_fails(formula):
        return UNSAT._replace(method="z3")
    is_open = False
    for value in values:
        case = _folded(replace(formula, {amount: const(value)}))
        found = UNSAT if _plainly_fails(case) else solve_bitwise(case, solve)
        if found.status == "sat":
            return Solution("sat", unset | found.point | {amount.value: value}, "shift cases")
        is_open = is_open or found.status == "unknown"
    return UNKNOWN if is_open else UNSAT._replace(method="shift cases")


def in_integers(formula: Term) -> Term:
    """A formula of plain integer arithmetic that has a solution exactly if this one has, at up to 64 bits."""
    abstraction = _Abstraction(_folded(formula))
    for call in abstraction.names:
        for step in range(LARGEST_EXPONENT + 1 if call.op is POW2 else WIDTHS[-1] + 1):
            abstraction.pin(call, step)
    return abstraction.formula


def without_idle_wraps(formula: Term) -> Term:
    """Drops each wrap of a variable that the formula's own conditions keep within the type."""
    lows: dict[Term, int] = {}
    highs: dict[Term, int] = {}
    for condition in conjuncts(formula):
        is_strict = condition.op is ops.NOT
        comparison = condition.args[0] if is_strict else condition
        if comparison.op is ops.LE:
            small, large = comparison.args[::-1] if is_strict else comparison.args
            if small.op is ops.CONST and large.op is ops.VAR:
                lows[large] = small.value + is_strict
            elif small.op is ops.VAR and large.op is ops.CONST:
                highs[small] = large.value - is_strict
    idle = {}
    for name in lows.keys() & highs.keys():
        for type_ in FIXED:
            if type_.low <= lows[name] and highs[name] <= type_.high:
                idle[Encoding()(cast(type_, name)).value] = name
    return replace(formula, idle) if idle else formula


def _plainly_fails(formula: Term) -> bool:
    """Whether it has no solution even if each product and quotient of unknowns could have any value."""
    plain = _Abstraction(formula).formula
    hidden = [term for term in walk(plain) if is_nonlinear(term)]
    linear = replace(plain, {term: var(f"nonlinear#{number}") for number, term in enumerate(hidden)})
    return ask_z3(linear, _GLANCE).status == "unsat"


def _folded(formula: Term) -> Term:
    new: dict[Term, Term] = {}
    for term in walk(formula):
        args = tuple([new[arg] for arg in term.args])
        if term.op is BIT_AND:
            new[term] = bitwise_and(*args)
        else:
            new[term] = term if args == term.args else build(term.op, *args)
    return new[formula]


def _amount_to_split(formula: Term) -> tuple[Term | None, list[int]]:
    """A variable in an exponent that the formula's own conditions hold to a few values, and those."""
    exponents = [term.args[0] for term in walk(formula) if term.op is POW2]
    conditions = conjuncts(formula) if exponents else []
    for name in variables(*exponents):
        own = all_of([c for c in conditions if variables(c) == [name] and not is_bitwise(c)])
        if name.type is not INT or own.op is ops.CONST:
            continue
        outside = build(ops.NOT, within(name, -LARGEST_EXPONENT, LARGEST_EXPONENT))
        if ask_z3(all_of([own, outside]), _GLANCE).status == "unsat":
            order, candidates = walk(own), sorted(range(-LARGEST_EXPONENT, LARGEST_EXPONENT + 1), key=abs)
            return name, [n for n in candidates if evaluate_all(order, {name.value: n})[own]]
    return None, []


def _refined(formula: Term, solve: Solver) -> Solution:
    abstraction = _Abstraction(formula)
    for _ in range(_MOST_REFINEMENTS):
        found = solve(abstraction.formula) if abstraction.formula is not FALSE else UNSAT
        if found.status != "sat" or evaluate(formula, defaultdict(int, found.point)):
            return found
        if not abstraction.exclude(defaultdict(int, found.point)):
            break
    return UNKNOWN


class _Abstraction:
    def __init__(self, formula: Term) -> None:
        calls = [term for term in walk(formula) if term.op is POW2 or term.op is BIT_AND]
        self.names = {call: var(f"{call.op.name}#{number}") for number, call in enumerate(calls)}
        self._operands = {call: [replace(arg, self.names) for arg in call.args] for call in calls}
        self.formula = all_of([replace(formula, self.names), *self._lemmas()])

    def _lemmas(self) -> Iterator[Term]:
        for call, name in self.names.items():
            if call.op is POW2:
                yield at_most(ONE, name)
                yield implies(at_most(self._operands[call][0], ZERO), equal(name, ONE))
            else:
                values = dict(zip(map(var, "abr"), [*self._operands[call], name], strict=True))
                yield substitute(_and_lemma(), values)
        for f, g in combinations(self.names, 2):
            mine, theirs, first, second = self._operands[f], self._operands[g], self.names[f], self.names[g]
            if f.op is g.op is POW2:
                yield implies(at_most(mine[0], theirs[0]), at_most(first, second))
                yield implies(at_most(theirs[0], mine[0]), at_most(second, first))
            elif f.op is g.op:
                same = [all_of(map(equal, mine, order)) for order in (theirs, theirs[::-1])]
                yield implies(reduce(partial(build, ops.OR), same), equal(first, second))

    def exclude(self, point: Point) -> bool:
        """Adds a lemma for each call that has the wrong value at the point. Returns whether one has."""
        before = self.formula
        for call, name in self.names.items():
            operands = [evaluate(operand, point) or 0 for operand in self._operands[call]]
            error = build(call.op, *map(const, operands)).value ^ point[name.value]
            if error:
                self.pin(call, operands[0] if call.op is POW2 else (error & -error).bit_length() - 1)
        return self.formula is not before

    def pin(self, call: Term, step: int) -> None:
        """Adds the value of a power at one exponent, or of an and at one bit."""
        name, operands = self.names[call], self._operands[call]
        if call.op is POW2:
            reaches = at_most if step >= LARGEST_EXPONENT else equal
            exponent = const(min(step, LARGEST_EXPONENT))
            lemma = implies(reaches(exponent, operands[0]), equal(name, build(POW2, exponent)))
        else:
            own, *others = [
                at_most(const(1 << step), build(ops.EUCLID_MOD, value, const(2 << step)))
                for value in (name, *operands)
            ]
            lemma = equal(own, all_of(others))
        self.formula = all_of([self.formula, lemma])


@cache
def _and_lemma() -> Term:
    lemmas = " && ".join(f"({lemma})" for lemma in AND_LEMMAS)
    return Encoding()(parse(f"!({AND_OPERANDS}) || {lemmas}")).value
