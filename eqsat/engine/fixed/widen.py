"""Turns a typed term into a normal form over unbounded integers that has the same value.

Each operator becomes its definition. A wrap stays, as an atom, only where the value may not fit its type.
"""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, partial
from math import inf

from eqsat.engine.fixed.groupings import Groupings
from eqsat.engine.fixed.ranges import Range, Ranges
from eqsat.engine.fixed.rulebook import Bindings, Rulebook
from eqsat.engine.nodes import Atom, Store, Sum
from eqsat.engine.normal import Normaliser
from eqsat.language.typed_marks import CLAMPED
from eqsat.terms import ops
from eqsat.terms.bits import BIT_AND, BIT_OR, BIT_XOR, MAGNITUDE, POW2, WideOp
from eqsat.terms.evaluate import INTEGERS
from eqsat.terms.intrinsics import CAST, INTRINSICS
from eqsat.terms.ops import Op
from eqsat.terms.term import TRUE, Term, make, substitute, var, walk
from eqsat.terms.typed import OPERANDS, TypedOp, cast, typed_op
from eqsat.terms.types import BOOL, INT, Type
from eqsat.terms.widths import FIXED, shaped

# `sealed(x, low, high)` is x, kept out of the sums around it. It is used only where x is in that interval.
SEALED = WideOp("sealed", (INT,) * 4)
SIGNED_WRAPS: dict[Op, Type] = {typed_op(CAST, (INT, type_)): type_ for type_ in FIXED if type_.signed}
OVERFLOWING = frozenset(["add", "sub", "mul", "neg", "widen_right_add", "widen_right_sub", "widen_right_mul"])

_SETTLED = (
    ops.MIN,
    ops.MAX,
    ops.SELECT,
    ops.BRANCH,
    *ops.DIVISIONS,
    POW2,
    MAGNITUDE,
    BIT_AND,
    BIT_OR,
    BIT_XOR,
)
_LONGEST_SUM = 96  # a longer one is sealed, or a chain of additions would take quadratic time


def may_not_overflow(term: Term) -> bool:
    """Whether Halide leaves the overflow of this operator undefined."""
    return term.type.signed and term.type.bits >= 32 and getattr(term.op, "kind", "") in OVERFLOWING


def evaluated(root: Term, is_eager: bool) -> set[Term]:
    """The sub-terms that are evaluated whenever the root is. An eager `select` evaluates both arms."""
    found, stack = {root}, [root]
    while stack:
        term = stack.pop()
        for arg in term.args[:1] if term.op.arms and not (is_eager and term.op is ops.SELECT) else term.args:
            if arg not in found:
                found.add(arg)
                stack.append(arg)
    return found


def overflow_conditions(root: Term) -> list[Term]:
    """What `no_overflow` takes for granted of a term."""
    conditions, certain = [], evaluated(root, is_eager=True)
    for term in walk(root):
        if term in certain and may_not_overflow(term) and isinstance(term.op, TypedOp):
            exact = substitute(
                term.op.wide, dict(zip(OPERANDS, [cast(INT, x) for x in term.args], strict=False))
            )
            conditions.append(make(ops.EQ, exact, cast(INT, term)))
    return conditions


