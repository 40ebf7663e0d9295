"""Names the repeated sub-terms of a term with lets, in time linear in its DAG.

A let stands as far out as it safely can. It stays inside an arm of `branch` always, and inside an arm of
`select`, `&&` or `||` if its value can be undefined.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import count

from eqsat.limits import MAX_PRINTED_OPERATORS, MAX_TOKENS, deep_recursion
from eqsat.terms import ops
from eqsat.terms.evaluate import INTEGERS
from eqsat.terms.printer import show
from eqsat.terms.term import Term, make, var, walk

_MOST_COPIES = MAX_TOKENS // 4  # a text with more operators than this would not read back


def can_be_undefined(order: list[Term]) -> set[Term]:
    """Those of `order`, a result of `walk`, that have an operator inside which `may_trap`."""
    found: set[Term] = set()
    for term in order:
        if not found.isdisjoint(term.args) or may_trap(term):
            found.add(term)
    return found


def may_trap(term: Term) -> bool:
    """Whether the top operator can be undefined on operands that are defined."""
    if term.op.defined is None:
        return False
    last = term.args[-1]
    if term.op.plain in ops.DIVISIONS:
        return not (last.op is ops.CONST and last.value)
    is_shift = last.op is ops.CONST and term.op.name != "sorted_avg"  # only the amount matters then
    return not (is_shift and term.op.defined(INTEGERS, *[last.value] * len(term.args)))


def sure_divisors(*roots: Term) -> list[Term]:
    """The divisors that cannot be zero where the roots are defined, because they stand in no arm."""
    reached, found = set(roots), {}
    for term in reversed(walk(*roots)):
        if term in reached:
            reached.update(arg for position, arg in enumerate(term.args) if position not in term.op.arms)
            if term.op in ops.DIVISIONS and may_trap(term):
                found[term.args[-1]] = True
    return list(found)


def is_too_long(root: Term) -> bool:
    """Whether the tree has more operators than are ever printed."""
    level, total = [root], 0
    while level and total <= MAX_PRINTED_OPERATORS:
        level = [arg for term in level for arg in term.args if arg.args]
        total += len(level)
    return total >= MAX_PRINTED_OPERATORS


def show_shared(
    root: Term, dialect: str = ops.DEFAULT_DIALECT, is_taken: Callable[[str], bool] = lambda name: False
) -> str:
    """The text of `root` with lets, which reads back as `root`."""
    return show(with_lets(root, is_taken), dialect)


@deep_recursion
def with_lets(root: Term, is_taken: Callable[[str], bool] = lambda name: False) -> Term:
    """`root` with `ops.LET` nodes, for printing. No name is one of its variables, or `is_taken`."""
    order = walk(root)
    try:
        top = _Placement(order, keeps_arms=True).region(root, None)
    except _TooManyCopies:  # each arm needs its own copy of the arms inside it, which can be exponential
        top = _Placement(order, keeps_arms=False).region(root, None)
    used = {term.value for term in order if term.op is ops.VAR}
    names = (name for name in map("t{}".format, count(1)) if name not in used and not is_taken(name))
    return _Writer({term: position for position, term in enumerate(order)}, names).region(top)


class _TooManyCopies(Exception):
    pass


@dataclass(eq=False, slots=True)
class _Copy:
    """One place where a sub-term is computed."""

    term: Term
    operands: list[_Copy | _Region]
    uses: int = 1
    name: Term | None = None


@dataclass(eq=False, slots=True)
class _Region:
    """The whole term, or an arm that can have lets of its own."""

    body: _Copy = field(init=False)
    copies: list[_Copy] = field(default_factory=list)
    arms: list[tuple[_Copy, int]] = field(default_factory=list)


class _Placement:
    def __init__(self, order: list[Term], keeps_arms: bool) -> None:
        self._keeps_arms = keeps_arms
        self._partial = can_be_undefined(order)
        self._available: dict[Term, _Copy] = {}
        self._copies_left = len(order) + _MOST_COPIES

    def region(self, root: Term, outlet: _Region | None) -> _Region:
        """`outlet` is the enclosing region that takes the always defined terms, if they may leave."""
        region = _Region()
        outlet = outlet or region
        region.body = self._copy(root, region, outlet)
        # Arms come last, so that they find all that is computed anyway.
        for owner, position in region.arms:
            arm = owner.term.args[position]
            owner.operands[position] = self.region(arm, None if owner.term.op is ops.BRANCH else outlet)
        for copy in region.copies:
            del self._available[copy.term]
        return region

    def _copy(self, term: Term, region: _Region, outlet: _Region) -> _Copy:
        if term in self._available:
            self._available[term].uses += 1
            return self._available[term]
        copy = _Copy(term, [])
        if not term.args:
            return copy
        self._copies_left -= 1
        if self._copies_left < 0:
            raise _TooManyCopies
        home = region if term in self._partial else outlet
        for position, arg in enumerate(term.args):
            if (
                self._keeps_arms
                and position in term.op.arms
                and (term.op is ops.BRANCH or arg in self._partial)
            ):
                home.arms.append((copy, position))
                copy.operands.append(copy)  # until the arm is placed
            else:
                copy.operands.append(self._copy(arg, region, outlet))
        home.copies.append(copy)
        self._available[term] = copy
        return copy


class _Writer:
    def __init__(self, positions: dict[Term, int], names: Iterator[str]) -> None:
        self._positions = positions
        self._names = names

    def region(self, region: _Region) -> Term:
        bindings = []
        for copy in sorted(region.copies, key=lambda copy: self._positions[copy.term]):
            if copy.uses > 1:
                value = self._term(copy)
                copy.name = var(next(self._names), value.type)
                bindings.append(make(ops.EQ, copy.name, value))
        body = self._term(region.body)
        for binding in reversed(bindings):
            body = make(ops.LET, binding, body)
        return body

    def _term(self, part: _Copy | _Region) -> Term:
        if isinstance(part, _Region):
            return self.region(part)
        if part.name or not part.operands:
            return part.name or part.term
        return make(part.term.op, *[self._term(operand) for operand in part.operands])
