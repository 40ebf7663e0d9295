"""Questions for the prover."""

from __future__ import annotations

from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from eqsat.engine.nodes import Atom, Store, Sum
from eqsat.engine.theory import Theory
from eqsat.terms import ops

if TYPE_CHECKING:
    from eqsat.engine.samples import Samples, Values


@dataclass(slots=True, eq=False)
class Problem:
    """Questions under one set of facts. The prover fills in what it finds."""

    facts: Sequence[Sum]
    budget: int
    lower: dict[Sum, int | None]  # for each sum, a constant below it
    residues: dict[tuple[Sum, int], int | None] = field(default_factory=dict)  # by sum and modulus
    # Samples, and where they meet the facts. With these, the prover looks for no bound below zero.
    points: tuple[Samples, Values] | None = None
    closed: Container[Atom] = ()  # the atoms to take for names
    contradictory: bool = False
    is_solved: bool = False


def congruence(condition: Sum) -> tuple[Sum, int, int] | None:
    """`(x, m, r)`, if the condition is `x % m == r` with literals m and r."""
    atom = condition.atom
    if atom and atom.op is ops.EQ and len(atom.args) == 1 and len(atom.args[0].items) == 1:
        inner = atom.args[0].items[0][0]
        # Every kind of remainder is zero for the same numbers.
        is_remainder = inner.op is ops.FLOOR_MOD or (inner.op is ops.TRUNC_MOD and not atom.args[0].const)
        if is_remainder and not inner.args[1].items and inner.args[1].const > 0:
            return inner.args[0], inner.args[1].const, -atom.args[0].const
    return None


def implied_congruence(store: Store, fact: Sum) -> tuple[Sum, int, int] | None:
    """`congruence`, or what an equation between remainders by one literal says of their dividends."""
    atom = fact.atom
    if atom and atom.op is ops.EQ and len(atom.args) == 1 and len(terms := atom.args[0].items) > 1:
        moduli = {term.args[1] if term.op is ops.FLOOR_MOD else store.zero for term, _ in terms}
        modulus = moduli.pop()
        if not moduli and not modulus.items and modulus.const > 0:
            dividends = store.combine([(term.args[0], k) for term, k in terms])
            return dividends, modulus.const, -atom.args[0].const
    return congruence(fact)


def margins(theory: Theory, condition: Sum) -> list[Sum]:
    """Sums that are all non-negative exactly where a condition other than a conjunction holds."""
    atom = condition.atom
    if atom and atom.op is ops.EQ and len(atom.args) == 1:
        return [atom.args[0], theory.store.scale(atom.args[0], -1)]
    return [theory.margin(condition)]
