"""One expression of a program, with what is known where it stands."""

from __future__ import annotations

from dataclasses import dataclass

from eqsat.programs.context import Context
from eqsat.terms import ops
from eqsat.terms.term import Term

_RING = (ops.ADD, ops.SUB, ops.MUL)


@dataclass(eq=False)
class Site:
    term: Term
    context: Context
    line: int
    bits: int | None = None  # the width of its arithmetic, where overflow has to be ruled out
    decides: bool = False  # whether control flow rests on it, so that even a bare name is worth a query
    # If the input does not compute the term: the values, its own among them, that must be shown to fit.
    invented: tuple[Term, ...] = ()
    result: Term | None = None  # a cheaper term that can stand in its place

    @property
    def best(self) -> Term:
        return self.result or self.term

    @property
    def is_trivial(self) -> bool:
        term = self.term
        if not term.args:
            return term.op is ops.CONST or not self.decides
        if term.op not in _RING or self.decides or term.args[0].args or term.args[1].args:
            return False
        a, b = term.args
        return a is not b and not any(arg.op is ops.CONST and _folds(term, arg) for arg in (a, b))

    def accepts(self, term: Term) -> bool:
        """Whether the format can hold `term` here."""
        return True


def _folds(term: Term, literal: Term) -> bool:
    both = term.args[0].op is term.args[1].op
    return both or literal.value == 0 or (literal.value == 1 and term.op is ops.MUL)


@dataclass(eq=False)
class Goal:
    """A condition that would let a statement go."""

    term: Term
    context: Context
    line: int
    proved: bool = False
