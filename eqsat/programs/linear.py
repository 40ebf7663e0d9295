"""Terms as sums of atoms, seen through their lets: how overflow checks and regions compare them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial, reduce
from typing import NamedTuple

from eqsat.programs.context import Names
from eqsat.terms import ops
from eqsat.terms.term import Term, const, make
from eqsat.terms.types import INT

_MOST_ATOMS = 24  # a let with more stays a name, or a chain of lets would take quadratic time
# For `a OP b`: the sign of `a - b`, and the constant, in each sum that is then at most zero.
_AT_MOST_ZERO = {
    ops.LE: [(1, 0)],
    ops.LT: [(1, 1)],
    ops.GE: [(-1, 0)],
    ops.GT: [(-1, 1)],
    ops.EQ: [(1, 0), (-1, 0)],
}


class Linear(NamedTuple):
    atoms: dict[Term, int]  # with their coefficients, none of them zero
    offset: int = 0

    def plus(self, other: Linear, times: int = 1) -> Linear:
        atoms = dict(self.atoms)
        for atom, coefficient in other.atoms.items():
            if total := atoms.get(atom, 0) + times * coefficient:
                atoms[atom] = total
            else:
                atoms.pop(atom, None)
        return Linear(atoms, self.offset + times * other.offset)

    def times(self, factor: int) -> Linear:
        return Linear({}).plus(self, factor)

    def shifted(self, by: int) -> Linear:
        return Linear(self.atoms, self.offset + by)

    def without(self, atom: Term) -> Linear:
        return Linear({other: k for other, k in self.atoms.items() if other is not atom}, self.offset)

    def term(self) -> Term:
        """The sum written out, with what is added before what is subtracted."""
        result, offset = None, self.offset
        for atom, k in sorted(self.atoms.items(), key=lambda item: item[1] < 0):
            part = atom if abs(k) == 1 else make(ops.MUL, atom, const(abs(k)))
            if result is None and k < 0:
                result, offset = const(offset), 0
            result = part if result is None else make(ops.ADD if k > 0 else ops.SUB, result, part)
        if result is None:
            return const(offset)
        return make(ops.ADD if offset > 0 else ops.SUB, result, const(abs(offset))) if offset else result


class Linearizer:
    """Puts the operands of an atom in one order too, so that equal atoms are the same term.

    Call it under `deep_recursion`.
    """

    def __init__(self, names: Names, opens: Callable[[Term], bool] = lambda _: True) -> None:
        self.variables = names.variables
        self.opens = opens  # whether to see through a let
        self._forms: dict[Term, Linear] = {}
        self._order: dict[Term, int] = {}

    def form(self, term: Term) -> Linear:
        found = self._forms.get(term)
        if found is None:
            found = self._forms[term] = self._form(term)
        return found

    def canonical(self, term: Term) -> Term:
        if term.type is not INT:
            if term.op is ops.VAR and (definition := self._definition(term)):
                return self.form(definition).term()
            return self.form(term).term() if term.args else term
        form = self.form(term)
        atoms = sorted(form.atoms.items(), key=lambda item: self._position(item[0]))
        return Linear(dict(atoms), form.offset).term()

    def at_most_zero(self, comparison: Term) -> list[Linear]:
        """Sums that are all at most zero exactly when `comparison` holds; none if it is of another kind."""
        if comparison.op not in _AT_MOST_ZERO or comparison.args[0].type is not INT:
            return []
        difference = self.form(comparison.args[0]).plus(self.form(comparison.args[1]), -1)
        return [difference.times(sign).shifted(offset) for sign, offset in _AT_MOST_ZERO[comparison.op]]

    def _position(self, term: Term) -> int:
        return self._order.setdefault(term, len(self._order))

    def _definition(self, variable: Term) -> Term | None:
        known = self.variables.get(variable)
        return known.definition if known and known.definition and self.opens(variable) else None

    def _form(self, term: Term) -> Linear:
        op, args = term.op, term.args
        if op is ops.CONST and term.type is INT:
            return Linear({}, term.value)
        if not args:
            definition = self._definition(term)
            if definition and len((form := self.form(definition)).atoms) <= _MOST_ATOMS:
                return form
            return Linear({term: 1})
        if op is ops.ADD or op is ops.SUB:
            return self._sum(term)
        if op is ops.NEG:
            return self.form(args[0]).times(-1)
        if op is ops.MUL:
            a, b = self.form(args[0]), self.form(args[1])
            if not a.atoms or not b.atoms:
                return a.times(b.offset) if a.atoms else b.times(a.offset)
        operands = [self.canonical(arg) for arg in args]
        if op.commutes:
            operands.sort(key=self._position)
        return Linear({make(op, *operands): 1})

    def _sum(self, term: Term) -> Linear:
        """Adds a whole chain of `+` and `-` at once, which keeps a long one linear."""
        parts: list[tuple[Linear, int]] = []
        while term.op in (ops.ADD, ops.SUB) and (not parts or term not in self._forms):
            parts.append((self.form(term.args[1]), 1 if term.op is ops.ADD else -1))
            term = term.args[0]
        atoms, offset = dict(self.form(term).atoms), self.form(term).offset
        for form, sign in reversed(parts):
            offset += sign * form.offset
            for atom, k in form.atoms.items():
                atoms[atom] = atoms.get(atom, 0) + sign * k
        return Linear({atom: k for atom, k in atoms.items() if k}, offset)


def fold(op: ops.Op, terms: Iterable[Term]) -> Term:
    return reduce(partial(make, op), terms)
