"""The typed rules, compiled.

A left side is a skeleton of operators, which egglog matches, over flat arithmetic such as `x + y + 1` or
`pow2(n)`, which is solved for its variables. Rules with the same left side share that work at all types.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from eqsat.engine.definedness import fragile_parts, is_defined
from eqsat.engine.fixed.groupings import is_negative
from eqsat.engine.fixed.ranges import TYPE_BITS, RangeLemma
from eqsat.engine.nodes import Sum
from eqsat.errors import EqsatError
from eqsat.language.library import typed_rules
from eqsat.language.rule import Rule, conjuncts, is_literal_name
from eqsat.language.typed_marks import EXCEEDS, FITS
from eqsat.terms import ops
from eqsat.terms.bits import POW2
from eqsat.terms.evaluate import evaluate
from eqsat.terms.intrinsics import CAST
from eqsat.terms.ops import Op
from eqsat.terms.targets import kind_of, widest
from eqsat.terms.term import Term, const, make, substitute, var, variables, walk
from eqsat.terms.typed import cast, is_typed
from eqsat.terms.types import BOOL, INT, Type
from eqsat.terms.widths import FIXED

if TYPE_CHECKING:
    from eqsat.engine.fixed.widen import Widener

Bindings = dict[Term, Sum]
Solver = Callable[["Widener", Sum, Bindings], list[Bindings]]

_FLAT = (ops.VAR, ops.CONST, ops.ADD, ops.SUB, ops.MUL, ops.NEG, POW2)
_FITTING = {op: TYPE_BITS[type_] for type_, op in FITS.items()}
_EXCEEDING = {op: TYPE_BITS[type_] for type_, op in EXCEEDS.items()}
SKELETON_STAGE = "reduce"


def lane(type_: Type) -> int:
    """Types of one width are one to extraction. Conditions are 1, and unbounded integers 0."""
    return 1 if type_ is BOOL else type_.bits


class Template:
    """A typed term over slots, each of which takes a value in its own type."""

    def __init__(self, term: Term, slots: Sequence[Term]) -> None:
        self.term, self.slots = term, slots
        self.nodes = [node for node in walk(term) if node.args]
        self.widest = max(map(widest, self.nodes), default=term.type.bits)
        self.signed = term.type.signed
        self.lanes = [lane(slot.type) for slot in slots]


class Guard:
    def __init__(self, rule: Rule) -> None:
        parts = [part for part in conjuncts(rule.guard) if variables(part) or not evaluate(part, {})]
        # For each: a value, a type's bit, and that bit again if the value must fit. Bare names are quickest.
        self._sizes = sorted(
            [(part.args[0], _FITTING[part.op], _FITTING[part.op]) for part in parts if part.op in _FITTING]
            + [(part.args[0], _EXCEEDING[part.op], 0) for part in parts if part.op in _EXCEEDING],
            key=lambda size: len(walk(size[0])),
        )
        self._claims = [part for part in parts if part.op not in _FITTING and part.op not in _EXCEEDING]

    def holds(self, widener: Widener, known: Bindings) -> bool:
        ranges = widener.ranges
        for term, bit, wanted in self._sizes:
            if ranges.mask(known.get(term) or widener.form(term, known)) & bit != wanted:
                return False
        return not self._claims or all(ranges.truth(widener.form(claim, known)) for claim in self._claims)


class Spelling:
    """One rule at one choice of types."""

    def __init__(self, rule: Rule) -> None:
        assert rule.rhs is not None
        self.rule, self.guard = rule, Guard(rule)
        leaves = [t for t in walk(rule.rhs) if _is_leaf(t) or (t.op is ops.VAR and t.type is BOOL)]
        slots = [var(f"#{number}", leaf.type) for number, leaf in enumerate(leaves)]
        self.template = Template(substitute(rule.rhs, dict(zip(leaves, slots, strict=True))), slots)
        self.operands = [leaf.args[0] if leaf.args else leaf for leaf in leaves]
        if any(term.type is INT for term in walk(self.template.term)) or is_typed(rule.guard, *self.operands):
            raise _unusable(
                rule, "on its right side, write each unbounded value under one cast, as in `T(x)`"
            )


class Shape:
    """A left side, and the rules that have it, by the width of their result."""

    def __init__(self, rule: Rule, wide: Term) -> None:
        self.spellings: dict[int, list[Spelling]] = {}
        equations: list[tuple[Term, Term]] = []
        self.skeleton = _skeleton(wide, equations)
        self.names = [name for name, _ in equations]
        self._fragile = fragile_parts(wide)
        bound: set[Term] = set()
        equations.sort(key=lambda equation: len(variables(equation[1])))
        self._solvers = [(name, _solver(rule, pattern, bound, True)) for name, pattern in equations]

    def solve(self, widener: Widener, value: Sum, places: Bindings) -> list[Bindings]:
        """The bindings of the rule's variables, given what egglog found at the skeleton's names."""
        found: list[Bindings] = [{}]
        for name, solver in self._solvers:
            found = [more for known in found for more in solver(widener, places[name], known)]
            if not found:
                break
        for part in self._fragile:
            found = [known for known in found if is_defined(widener.form(part, known), value)]
        return found


class Rulebook:
    def __init__(self, rules: Sequence[Rule]) -> None:
        self.lemmas: dict[Op, list[RangeLemma]] = {}
        self.reductions: dict[Op, list[tuple[Shape, Guard, Term]]] = {}
        shapes: dict[Term, Shape] = {}
        for rule in rules:
            if rule.stage == "range":
                lemma = RangeLemma(rule)
                self.lemmas.setdefault(lemma.op, []).append(lemma)
                continue
            wide = rule.lhs.args[0] if _is_leaf(rule.lhs) else rule.lhs
            if rule.rhs is None or is_typed(wide) or (rule.stage == "widen" and rule.lhs.type is not INT):
                raise _unusable(
                    rule, "its left side must be unbounded arithmetic under one cast, as in `T(x + y)`"
                )
            shape = shapes[wide] = shapes.get(wide) or Shape(rule, wide)
            if rule.stage == "select":
                for typed in _at_every_width(rule) if rule.lhs.type is INT else [rule]:
                    shape.spellings.setdefault(lane(typed.lhs.type), []).append(Spelling(typed))
            elif list(shape.skeleton.args) == shape.names:
                self.reductions.setdefault(wide.op, []).append((shape, Guard(rule), rule.rhs))
            else:
                raise _unusable(rule, "at this stage, its left side is one operator over flat arithmetic")
        spelled = [shape for shape in shapes.values() if shape.spellings]
        self.flat = [shape for shape in spelled if not shape.skeleton.args]
        self.by_skeleton: dict[Term, list[Shape]] = {}
        for shape in spelled:
            if shape.skeleton.args:
                self.by_skeleton.setdefault(shape.skeleton, []).append(shape)
        sums = [skeleton for skeleton in self.by_skeleton if skeleton.op in _FLAT]
        # Only these make a sum worth matching.
        self.in_sums = {term.op for term in walk(*sums)}.difference(_FLAT)
        self.skeletons = tuple(
            Rule(f"skeleton-{number}", skeleton, skeleton, stage=SKELETON_STAGE)
            for number, skeleton in enumerate(self.by_skeleton)
        )


def rulebook(rules: Sequence[Rule]) -> Rulebook:
    """The book for a configuration's rules."""
    return _rulebook(tuple([rule for rule in rules if rule.is_typed]))


