"""The ring normal form: every term is a sum of atoms, and every atom an operator over sums.

Grouping and operand order vanish here, so the rules need no associativity or commutativity.
A boolean is the constant 0 or 1, or one boolean atom. A comparison is an atom over one difference:
`0 <= d`, `d == 0` or `d != 0`. Negation is pushed down to the leaves.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import gcd
from operator import attrgetter
from zlib import crc32

from eqsat.terms import ops
from eqsat.terms.evaluate import INTEGERS
from eqsat.terms.ops import Op
from eqsat.terms.term import Term
from eqsat.terms.types import BOOL, INT, Type

_LONGEST_PRODUCT = 12  # longer ones nest, or repeated squaring would flatten to exponential length
_LARGEST_CONSTANT_BITS = 1 << 17
TALLEST = 64  # a guard or a term that nests deeper is left alone, but for what is plain at a glance
NONLINEAR = 1 << 10
_LARGEST_SIZE = 1 << 30
_HASH = (1 << 62) - 1
_OPPOSITE = {ops.EQ: ops.NE, ops.NE: ops.EQ, ops.AND: ops.OR, ops.OR: ops.AND}
# By a positive literal, Euclidean division is floor division.
AS_FLOOR = {ops.EUCLID_DIV: ops.FLOOR_DIV, ops.EUCLID_MOD: ops.FLOOR_MOD}


class TooLarge(Exception):
    """Folding would make a constant too large to be worth holding."""


class Atom:
    """A variable, or an operator other than `+`, `-` and scaling."""

    __slots__ = ("alone", "args", "height", "op", "rank", "size", "type", "variable")

    op: Op
    args: tuple[Sum, ...]
    type: Type
    variable: Term  # only for a variable
    size: int
    height: int
    alone: Sum  # the sum that is just this atom
    rank: int  # orders atoms by their structure alone, so that no answer depends on its batch

    def __repr__(self) -> str:
        return f"{self.op}{self.args}" if self.args else repr(self.variable)


class Sum:
    """A constant plus multiples of distinct atoms, in order of rank."""

    __slots__ = ("atom", "const", "height", "items", "rank", "size")

    items: tuple[tuple[Atom, int], ...]
    const: int
    atom: Atom | None  # the atom that this sum is, if it is nothing more
    rank: int
    size: int  # the operators among its atoms, as a tree; a nonlinear one counts as `NONLINEAR`
    height: int  # how deeply its atoms nest

    def __repr__(self) -> str:
        return " + ".join([*(f"{k}*{atom}" for atom, k in self.items), str(self.const)])


_by_rank = attrgetter("rank")


def content(value: Sum) -> int:
    """The greatest common divisor of the atoms' coefficients."""
    common = 0
    for _, k in value.items:
        common = gcd(common, k)
    return common


