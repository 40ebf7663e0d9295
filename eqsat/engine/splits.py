"""Finds the cases that a stubborn claim may be split into."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from eqsat.engine.monotone import monotone_operands
from eqsat.engine.nodes import Atom, Sum
from eqsat.engine.theory import Theory
from eqsat.terms import ops

_MOST_ATOMS = 64


def case_splits(theory: Theory, margins: Iterable[Sum]) -> Iterator[list[Sum]]:
    """The cases of each atom inside the margins, outermost first, and choices before the rest.

    A min that a margin rises with is left out, as is such a falling max: the prover splits those itself.
    """
    seen: set[tuple[Atom, bool]] = set()
    later: list[Atom] = []
    for margin in margins:
        queue = [(margin, True)]
        for part, rises in queue:
            for atom, k in part.items:
                up = rises == (k > 0)
                if (atom, up) in seen or len(seen) > _MOST_ATOMS:
                    continue
                seen.add((atom, up))
                if operands := monotone_operands(atom):
                    queue += [(operand, up) for operand in operands]
                else:
                    queue += [(arg, way) for arg in atom.args for way in (up, not up)]
                if atom.op.arms or atom.op is (ops.MAX if up else ops.MIN):
                    yield from _cases_of(theory, atom)
                elif atom.args and atom.op not in (ops.MIN, ops.MAX):
                    later.append(atom)
    for atom in later:
        yield from _cases_of(theory, atom)


def _cases_of(theory: Theory, atom: Atom) -> list[list[Sum]]:
    return [
        _alternatives(claim) for guard, claim in theory.conditions(atom)[:1] if guard is theory.store.true
    ]


def _alternatives(disjunction: Sum) -> list[Sum]:
    atom = disjunction.atom
    if atom and atom.op is ops.OR:
        return [case for arg in atom.args for case in _alternatives(arg)]
    return [disjunction]