@lru_cache(maxsize=4)
def _rulebook(own: tuple[Rule, ...]) -> Rulebook:
    return Rulebook(typed_rules(own))


def _at_every_width(rule: Rule) -> list[Rule]:
    """Equal unbounded values have the same low bits."""
    assert rule.rhs is not None
    return [replace(rule, lhs=cast(t, rule.lhs), rhs=cast(t, rule.rhs)) for t in FIXED]


def _unusable(rule: Rule, reason: str) -> EqsatError:
    return EqsatError(f"{rule.place}: {rule.name}: the engine cannot run this rule: {reason}")


def _is_leaf(term: Term) -> bool:
    return kind_of(term) == CAST and term.args[0].type is INT


def _skeleton(term: Term, equations: list[tuple[Term, Term]]) -> Term:
    if all(t.op in _FLAT or (t.op is ops.FLOOR_DIV and t.args[0].op is POW2) for t in walk(term)):
        equations.append((var(f"s{len(equations)}", term.type), term))
        return equations[-1][0]
    is_test = term.type is BOOL  # the normal form compares with zero
    return make(term.op, *[a if is_test and a is const(0) else _skeleton(a, equations) for a in term.args])


def _solver(rule: Rule, pattern: Term, bound: set[Term], is_choosy: bool) -> Solver:
    """Solves `pattern == value`. A choosy solver takes away only what the value visibly has."""
    op, args = pattern.op, pattern.args
    if bound.issuperset(variables(pattern)):
        return lambda widener, value, known: [known] if widener.form(pattern, known) is value else []
    if op is ops.VAR:
        bound.add(pattern)
        if is_literal_name(pattern):
            return lambda widener, value, known: [] if value.items else [{**known, pattern: value}]
        return lambda widener, value, known: [{**known, pattern: value}]
    if op is ops.NEG:
        inner = _solver(rule, args[0], bound, is_choosy)
        return lambda widener, value, known: (
            inner(widener, widener.store.scale(value, -1), known)
            if not is_choosy or is_negative(value)
            else []
        )
    if op is POW2:
        inner = _solver(rule, args[0], bound, is_choosy=False)
        return lambda widener, value, known: (
            inner(widener, exponent, known) if (exponent := widener.groupings.exponent(value)) else []
        )
    if op in (ops.ADD, ops.SUB) and bound.issuperset(variables(args[1])):
        inner, sign = _solver(rule, args[0], bound, is_choosy), -1 if op is ops.ADD else 1

        def without_part(widener: Widener, value: Sum, known: Bindings) -> list[Bindings]:
            part = widener.form(args[1], known)
            is_there = part.items[0][0] in dict(value.items) if part.items else value.const
            return (
                inner(widener, widener.store.add(value, part, sign), known)
                if is_there or not is_choosy
                else []
            )

        return without_part
    if op not in (ops.ADD, ops.SUB, ops.MUL):
        raise _unusable(rule, "its left side does not determine every variable")
    second, first = (_solver(rule, arg, bound, is_choosy) for arg in reversed(args))
    return lambda widener, value, known: [
        found
        for x, y in widener.groupings.operands(op, value)
        for partly in second(widener, y, known)
        for found in first(widener, x, partly)
    ]
