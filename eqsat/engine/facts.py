"""The facts in scope, indexed by variable so that a query reads only those that bear on it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from eqsat.language.rule import conjuncts
from eqsat.terms import ops
from eqsat.terms.term import Term, walk

_MOST_VISITS_PER_FACT = 8  # bounds the search when a variable is in thousands of facts
_DEEPEST_LET = 64


class Fact(NamedTuple):
    condition: Term
    variables: tuple[Term, ...]
    defines: Term | None  # the name in `name == value`
    is_plain: bool  # has no min, max, select or division


@lru_cache(maxsize=1 << 15)
def _facts_in(condition: Term) -> list[Fact]:
    found = []
    for part in conjuncts(condition):
        inside = walk(part)
        names = [side for side in part.args if side.op is ops.VAR] if part.op is ops.EQ else []
        variables = tuple(term for term in inside if term.op is ops.VAR)
        is_plain = not any(term.op.costly for term in inside)
        found.append(Fact(part, variables, names[0] if names else None, is_plain))
    return found


Index = dict[Term | None, list[Fact]]  # facts with no variable are under None


class Facts:
    """Immutable. A child shares its parent's facts and index."""

    def __init__(self, conditions: Iterable[Term] = (), parent: Facts | None = None) -> None:
        self.conditions = tuple(conditions)
        self.parent = parent
        self.depth: int = parent.depth + 1 if parent else 1
        self.count: int = len(self.conditions) + (parent.count if parent else 0)
        self._blocks: dict[int, tuple[Index, Facts | None]] = {}

    def __iter__(self) -> Iterator[Term]:
        """Every condition, outermost first."""
        scopes: list[Facts] = []
        scope: Facts | None = self
        while scope is not None:
            scopes.append(scope)
            scope = scope.parent
        return (condition for scope in reversed(scopes) for condition in scope.conditions)

    def __reduce__(self) -> tuple[object, ...]:
        return Facts, (tuple(self),)

    def everything(self) -> list[Fact]:
        return list(dict.fromkeys(fact for condition in self for fact in _facts_in(condition)))

    def mention(self, variable: Term) -> bool:
        return any(variable in index for index in self._indexes())

    def near(
        self, variables: Iterable[Term], limit: int, plain_only: bool = False, deepest: int = _DEEPEST_LET
    ) -> list[Fact]:
        """The facts linked to these variables, nearest first, with at most `limit` that are not lets.

        A reached name's own definition is free, until `deepest` that are not plain lie on the way to it.
        With `plain_only`, only plain facts that bring in no new variable are taken besides.
        """
        indexes = self._indexes()
        found = {fact: None for index in indexes for fact in index.get(None, ())}
        reached: dict[Term, list[Fact]] = {}
        queue: list[tuple[Term, int]] = []
        visits, crowd = _MOST_VISITS_PER_FACT * limit, limit // 4

        def reach(names: Iterable[Term], start: int) -> None:
            pending = [(name, start) for name in names]
            for name, depth in pending:
                if name not in reached and len(reached) < visits:
                    facts = reached[name] = []
                    for index in indexes:
                        if name in index:
                            facts += index[name][:visits]
                    queue.append((name, depth))
                    for fact in facts:
                        if fact.defines is name and (fact.is_plain or (depth < deepest and not plain_only)):
                            found[fact] = None
                            pending += [(inner, depth + (not fact.is_plain)) for inner in fact.variables]

        def is_wanted(fact: Fact, depth: int, is_crowded: bool) -> bool:
            if not fact.is_plain and (plain_only or (fact.defines and depth >= deepest)):
                return False
            if all([name in reached or name is fact.defines for name in fact.variables]):
                return True
            if plain_only or not fact.defines or not is_crowded:
                return not plain_only
            # Of the many lets that use one variable, only those matter that a condition speaks of.
            return any([not f.defines for index in indexes for f in index.get(fact.defines, ())[:visits]])

        reach(variables, 0)
        if sum(map(len, reached.values())) > visits:  # a crowded variable must not use up the limit
            queue.sort(key=lambda entry: len(reached[entry[0]]))
        for name, depth in queue:
            for fact in reached[name]:
                if fact in found or not is_wanted(fact, depth, len(reached[name]) > crowd):
                    continue
                limit -= fact.defines is None
                if limit < 0 or len(found) > visits:
                    return list(found)
                found[fact] = None
                if not plain_only:
                    reach(fact.variables, depth + (not fact.is_plain))
        return list(found)

    def _indexes(self) -> list[Index]:
        """Indexes that cover the chain. Far ancestors, which many scopes share, come in larger blocks."""
        indexes: list[Index] = []
        scope: Facts | None = self
        while scope is not None:
            span = 1 << max(self.depth - scope.depth, 1).bit_length() - 1
            index, scope = scope._block(min(span, scope.depth & -scope.depth))
            if index:
                indexes.append(index)
        return indexes

    def _block(self, span: int) -> tuple[Index, Facts | None]:
        """An index of this scope and its next `span - 1` ancestors, and the scope above them."""
        if span not in self._blocks:
            index: Index = {}
            scope: Facts | None = self
            while scope is not None and scope.depth > self.depth - span:
                for condition in scope.conditions:
                    for fact in _facts_in(condition):
                        for name in fact.variables or (None,):
                            index.setdefault(name, []).append(fact)
                scope = scope.parent
            for some in index.values():
                if len(some) > _MOST_VISITS_PER_FACT:  # a search may stop early, so the tightest go first
                    some.sort(key=lambda fact: len(fact.variables))
            self._blocks[span] = index, scope
        return self._blocks[span]
