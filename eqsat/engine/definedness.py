"""Whether a part of a match is sure to be defined.

A proof takes a rule's left side to be defined, and a match shows only that its normal form is. The two differ
where a part cancels: `select(p, x * s, y * s)` matches `select(p, a / b * c, 0)`, which does not divide
unless p holds.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable

from eqsat.engine.constants import is_constant
from eqsat.engine.nodes import Atom, Store, Sum, atoms_within
from eqsat.engine.normal import Normaliser
from eqsat.language.rule import is_literal_name
from eqsat.terms import ops
from eqsat.terms.sharing import may_trap
from eqsat.terms.term import Term, walk


def is_defined(value: Sum, given: Sum | None = None) -> bool:
    """Whether `value` is defined everywhere, or else wherever `given` is."""
    evaluated = _reached(given, _strict_operands) if given else set()
    inside = _reached(value, lambda atom: () if atom in evaluated else atom.args)
    return not any(atom.args and _may_fail(atom) for atom in inside - evaluated)


def fragile_parts(lhs: Term) -> list[Term]:
    """The variables and divisions that a match may lack at a place where the left side evaluates them."""
    form, order = Normaliser(Store(), {}, {}).form, walk(lhs)
    has_arms = any(term.op.arms for term in order)
    uses, may_cancel = Counter([lhs]), set()
    for term in reversed(order) if has_arms else ():
        atom = form(term).atom
        is_alone = bool(form(term).items) and sum(not is_constant(arg) for arg in term.args) == 1
        for arg in term.args:
            uses[arg] += uses[term]
            is_operand = atom is not None and atom.op is term.op and form(arg) in atom.args
            if term in may_cancel or term.op is ops.MUL or not (is_operand or is_alone):
                may_cancel.add(arg)
    divisions = [term for term in order if term.args and may_trap(term)]
    names = [term for term in order if term.op is ops.VAR and not is_literal_name(term)]
    kept = atoms_within(form(lhs)) if divisions else []
    repeated = [term for term in names + divisions if uses[term] > 1 and term in may_cancel]
    return repeated + [term for term in divisions if is_constant(term) or form(term).atom not in kept]


def _may_fail(atom: Atom) -> bool:
    if atom.op in ops.DIVISIONS and not atom.args[1].items and atom.args[1].const:
        return False
    return bool(atom.op.defined or not atom.op.meaning)


def _strict_operands(atom: Atom) -> list[Sum]:
    return [arg for position, arg in enumerate(atom.args) if position not in atom.op.arms]


def _reached(value: Sum, operands: Callable[[Atom], Iterable[Sum]]) -> set[Atom]:
    """`atoms_within`, through these operands only."""
    queue = [atom for atom, _ in value.items]
    found = set(queue)
    for atom in queue:  # grows as it goes
        fresh = {inner for arg in operands(atom) for inner, _ in arg.items} - found
        found |= fresh
        queue += fresh
    return found
