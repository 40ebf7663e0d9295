"""What is known at one point of a program, whatever its format."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from eqsat.engine.facts import Facts
from eqsat.terms import ops
from eqsat.terms.term import Term, const, make, var
from eqsat.terms.types import INT, Type

_UNSPELLABLE = re.compile(r"[^A-Za-z0-9_.$]|^(?=[0-9.])")
_KEYWORDS = ("true", "false", "True", "False", "let", "not", "and", "or")


@dataclass(slots=True)
class Variable:
    rank: int  # a variable is defined from those of lower rank only
    bits: int | None  # of the signed type that holds it
    varies: bool  # whether it can take several values in one run of the program
    definition: Term | None = None
    computed: Evaluated | None = None  # the definition, as the input computes it
    low: Term | None = None
    high: Term | None = None


@dataclass
class Names:
    """The variables of one program. Each binding has a spelling of its own, so none is shadowed."""

    variables: dict[Term, Variable] = field(default_factory=dict)
    _repeats: dict[str, int] = field(default_factory=lambda: dict.fromkeys(_KEYWORDS, 1))

    def new(self, spelling: str, type_: Type = INT, bits: int | None = None, varies: bool = False) -> Term:
        unique = stem = _UNSPELLABLE.sub("_", spelling)
        while unique in self._repeats:
            self._repeats[stem] += 1
            unique = f"{stem}${self._repeats[stem]}"
        self._repeats[unique] = 1
        term = var(unique, type_)
        self.variables[term] = Variable(len(self.variables), bits, varies)
        return term


class Condition(NamedTuple):
    term: Term
    chosen: bool  # by a branch; otherwise the program asserts it, or a loop implies it


class Evaluated(NamedTuple):
    """A term that the input has computed by now, so that none of its operations overflows."""

    term: Term
    bits: int


class _Link(NamedTuple):
    item: Condition | Evaluated
    previous: _Link | None


@dataclass(slots=True, eq=False)
class Context:
    """Immutable: each method returns the context that holds after one more construct."""

    names: Names = field(default_factory=Names)
    facts: Facts = field(default_factory=Facts)
    depth: int = 0  # the number of loops around this point
    _conditions: _Link | None = None
    _evaluated: _Link | None = None

    def let(self, variable: Term, value: Term) -> Context:
        self.names.variables[variable].definition = value
        return self._knowing(make(ops.EQ, variable, value))

    def within(self, variable: Term, low: Term | None, high: Term | None) -> Context:
        """Here `variable` lies between the bounds, inclusive."""
        known = self.names.variables[variable]
        known.low, known.high = low, high
        pairs = [(low, variable), (variable, high)]
        return self._knowing(*[make(ops.LE, a, b) for a, b in pairs if a and b])

    def loop(self, counter: Term, low: Term, high: Term, step: Term | None = None) -> Context:
        """The body of a loop from `low` to `high`, inclusive."""
        self.names.variables[counter].varies = True
        inside = self.within(counter, low, high)
        inside.depth += 1
        if step is None or step is const(1):
            return inside
        travelled = counter if low is const(0) else make(ops.SUB, counter, low)
        return inside.assume(make(ops.EQ, make(ops.FLOOR_MOD, travelled, step), const(0)))

    def assume(self, condition: Term, chosen: bool = False) -> Context:
        after = self._knowing(condition)
        after._conditions = _Link(Condition(condition, chosen), self._conditions)
        return after

    def arm(self, condition: Term, taken: bool = True) -> Context:
        """An arm that runs only when `condition` has the value `taken`."""
        return self.assume(condition if taken else make(ops.NOT, condition), chosen=True)

    def evaluating(self, term: Term, bits: int) -> Context:
        evaluated = _Link(Evaluated(term, bits), self._evaluated)
        return Context(self.names, self.facts, self.depth, self._conditions, evaluated)

    def conditions(self) -> Iterator[Condition]:
        """The conditions that hold here, nearest first."""
        return (item for item in _items(self._conditions) if isinstance(item, Condition))

    def evaluated(self) -> Iterator[Evaluated]:
        """The terms computed on the way here, nearest first."""
        return (item for item in _items(self._evaluated) if isinstance(item, Evaluated))

    def _knowing(self, *facts: Term) -> Context:
        return Context(self.names, Facts(facts, self.facts), self.depth, self._conditions, self._evaluated)


def _items(link: _Link | None) -> Iterator[Condition | Evaluated]:
    while link is not None:
        yield link.item
        link = link.previous


def conjuncts(condition: Term, holds: bool = True) -> list[Term]:
    """Conditions that all hold exactly when `condition` has the value `holds`."""
    found, stack = [], [(condition, holds)]
    while stack:
        term, wanted = stack.pop()
        if term.op is ops.NOT:
            stack.append((term.args[0], not wanted))
        elif term.op is (ops.AND if wanted else ops.OR):
            stack += [(arg, wanted) for arg in reversed(term.args)]
        elif wanted:
            found.append(term)
        else:
            found.append(
                make(_OPPOSITES[term.op], *term.args) if term.op in _OPPOSITES else make(ops.NOT, term)
            )
    return found


_OPPOSITES = {ops.LT: ops.GE, ops.LE: ops.GT, ops.GT: ops.LE, ops.GE: ops.LT, ops.EQ: ops.NE, ops.NE: ops.EQ}