class Store:
    """Builds nodes, and keeps each once, so that equal normal forms are the same object."""

    def __init__(self) -> None:
        self._sums: dict[tuple[object, ...], Sum] = {}
        self._constants: dict[int, Sum] = {}
        self._atoms: dict[object, Atom] = {}
        self._negations: dict[Sum, Sum] = {}
        self.zero = self.false = self.constant(0)
        self.one = self.true = self.constant(1)

    def __len__(self) -> int:
        return len(self._sums) + len(self._atoms) + len(self._constants)

    def constant(self, value: int) -> Sum:
        found = self._constants.get(value)
        if found is None:
            if value.bit_length() > _LARGEST_CONSTANT_BITS:
                raise TooLarge
            found = self._constants[value] = Sum()
            found.items, found.const, found.rank, found.size = (), int(value), hash(2 * value), 0
            found.height, found.atom = 0, None
        return found

    def variable(self, term: Term) -> Sum:
        atom = self._atoms.get(term)
        if atom is None:
            name = term.value.encode(errors="replace")
            atom = self._new_atom(term, ops.VAR, (), term.type, hash((crc32(name), crc32(name[::-1]))))
            atom.variable = term
        return atom.alone

    def sum(self, coefficients: dict[Atom, int], const: int) -> Sum:
        items = []
        for atom in sorted(coefficients, key=_by_rank):
            if k := coefficients[atom]:
                items.append((atom, k))
        return self.ordered_sum(items, const)

    def ordered_sum(self, items: Sequence[tuple[Atom, int]], const: int) -> Sum:
        """`sum`, for nonzero multiples that are in order already."""
        if not items:
            return self.constant(const)
        if len(items) == 1 and not const and items[0][1] == 1:
            return items[0][0].alone
        key = (const, *items)
        found = self._sums.get(key)
        if found is None:
            found = self._sums[key] = Sum()
            found.items, found.const = key[1:], const  # type: ignore[assignment]
            rank, size, height = 2 * const, 0, 0  # doubled, because -1 and -2 hash alike
            for atom, k in items:
                rank = hash((rank, atom.rank, 2 * k))
                size += atom.size
                if atom.height > height:
                    height = atom.height
            found.rank, found.size, found.height, found.atom = rank, size, height, None
        return found

    def add(self, a: Sum, b: Sum, times: int = 1) -> Sum:
        """`a + times * b`."""
        if not b.items:
            return self.ordered_sum(a.items, a.const + times * b.const)
        coefficients = dict(a.items)
        for atom, k in b.items:
            coefficients[atom] = coefficients.get(atom, 0) + times * k
        return self.sum(coefficients, a.const + times * b.const)

    def combine(self, parts: Iterable[tuple[Sum, int]], const: int = 0) -> Sum:
        """The sum of the given multiples of sums."""
        coefficients: dict[Atom, int] = {}
        for part, times in parts:
            const += times * part.const
            for atom, k in part.items:
                coefficients[atom] = coefficients.get(atom, 0) + times * k
        return self.sum(coefficients, const)

    def scale(self, a: Sum, times: int, plus: int = 0) -> Sum:
        if times == 1:
            return self.ordered_sum(a.items, a.const + plus) if plus else a
        if times.bit_length() > _LARGEST_CONSTANT_BITS:
            raise TooLarge
        items = [(atom, k * times) for atom, k in a.items] if times else ()
        return self.ordered_sum(items, a.const * times + plus)

    def product(self, operands: Iterable[Sum]) -> Sum:
        """Constants are gathered in front, and the factors put in one order."""
        times = 1
        factors: list[Sum] = []
        for operand in operands:
            if not operand.items:
                times *= operand.const
                continue
            common = gcd(content(operand), operand.const) * (1 if operand.items[0][1] > 0 else -1)
            times *= common
            factor = operand if common == 1 else self._divided(operand, common)
            atom = factor.atom
            flattens = atom and atom.op is ops.MUL and len(atom.args) < _LONGEST_PRODUCT
            factors += atom.args if atom and flattens else [factor]
        if len(factors) > 1:
            factors = [self.atom(ops.MUL, tuple(sorted(factors, key=_by_rank)), INT)]
        return self.scale(factors[0], times) if factors else self.constant(times)

    def non_negative(self, difference: Sum) -> Sum:
        """`0 <= difference`, with coprime coefficients."""
        if not difference.items:
            return self.constant(difference.const >= 0)
        common = content(difference)
        return self.atom(ops.LE, (difference if common == 1 else self._divided(difference, common),), BOOL)

    def is_zero(self, difference: Sum, op: Op = ops.EQ) -> Sum:
        """`difference == 0`, or `!= 0`, with coprime coefficients and a positive first one."""
        common = content(difference)
        if not common or difference.const % common:
            return self.constant((difference is self.zero) == (op is ops.EQ))
        common *= 1 if difference.items[0][1] > 0 else -1
        return self.atom(op, (difference if common == 1 else self._divided(difference, common),), BOOL)

    def negation(self, condition: Sum) -> Sum:
        if not condition.items:
            return self.constant(1 - condition.const)
        found = self._negations.get(condition)
        if found is None:
            atom = condition.items[0][0]
            op, args = atom.op, atom.args
            if op is ops.LE:
                found = self.atom(op, (self.scale(args[0], -1, -1),), BOOL)
            elif op is ops.AND or op is ops.OR:
                found = self.atom(_OPPOSITE[op], (self.negation(args[0]), self.negation(args[1])), BOOL)
            elif op in _OPPOSITE:
                found = self.atom(_OPPOSITE[op], args, BOOL)
            else:
                found = args[0] if op is ops.NOT else self.atom(ops.NOT, (condition,), BOOL)
            self._negations[condition] = found
        return found

    def apply(self, op: Op, args: Sequence[Sum], type_: Type) -> Sum:
        """An atom's operator over new operands, with constants folded."""
        first = args[0]
        if op is ops.MUL:
            return self.product(args)
        if op is ops.LE:
            return self.non_negative(first)
        if op is ops.NOT:
            return self.negation(first)
        if len(args) == 1 and op in _OPPOSITE:
            return self.is_zero(first, op)
        if op.arms:
            return self._choice(op, args, type_)
        last = args[-1]
        if not last.items:
            if not first.items and op.meaning and not any([arg.items for arg in args]):
                values = [arg.const for arg in args]
                if op.defined is None or op.defined(INTEGERS, *values):
                    return self.constant(op.meaning(INTEGERS, *values))
            if last.const > 0:
                op = AS_FLOOR.get(op, op)
        if op.commutes and first.rank > last.rank:
            return self.atom(op, (last, first), type_)
        return self.atom(op, tuple(args), type_)

    def atom(self, op: Op, args: tuple[Sum, ...], type_: Type) -> Sum:
        key = (op, type_, *args)
        atom = self._atoms.get(key)
        if atom is None:
            rank = hash((crc32(op.name.encode()), *[arg.rank for arg in args]))
            atom = self._new_atom(key, op, args, type_, rank)
        return atom.alone

    def _choice(self, op: Op, args: Sequence[Sum], type_: Type) -> Sum:
        condition = args[0]
        if not condition.items:
            taken = [position for position, when in op.arms.items() if when == condition.const]
            return args[taken[0]] if taken else condition
        if len(args) == 2 and not args[1].items:  # `p && true` is p, and `p && false` is false
            return condition if args[1].const == op.arms[1] else args[1]
        if len(args) == 3 and condition.items[0][0].op is ops.NOT:
            return self.atom(op, (self.negation(condition), args[2], args[1]), type_)
        return self.atom(op, tuple(args), type_)

    def _divided(self, value: Sum, by: int) -> Sum:
        return self.ordered_sum([(atom, k // by) for atom, k in value.items], value.const // by)

    def _new_atom(self, key: object, op: Op, args: tuple[Sum, ...], type_: Type, rank: int) -> Atom:
        atom = self._atoms[key] = Atom()
        atom.op, atom.args, atom.type, atom.rank = op, args, type_, rank & _HASH
        alone = atom.alone = Sum()
        alone.items, alone.const, alone.rank, alone.atom = ((atom, 1),), 0, rank, atom
        size = height = 0
        for arg in args:
            size += arg.size
            if arg.height >= height:
                height = arg.height + 1
        atom.height = alone.height = height
        if args:
            size += NONLINEAR if op is ops.MUL or (op in ops.DIVISIONS and args[1].items) else 1
        atom.size = alone.size = min(size, _LARGEST_SIZE)
        return atom


def conjuncts(condition: Sum) -> list[Sum]:
    """The distinct operands of a nest of `&&`; none for true."""
    if condition.atom and condition.atom.op is not ops.AND:
        return [condition]
    found: dict[Sum, bool] = {}
    stack = [condition]
    while stack:
        part = stack.pop()
        if part not in found:
            atom = part.items[0][0] if part.items else None
            if atom and atom.op is ops.AND:
                stack += atom.args[::-1]
            found[part] = atom.op is not ops.AND if atom else not part.const
    return [part for part, is_leaf in found.items() if is_leaf]


def atoms_within(*roots: Sum) -> list[Atom]:
    """Every distinct atom under the roots, each before the atoms inside it that are first met through it."""
    found = {atom: None for root in roots for atom, _ in root.items}
    order = list(found)
    for outer in order:
        for arg in outer.args:
            for atom, _ in arg.items:
                if atom not in found:
                    found[atom] = None
                    order.append(atom)
    return order