class Widener:
    """The values of one query's terms. With `no_overflow`, the input is taken to follow Halide's rule."""

    def __init__(self, store: Store, book: Rulebook, no_overflow: bool = False) -> None:
        self.store, self.book, self.no_overflow = store, book, no_overflow
        self.ranges = Ranges(store, book.lemmas)
        self.groupings = Groupings(store, self.ranges)
        self.values: dict[Term, Sum] = {}
        self.premises: list[Sum] = []  # the facts, and what must hold for the input to be defined
        self.assumes_defined = False
        self.may_be_undefined = False
        self.wrapped: dict[Sum, None] = {}  # the values that intervals did not show to fit
        self._applied: dict[tuple[object, ...], Sum] = {}
        self._special = {op: partial(self._apply, op) for op in (*_SETTLED, CLAMPED)}

    def form(self, wide: Term, known: Bindings) -> Sum:
        """A term of unbounded arithmetic, over the values in `known`."""
        return known.get(wide) or Normaliser(self.store, known, self._special).form(wide)

    def assume(self, fact: Term) -> None:
        self._assume(self.value(fact, is_evaluated=False, settles=False))

    def value(self, root: Term, is_evaluated: bool = True, settles: bool = True) -> Sum:
        """If the root `is_evaluated`, what its operators need in order to be defined is taken as a fact."""
        certain = evaluated(root, self.no_overflow) if is_evaluated else set()
        values, positions = self.values, self.groupings.positions
        for term in walk(root):
            if term not in values:
                value = values[term] = self._node(term, term in certain, settles)
                if len(value.items) == 1:
                    positions.setdefault(value.items[0][0], len(positions))
        return values[root]

    def wrap(self, value: Sum, type_: Type) -> Sum:
        """The value of the type that has the same low bits."""
        store, ranges, modulus = self.store, self.ranges, 1 << type_.bits
        if ranges.fits(value, type_):
            return value
        bare = store.combine([(_low_bits(atom, modulus), k) for atom, k in value.items], value.const)
        value = bare if len(bare.items) <= _LONGEST_SUM else value
        kept = {atom: k if abs(k) < modulus else k % modulus for atom, k in value.items}
        value = store.sum(kept, value.const if abs(value.const) < modulus else value.const % modulus)
        low, high = ranges.of(value)
        if (
            low != -inf
            and high != inf
            and (turns := (low - type_.low) // modulus) == (high - type_.low) // modulus
        ):
            return store.scale(value, 1, -turns * modulus)
        self.wrapped[value] = None
        if not type_.signed:
            return store.atom(ops.FLOOR_MOD, (value, store.constant(modulus)), INT)
        return self._bounded(store.atom(typed_op(CAST, (INT, type_)), (value,), INT), (type_.low, type_.high))

    def _node(self, term: Term, is_certain: bool, settles: bool) -> Sum:
        op, store = term.op, self.store
        if not term.args:
            return store.variable(term) if op is ops.VAR else store.constant(term.value)
        operands = [self.values[arg] for arg in term.args]
        if op.plain in ops.DIVISIONS:
            self.may_be_undefined |= bool(op.defined and (operands[1].items or not operands[1].const))
        elif isinstance(op, TypedOp) and op.requires is not TRUE:
            self._require(op, operands, is_certain)
        wide, names, groupings = _definition(op, tuple([arg.type is BOOL for arg in term.args]))
        known = dict(zip(names, operands, strict=False))
        value = self.form(wide, known)
        for part in groupings:
            left, right = (self.form(arg, known) for arg in part.args)
            if right is not (store.one if part.op is ops.MUL else store.zero):
                self.groupings.note(part.op, self.form(part, known), (left, right))
        if term.type is BOOL:
            truth = self.ranges.truth(value) if settles else None
            return value if truth is None else store.constant(truth)
        if op is ops.FLOOR_MOD:
            return self._as_wrap(value)
        if isinstance(op, TypedOp) and term.type.bits and not self.ranges.fits(value, term.type):
            limits = term.type.low, term.type.high
            if op.wraps and not (self.no_overflow and may_not_overflow(term) and is_certain and value.items):
                value = self.wrap(value, term.type)
            elif op.wraps:
                value = self._within(value, limits, is_certain)
            else:
                value = self._within(value, limits, is_certain=True, is_assumed=False)
        if len(value.items) > _LONGEST_SUM:
            return self._sealed(value, self.ranges.of(value))
        return value

    def _require(self, op: TypedOp, operands: list[Sum], is_certain: bool) -> None:
        """An amount that may be out of range is sealed unless it is sure to be in range."""
        condition = self.form(op.requires, dict(zip(OPERANDS, operands, strict=False)))
        if op.kind != "sorted_avg":
            operands[-1] = self._within(operands[-1], _amounts(op), is_certain)
        elif is_certain and self.ranges.truth(condition) is None:
            self.assumes_defined = True
            self._assume(condition)

    def _within(self, value: Sum, limits: Range, is_certain: bool, is_assumed: bool = True) -> Sum:
        store, (low, high) = self.store, self.ranges.of(value)
        if limits[0] <= low and high <= limits[1]:
            return value
        low, high = max(low, limits[0]), min(high, limits[1])
        if not is_certain or low > high:
            self.may_be_undefined = True
            return self._sealed(value, (low, high) if low < high else limits)
        self.ranges.tell(value, low, high)
        if is_assumed:
            self.assumes_defined = True
            self.premises += [
                store.non_negative(store.scale(value, s, -s * x)) for s, x in ((1, low), (-1, high))
            ]
        return value

    def _assume(self, condition: Sum) -> None:
        self.premises.append(condition)
        self.ranges.assume(condition)

    def _sealed(self, value: Sum, limits: Range) -> Sum:
        ends = [self.store.constant(0 if end in (inf, -inf) else end) for end in limits]
        return self._bounded(self.store.atom(SEALED, (value, *ends), INT), limits)

    def _bounded(self, value: Sum, limits: Range) -> Sum:
        self.ranges.declare(value.items[0][0], *limits)
        return value

    def _as_wrap(self, value: Sum) -> Sum:
        """Reads `(x + 128) % 256` as a signed wrap, which is how the unbounded engine is given one."""
        atom = value.atom
        if atom and atom.op is ops.FLOOR_MOD and not atom.args[1].items:
            operand, modulus = atom.args[0], atom.args[1].const
            type_ = shaped(modulus.bit_length() - 1, signed=True)
            if type_ and modulus == -2 * type_.low and operand.const % modulus == -type_.low:
                shifted = self.store.scale(operand, 1, -operand.const)
                return self.store.scale(self.wrap(shifted, type_), 1, -type_.low)
        return value

    def _apply(self, op: Op, *args: Sum) -> Sum:
        found = self._applied.get((op, *args))
        if found is None:
            found = self._applied[op, *args] = self._settled(op, args)
        return found

    def _settled(self, op: Op, args: tuple[Sum, ...]) -> Sum:
        value = self.store.apply(op, args, INT)
        atom = value.atom
        if atom is None or not atom.args or value in args:
            return value
        low, high = self.ranges.of(value)
        if low == high:
            return self.store.constant(low)
        views: Iterable[tuple[Sum, ...]] = (atom.args, atom.args[::-1]) if atom.op.commutes else (atom.args,)
        for shape, guard, result in self.book.reductions.get(atom.op, ()):
            for view in views:
                for known in shape.solve(self, value, dict(zip(shape.names, view, strict=True))):
                    if guard.holds(self, known):
                        return self.form(result, known)
        return value


def _low_bits(atom: Atom, modulus: int) -> Sum:
    """A value that is congruent to the atom, without the wrap that the atom may be."""
    if atom.op in SIGNED_WRAPS:
        return atom.args[0] if 1 << SIGNED_WRAPS[atom.op].bits >= modulus else atom.alone
    if atom.op is ops.FLOOR_MOD and not atom.args[1].items and atom.args[1].const > 0:
        return atom.alone if atom.args[1].const % modulus else atom.args[0]
    return atom.alone


@cache
def _definition(op: Op, are_conditions: tuple[bool, ...]) -> tuple[Term, tuple[Term, ...], list[Term]]:
    """The operator in unbounded arithmetic, its operands' names, and how an intrinsic groups them."""
    if isinstance(op, TypedOp):
        parts = [t for t in walk(op.wide) if t.op in (ops.ADD, ops.SUB, ops.MUL)]
        return op.wide, OPERANDS, parts if op.kind in INTRINSICS else []
    names = tuple(var(name, BOOL if flag else INT) for name, flag in zip("abc", are_conditions, strict=False))
    return make(op, *names), names, []


@cache
def _amounts(op: TypedOp) -> Range:
    """The shift amounts for which the operator is defined."""
    assert op.defined is not None
    defined = [n for n in range(-128, 129) if op.defined(INTEGERS, *[n] * op.arity)]
    return max(defined[0], op.signature[-2].low), defined[-1]
