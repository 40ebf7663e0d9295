"""A problem as rows for the prover: one slot an atom, and one big integer a form."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from math import gcd

import numpy as np

from eqsat.engine.nodes import Atom, Sum, TooLarge, conjuncts
from eqsat.engine.problems import Problem, implied_congruence, margins
from eqsat.engine.prover import COLUMNS, Prover, Row, largest_coefficient
from eqsat.engine.samples import how_many
from eqsat.engine.theory import Theory
from eqsat.terms import ops
from eqsat.terms.printer import digits
from eqsat.terms.types import BOOL

_MOST_SLOTS = 192
_SLOTS_FOR_FACTS = 128
_SLOTS_FOR_LEMMAS = 96
_DEEPEST = 40  # below this, an atom is just a name
_MOST_DIVISORS = 8
_LEMMA_GENERATIONS = 6  # lemmas bring in new atoms, which have lemmas of their own
_MOST_NEW_PRODUCTS = 1
_HEADROOM_BITS = 6  # between the coefficients of the input and those at which the prover gives up
_POINTS = 10
_POINT_BITS = 64
_LARGEST_SAMPLE = 1 << 40
_digits = lru_cache(maxsize=1 << 12)(digits)  # operands recur, and decimal text takes quadratic time
_PADDING = ["\t0" * (COLUMNS - used) for used in range(COLUMNS + 1)]

# The coefficients, the constant, the samples less the constant, and a bound on the coefficients' sizes.
Packed = tuple[int, int, int, int]


class TooNarrow(Exception):
    """A coefficient needs wider slots."""


class _Full(Exception):
    pass


class Encoding:
    def __init__(self, problem: Problem, theory: Theory, prover: Prover, is_widest: bool) -> None:
        self.problem, self._theory, self._prover, self._is_widest = problem, theory, prover, is_widest
        self.rows: list[str] = []
        self.slots = 0
        self._number = self._last_question = next(prover.numbers)
        self._limit = largest_coefficient(prover.width) >> _HEADROOM_BITS
        self._packed: dict[Atom | Sum, Packed] = {}
        self._by_operands: dict[tuple[object, ...], Packed] = {}
        self._defining: set[Atom] = set()
        self._with_lemmas: list[Atom] = []
        self._divisors: set[int] = set()
        self._largest_modulus = 1
        self._least = {0: 0}  # the bound that the facts give each packed form
        # The slots that split a form into cases when their coefficient is positive, and when it is negative.
        self._splits = [0, 0]
        # Likewise, the slots at which the lemmas take a fact apart. These masks use each slot's lowest bit.
        self._unfolds = [0, 0]
        self._columns = problem.points[1].nonzero()[0][:_POINTS] if problem.points else np.empty(0)
        self._ones = ((1 << _POINT_BITS * len(self._columns)) - 1) // ((1 << _POINT_BITS) - 1)
        self._is_steered = True  # false if a value is too large for its place among the samples
        self._lower: list[tuple[int, Sum, int]] = []
        self._residues: list[tuple[int, tuple[Sum, int], int]] = []
        self._encode()

    def read(self, answers: Mapping[int, int]) -> None:
        problem = self.problem
        problem.contradictory, problem.is_solved = self._number in answers, True
        for number, value, offset in self._lower:
            if number in answers:
                problem.lower[value] = answers[number] + offset
        for number, key, offset in self._residues:
            if number in answers:
                problem.residues[key] = (answers[number] + offset) % key[1]

    def _encode(self) -> None:
        problem = self.problem
        self._assume(reversed(problem.facts), _SLOTS_FOR_FACTS)
        with suppress(_Full, TooLarge):
            self._ask()
            if self._with_lemmas:
                orders = [fact.atom for fact in problem.facts if fact.atom and fact.atom.op is ops.LE]
                self._state_lemmas([order.args[0] for order in orders if order], _LEMMA_GENERATIONS)
        divisors = sorted(self._divisors)[:_MOST_DIVISORS]
        for divisor in {gcd(a, b) for a in divisors for b in divisors} - {1}:
            self._row(Row.DIVISOR, 0, divisor)
        # Without points every bound is wanted, however low, so one question always stays open.
        self._row(Row.QUESTIONS, len(self._lower) + len(self._residues) + (not problem.points), 0)
        tops = self._ones << _POINT_BITS - 1 if self._is_steered else 0
        links = [~mask for mask in self._unfolds]
        self._row(Row.PROBLEM, problem.budget, *links, self._ones, tops)
        self._row(Row.SIZE, self.slots * self._prover.width, *self._splits)

    def _state_lemmas(self, facts: list[Sum], generations: int) -> None:
        """Adds what the lemmas say of each new atom, where the samples let their guards hold."""
        points, theory, store = self.problem.points, self._theory, self._theory.store
        atoms, self._with_lemmas = self._with_lemmas, []
        for atom in atoms if generations else ():
            for fact in (None, *facts):
                for guard, claim in theory.conditions(atom, fact):
                    if self.slots >= _SLOTS_FOR_LEMMAS:
                        return
                    if points and how_many(points[0].truth(guard) < points[1]):
                        continue
                    if fact is None or self._new_products(claim) <= _MOST_NEW_PRODUCTS:
                        for part in conjuncts(guard):
                            if not self._is_given(part, generations):
                                claim = store.apply(ops.OR, (store.negation(part), claim), BOOL)
                        self._assume([claim], _MOST_SLOTS)
                        self._state_lemmas([], min(generations - 1, 1))

    def _is_given(self, condition: Sum, generations: int) -> bool:
        """Whether one fact already says as much, which spares the prover a disjunction."""
        atom, scale = condition.atom, self._theory.store.scale
        if atom is None or atom.op not in (ops.LE, ops.NE) or len(atom.args) > 1:
            return False
        form = atom.args[0]
        for margin in [form] if atom.op is ops.LE else [scale(form, 1, -1), scale(form, -1, -1)]:
            packed, offset, *_ = self._sum(margin, 0)
            self._state_lemmas([], generations - 1)
            if self._least.get(packed, -offset - 1) + offset >= 0:
                return True
        return condition in self.problem.facts

    def _new_products(self, claim: Sum) -> int:
        """A fact times a factor is of use only if it speaks of products that are there already."""
        atom = claim.atom
        form = self._theory.polynomials.expand(atom.args[0]) if atom and atom.args else claim
        return sum([inner.op is ops.MUL and inner not in self._packed for inner, _ in form.items])

    def _ask(self) -> None:
        for value in self.problem.lower:
            form, offset, samples, _ = self._sum(value, 0)
            self._lower.append((self._new_number(), value, offset))
            allowance = self._largest_modulus - 1  # a bound may still move up to a residue
            self._row(Row.ASK, self._lower[-1][0], form, samples + (offset + allowance) * self._ones, -offset)
        for value, modulus in self.problem.residues:
            form, offset, *_ = self._sum(value, 0)
            if self._fits(modulus):
                self._residues.append((self._new_number(), (value, modulus), offset))
                self._row(Row.ASK_RESIDUE, self._residues[-1][0], form, modulus)

    def _assume(self, conditions: Iterable[Sum], most_slots: int) -> None:
        try:
            for condition in [part for whole in conditions for part in conjuncts(whole)]:
                if self.slots >= most_slots:
                    return
                for margin in margins(self._theory, condition):
                    form, offset, samples, _ = self._sum(margin, 0)
                    if self._least.get(form, -offset - 1) < -offset:
                        self._least[form] = -offset
                        self._row(Row.FACT, 0, form, -offset, samples)
                if found := implied_congruence(self._theory.store, condition):
                    self._assume_congruence(*found)
        except (_Full, TooLarge):
            pass

    def _assume_congruence(self, value: Sum, modulus: int, residue: int) -> None:
        form, offset, *_ = self._sum(value, 0)
        if form and self._fits(modulus):
            shift = form.bit_length() // self._prover.width * self._prover.width
            lead = form + (1 << shift >> 1) >> shift
            self._row(
                Row.CONGRUENCE, shift, lead, form - (lead << shift), modulus, (residue - offset) % modulus
            )
            self._largest_modulus = max(self._largest_modulus, modulus)

    def _sum(self, value: Sum, depth: int) -> Packed:
        known = self._packed
        packed = known.get(value)
        if packed is None:
            form, offset, samples, size = 0, value.const, 0, 0
            # The newest atom goes first: a variable, then a choice, whose cases each round a quotient.
            if compound := [atom for atom, _ in value.items if atom.args and atom not in known]:
                for atom in sorted(compound, key=lambda atom: atom.op is not ops.FLOOR_DIV):
                    if atom not in known:
                        known[atom] = self._atom(atom, depth)
            for atom, k in value.items:
                part = known.get(atom)
                if part is None:
                    part = known[atom] = self._atom(atom, depth)
                form += k * part[0]
                offset += k * part[1]
                samples += k * part[2]
                size += abs(k) * part[3]
                if k > 1 or k < -1:
                    self._divisors.add(abs(k))
            if abs(offset) > _LARGEST_SAMPLE or size > _LARGEST_SAMPLE >> 20:
                self._is_steered = False
            packed = known[value] = (
                (form, offset, samples, size) if self._fits(size) else self._new_slot(value)
            )
        return packed

    def _atom(self, atom: Atom, depth: int) -> Packed:
        theory = self._theory
        if depth > _DEEPEST or atom in self._defining:  # definitions may be circular
            return self._new_slot(atom.alone)
        definition = theory.definition(atom) if atom.args else None
        if definition is not None:
            self._defining.add(atom)
            packed = self._sum(definition, depth + 1)
            self._defining.remove(atom)
            return packed
        if not atom.args or atom in self.problem.closed:
            return self._new_slot(atom.alone)
        operands = [self._sum(operand, depth + 1) for operand in theory.operands(atom)]
        forms = [operand[:2] for operand in operands]
        key = (atom.op, *(sorted(forms) if atom.op.commutes else forms))
        if key not in self._by_operands:
            shift = self.slots * self._prover.width
            self._by_operands[key] = packed = self._new_slot(atom.alone)
            if not self._describe(atom.op, shift, packed[2], operands):
                self._with_lemmas.append(atom)
        return self._by_operands[key]

    def _describe(self, op: ops.Op, shift: int, samples: int, operands: list[Packed]) -> bool:
        """Adds the atom to the tables that lemmas read. Returns whether there is one for it."""
        described = False
        for code, literals in self._prover.shapes.get(op, ()):
            columns = [samples]
            for operand, is_literal in zip(operands, literals, strict=True):
                if is_literal and (operand[0] or not self._fits(abs(operand[1]))):
                    break
                if is_literal and operand[1] > 1:
                    self._divisors.add(operand[1])
                columns += operand[1:2] if is_literal else operand[:3]
            else:
                self._row(code, shift, *columns)
                described = True
        if described:
            self._note_splits(op, shift, operands[0][0])
        return described

    def _note_splits(self, op: ops.Op, shift: int, first_operand: int) -> None:
        width, splits = self._prover.width, self._splits
        if op is ops.FLOOR_DIV:  # a division stands for the cases inside it
            signs = ((1 << shift) - 1) // ((1 << width) - 1) << width - 1
            positive, negative = signs & ~(signs - first_operand), signs & ~(signs + first_operand)
            rising = bool(positive & splits[0] or negative & splits[1])
            falling = bool(positive & splits[1] or negative & splits[0])
        else:
            rising, falling = op is not ops.MAX, op is not ops.MIN
        splits[0] |= rising << shift + width - 1
        splits[1] |= falling << shift + width - 1
        self._unfolds[0] |= (op is ops.MIN or op is ops.FLOOR_DIV) << shift
        self._unfolds[1] |= (op is ops.MAX or op is ops.FLOOR_DIV) << shift

    def _fits(self, size: int) -> bool:
        if size >= self._limit and not self._is_widest:
            raise TooNarrow
        return size < self._limit

    def _new_slot(self, value: Sum) -> Packed:
        if self.slots == _MOST_SLOTS:
            raise _Full
        self.slots += 1
        samples = 0
        if self._ones and self.problem.points:
            values = self.problem.points[0].of(value)[self._columns]
            if values.dtype == np.int64 or abs(values).max() < _LARGEST_SAMPLE:
                unsigned = int.from_bytes(values.astype(np.int64, copy=False).tobytes(), sys.byteorder)
                samples = unsigned - ((unsigned >> _POINT_BITS - 1 & self._ones) << _POINT_BITS)
            else:
                self._is_steered = False
        return 1 << (self.slots - 1) * self._prover.width, 0, samples, 1

    def _new_number(self) -> int:
        self._last_question += 1
        return self._last_question

    def _row(self, kind: int, number: int, *values: int) -> None:
        columns = "\t".join(map(_digits, values))
        self.rows.append(f"{kind:d}\t{self._number}\t{number}\t{columns}{_PADDING[len(values)]}")
