"""Problems for the prover, and their encoding as rows: one slot an atom, and one big integer a form."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from math import gcd

from eqsat.engine.nodes import Atom, Sum, conjuncts
from eqsat.engine.prover import Prover, Row, largest_coefficient
from eqsat.engine.theory import Theory
from eqsat.terms import ops
from eqsat.terms.printer import digits
from eqsat.terms.types import BOOL

_MOST_SLOTS = 192
_SLOTS_FOR_FACTS = 128
_DEEPEST = 40  # below this, an atom is just a name
_MOST_DIVISORS = 8
_LEMMA_GENERATIONS = 2  # lemmas bring in new atoms, which have lemmas of their own
_HEADROOM_BITS = 6  # between the coefficients of the input and those at which the prover gives up

Packed = tuple[int, int, int]  # the coefficients, the constant, and a bound on the coefficients' sizes


@dataclass(slots=True)
class Problem:
    """Questions under one set of facts. The prover fills in what it finds."""

    definitions: Mapping[Atom, Sum]
    facts: Sequence[Sum]
    budget: int
    lower: dict[Sum, int | None] = field(default_factory=dict)  # for each sum, a constant below it
    residues: dict[tuple[Sum, int], int | None] = field(default_factory=dict)  # by sum and modulus
    contradictory: bool = False


class TooNarrow(Exception):
    """A coefficient needs wider slots."""


class _Full(Exception):
    pass


def congruence(condition: Sum) -> tuple[Sum, int, int] | None:
    """`(x, m, r)`, if the condition is `x % m == r` with literals m and r."""
    atom = condition.atom
    if atom and atom.op is ops.EQ and len(atom.args) == 1 and len(atom.args[0].items) == 1:
        inner = atom.args[0].items[0][0]
        if inner.op is ops.FLOOR_MOD and not inner.args[1].items and inner.args[1].const > 0:
            return inner.args[0], inner.args[1].const, -atom.args[0].const
    return None


def margins(theory: Theory, condition: Sum) -> list[Sum]:
    """Sums that are all non-negative exactly where a condition other than a conjunction holds."""
    atom = condition.atom
    if atom and atom.op is ops.EQ and len(atom.args) == 1:
        return [atom.args[0], theory.store.scale(atom.args[0], -1)]
    return [theory.margin(condition)]


class Encoding:
    def __init__(self, problem: Problem, theory: Theory, prover: Prover, is_widest: bool) -> None:
        self.problem, self._theory, self._prover, self._is_widest = problem, theory, prover, is_widest
        self.rows: list[str] = []
        self.slots = 0
        self._number = self._new_number()
        self._limit = largest_coefficient(prover.width) >> _HEADROOM_BITS
        self._packed: dict[Atom | Sum, Packed] = {}
        self._by_operands: dict[tuple[object, ...], Packed] = {}
        self._defining: set[Atom] = set()
        self._with_lemmas: list[Atom] = []
        self._divisors: set[int] = set()
        # The slots that split a form into cases when their coefficient is positive, and when it is negative.
        self._splits = [0, 0]
        # Likewise, the slots at which the lemmas take a fact apart. These masks use each slot's lowest bit.
        self._unfolds = [0, 0]
        self._lower: list[tuple[int, Sum, int]] = []
        self._residues: list[tuple[int, tuple[Sum, int], int]] = []
        self._encode()

    def read(self, answers: Mapping[int, int]) -> None:
        problem = self.problem
        problem.contradictory = self._number in answers
        for number, value, offset in self._lower:
            if number in answers:
                problem.lower[value] = answers[number] + offset
        for number, key, offset in self._residues:
            if number in answers:
                problem.residues[key] = (answers[number] + offset) % key[1]

    def _encode(self) -> None:
        problem = self.problem
        self._assume(reversed(problem.facts), _SLOTS_FOR_FACTS)
        try:
            for value in problem.lower:
                form, offset, _ = self._sum(value, 0)
                self._lower.append((self._new_number(), value, offset))
                self._row(Row.ASK, self._lower[-1][0], form)
            for value, modulus in problem.residues:
                form, offset, _ = self._sum(value, 0)
                if self._fits(modulus):
                    self._residues.append((self._new_number(), (value, modulus), offset))
                    self._row(Row.ASK_RESIDUE, self._residues[-1][0], form, modulus)
        except _Full:
            pass
        for generation in range(_LEMMA_GENERATIONS):
            atoms, self._with_lemmas = self._with_lemmas, []
            for atom in atoms:
                self._assume(self._theory.conditions(atom), _MOST_SLOTS)
                for fact in problem.facts if generation == 0 else ():
                    if fact.items and fact.items[0][0].op is ops.LE:
                        self._assume(self._theory.conditions(atom, fact.items[0][0].args[0]), _MOST_SLOTS)
        divisors = sorted(self._divisors)[:_MOST_DIVISORS]
        for divisor in {gcd(a, b) for a in divisors for b in divisors} - {1}:
            self._row(Row.DIVISOR, 0, divisor)
        self._row(Row.PROBLEM, problem.budget, *self._splits, *[~mask for mask in self._unfolds])

    def _assume(self, conditions: Iterable[Sum], most_slots: int) -> None:
        try:
            for condition in [part for whole in conditions for part in conjuncts(whole)]:
                if self.slots >= most_slots:
                    return
                for margin in margins(self._theory, condition):
                    form, offset, _ = self._sum(margin, 0)
                    self._row(Row.FACT, 0, form, -offset)
                if found := congruence(condition):
                    self._assume_congruence(*found)
        except _Full:
            pass

    def _assume_congruence(self, value: Sum, modulus: int, residue: int) -> None:
        form, offset, _ = self._sum(value, 0)
        if form and self._fits(modulus):
            shift = form.bit_length() // self._prover.width * self._prover.width
            lead = form + (1 << shift >> 1) >> shift
            self._row(
                Row.CONGRUENCE, shift, lead, form - (lead << shift), modulus, (residue - offset) % modulus
            )

    def _sum(self, value: Sum, depth: int) -> Packed:
        packed = self._packed.get(value)
        if packed is None:
            form, offset, size = 0, value.const, 0
            known = self._packed
            for (
                atom,
                k,
            ) in value.items:  # compound atoms first, so that a lone variable is newer and goes early
                if atom.args and atom not in known:
                    known[atom] = self._atom(atom, depth)
            for atom, k in value.items:
                part = known.get(atom)
                if part is None:
                    part = known[atom] = self._atom(atom, depth)
                form += k * part[0]
                offset += k * part[1]
                size += abs(k) * part[2]
                if k > 1 or k < -1:
                    self._divisors.add(abs(k))
            packed = known[value] = (form, offset, size) if self._fits(size) else self._new_slot()
        return packed

    def _atom(self, atom: Atom, depth: int) -> Packed:
        theory = self._theory
        if depth > _DEEPEST or atom in self._defining:  # definitions may be circular
            return self._new_slot()
        definition = theory.definition(atom) if atom.args else self.problem.definitions.get(atom)
        if definition is not None:
            self._defining.add(atom)
            packed = self._sum(theory.margin(definition) if atom.type is BOOL else definition, depth + 1)
            self._defining.remove(atom)
            return packed
        if not atom.args:
            return self._new_slot()
        operands = [self._sum(operand, depth + 1) for operand in theory.operands(atom)]
        forms = [operand[:2] for operand in operands]
        key = (atom.op, *(sorted(forms) if atom.op.commutes else forms))
        if key not in self._by_operands:
            shift = self.slots * self._prover.width
            self._by_operands[key] = self._new_slot()
            if not self._describe(atom.op, shift, forms):
                self._with_lemmas.append(atom)
        return self._by_operands[key]

    def _describe(self, op: ops.Op, shift: int, operands: list[tuple[int, int]]) -> bool:
        """Adds the atom to the tables that lemmas read. Returns whether there is one for it."""
        described = False
        for code, table in self._prover.tables.get(op, ()):
            columns: list[int] = []
            for (form, offset), is_literal in zip(operands, table.literals, strict=True):
                if is_literal and (form or not self._fits(abs(offset))):
                    break
                if is_literal and offset > 1:
                    self._divisors.add(offset)
                columns += (offset,) if is_literal else (form, offset)
            else:
                self._row(code, shift, *columns)
                described = True
        if described:
            self._note_splits(op, shift, operands[0][0])
        return described

    def _note_splits(self, op: ops.Op, shift: int, first_operand: int) -> None:
        width, splits = self._prover.width, self._splits
        bit = 1 << shift + width - 1
        if op is ops.FLOOR_DIV:  # a division stands for the cases inside it
            signs = ((1 << shift) - 1) // ((1 << width) - 1) << width - 1
            positive, negative = signs & ~(signs - first_operand), signs & ~(signs + first_operand)
            rising = positive & splits[0] or negative & splits[1]
            falling = positive & splits[1] or negative & splits[0]
        else:
            rising, falling = op is not ops.MAX, op is not ops.MIN
        self._unfolds[0] |= (op is ops.MIN or op is ops.FLOOR_DIV) << shift
        self._unfolds[1] |= (op is ops.MAX or op is ops.FLOOR_DIV) << shift
        splits[0] |= bit if rising else 0
        splits[1] |= bit if falling else 0

    def _fits(self, size: int) -> bool:
        if size >= self._limit and not self._is_widest:
            raise TooNarrow
        return size < self._limit

    def _new_slot(self) -> Packed:
        if self.slots == _MOST_SLOTS:
            raise _Full
        self.slots += 1
        return 1 << (self.slots - 1) * self._prover.width, 0, 1

    def _new_number(self) -> int:
        self._prover.next_id += 1
        return self._prover.next_id

    def _row(self, kind: int, number: int, *values: int) -> None:
        columns = "\t".join(map(digits, values)) + "\t0" * (6 - len(values))
        self.rows.append(f"{kind:d}\t{self._number}\t{number}\t{columns}")
