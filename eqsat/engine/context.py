"""A place in a query: the facts that hold there, and the equalities that have been found under them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import NamedTuple

from eqsat.engine.clouds import Clouds
from eqsat.engine.lets import Lets
from eqsat.engine.nodes import TALLEST, Atom, Sum, conjuncts
from eqsat.engine.points import Points
from eqsat.terms import ops
from eqsat.terms.types import BOOL

_REMAINDERS = {dialect.mod for dialect in ops.DIALECTS.values()}
_DEEPEST_ARM = 64
_MOST_ARM_FACTS = 24  # the innermost ones


class Equality(NamedTuple):
    left: Sum
    right: Sum
    stage: str  # of the rule that gave it


class Context:
    """The whole query, or an arm in it. An arm sees its parent's facts and equalities, not the reverse."""

    def __init__(self, clouds: Clouds, lets: Lets, parent: Context | None = None) -> None:
        self.store = clouds.store
        self._clouds = clouds
        self.parent = parent
        self.root: Context = parent.root if parent else self
        self.chain: tuple[Context, ...] = (self, *parent.chain) if parent else (self,)
        self.conditions: tuple[Sum, ...] = ()  # of the enclosing arms
        self.own_facts: list[Sum] = []
        self.lets = lets
        self.congruences: list[tuple[Sum, ...]] = []  # y, t and c, for each own fact `y % t == c`
        self.arms: dict[Sum, Context] = {}
        self.arms_left = 0  # only the root's counts
        self.replacements: dict[Atom, Sum] = {}
        self.alternatives: dict[Atom, list[Sum]] = {}  # sums that are zero, under the atoms they can remove
        self.unfoldings: dict[Atom, Sum] = {}
        # The alternatives whose atoms rules should see too, and whether only the polishing rules should.
        self.explored: dict[Sum, bool] = {}
        self._given: list[Sum] = []
        self.narrow: Callable[[list[Sum]], list[Sum]] = list  # drops facts that cannot matter to the query

    @cached_property
    def _opened_facts(self) -> list[Sum]:
        """This context's own facts, with lets replaced by their values."""
        lets, store = self.lets, self.store
        if self.parent:
            return [part for fact in self.own_facts for part in conjuncts(lets.opened(fact))]
        facts = [lets.opened_fact(fact) for fact in self.own_facts]
        for value in list(lets.definitions.values()):  # finds every circular definition
            lets.opened_fact(value)
        for name, value in lets.circular:
            sides = name.alone, lets.opened_fact(value)
            is_boolean = name.type is BOOL
            facts.append(store.apply(ops.EQ, sides if is_boolean else [store.add(*sides, -1)], BOOL))
        return self.narrow([part for fact in facts for part in conjuncts(fact)])

    @cached_property
    def facts(self) -> list[Sum]:
        """Innermost first, with lets replaced by their values."""
        arms = [fact for arm in self.chain[:-1] for fact in arm._opened_facts]
        return arms[:_MOST_ARM_FACTS] + self.root._opened_facts

    @cached_property
    def points(self) -> Points:
        if self.parent:
            return self.parent.points.narrowed(self._opened_facts)
        return Points(self._clouds, self._opened_facts, self._clouds.first(self._opened_facts))

    def allows(self, claim: Sum) -> bool:
        """Whether the claim holds at every sample point that meets the facts."""
        return self.points.allow(self.lets.opened(claim))

    def only_value(self, value: Sum) -> int | None:
        points, opened = self.points, self.lets.opened(value)
        return points.only_value(opened) if opened.items else opened.const

    def arm(self, atom: Atom, position: int) -> Context | None:
        """Where an operand of `atom` is evaluated. None if the query has no contexts left to spend."""
        taken_when = atom.op.arms.get(position)
        if taken_when is None:
            return self
        return self.assuming(atom.args[0] if taken_when else self.store.negation(atom.args[0]))

    def assuming(self, condition: Sum) -> Context | None:
        found = self.arms.get(condition)
        if found is None and self.root.arms_left and len(self.chain) <= _DEEPEST_ARM:
            self.root.arms_left -= 1
            found = self.arms[condition] = Context(self._clouds, self.lets, self)
            found.conditions = (*self.conditions, condition)
            found.assume(_last_conjuncts(condition))
        return found

    def assume(self, conditions: Iterable[Sum]) -> None:
        for condition in conditions:
            self.own_facts.append(condition)
            atom = condition.atom
            if atom and atom.op is ops.EQ and len(atom.args) == 1:
                self.give_equality(zero := atom.args[0])
                inner = zero.items[0][0]
                if len(zero.items) == 1 and inner.op in _REMAINDERS:
                    self.congruences.append((*inner.args, self.store.constant(-zero.const)))

    def give_equality(self, zero: Sum) -> None:
        """Lets extraction use a fact. Trading a variable for a compound atom hardly ever pays."""
        self._given.append(zero)
        compound = [atom for atom, _ in zero.items if atom.args]
        for atom in compound or [atom for atom, _ in zero.items]:
            self.alternatives.setdefault(atom, []).append(zero)

    def add(self, equality: Equality) -> None:
        left, right, stage = equality
        atom = left.atom
        if atom and stage in ("reduce", "prune"):
            self.replacements.setdefault(atom, right)
            return
        zero = self.store.add(left, right, -1)
        if stage in ("unfold", "explore", "regroup"):
            self.explored.setdefault(zero, stage == "regroup")
        removable = {atom for atom, _ in left.items}
        if atom and stage == "unfold":
            self.unfoldings.setdefault(atom, right)
            removable.update([atom for atom, _ in right.items if atom.args])  # so that it can fold again
        for atom, _ in zero.items:
            if atom in removable:
                self.alternatives.setdefault(atom, []).append(zero)

    def forget(self) -> None:
        """Drops what rules have found, here and in every arm."""
        given, self._given = self._given, []
        self.replacements, self.alternatives, self.unfoldings, self.explored = {}, {}, {}, {}
        for zero in given:
            self.give_equality(zero)
        for arm in self.arms.values():
            arm.forget()

    def replacement(self, atom: Atom) -> Sum | None:
        for context in self.chain:
            if atom in context.replacements:
                return context.replacements[atom]
        return None


def _last_conjuncts(condition: Sum) -> list[Sum]:
    """What an arm is told of its condition. Of a long chain of `&&`, that is the nearest links."""
    found: list[Sum] = []
    stack = [condition]
    for _ in range(2 * _MOST_ARM_FACTS):
        if not stack:
            break
        part = stack.pop()
        if (atom := part.atom) and atom.op is ops.AND:
            stack += atom.args
        elif part.height <= TALLEST:
            found.append(part)
    return found
