"""Finds every typed spelling of a query's values, and of the values that those spellings need in turn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from eqsat.engine.fixed.rulebook import SKELETON_STAGE, Bindings, Shape, Spelling, Template
from eqsat.engine.fixed.widen import Widener
from eqsat.engine.matcher import Matcher
from eqsat.engine.nodes import Sum
from eqsat.engine.query import Profile
from eqsat.engine.workshop import Task

Option = tuple[Template, list[Sum]]  # a way to compute a value: a template, and the value for each slot

_ROUNDS = 12


class Spellings:
    """An e-graph whose classes are normal forms, and whose nodes are typed templates over other classes."""

    def __init__(self, widener: Widener, widest: int, profile: Profile | None) -> None:
        self._widener = widener
        self._widest = widest  # no template with a wider lane is tried
        self._profile = profile
        self._matched: dict[Sum, dict[int, list[Option]]] = {}  # by value, then by width
        self._flat: dict[Sum, list[tuple[Shape, list[Bindings]]]] = {}

    def saturate(self, matcher: Matcher, roots: Iterable[Sum]) -> Task[bool]:
        """Returns whether it ran to the end."""
        found, fresh = matcher.found[SKELETON_STAGE], self._unseen(list(roots))
        for _ in range(_ROUNDS):
            for value in fresh:
                if value not in found:
                    matcher.request(SKELETON_STAGE, value)
            if not matcher.pending.isdisjoint(fresh):
                yield ()
            needed: list[Sum] = []
            for value in fresh:
                for match in found[value]:
                    for shape in self._widener.book.by_skeleton[match.rewrite.rule.lhs]:
                        needed += self._add(value, shape, shape.solve(self._widener, value, match.known))
            if not (fresh := self._unseen(needed)):
                return True
        return False

    def widths(self, value: Sum) -> Iterable[int]:
        """The widths at which a rule matched the value's atoms."""
        return self._matched.get(value, ())

    def options(self, value: Sum, bits: int) -> Iterator[Option]:
        """Sums and products are regrouped only here, on demand: that makes no atom for egglog to match."""
        yield from self._matched.get(value, {}).get(bits, ())
        widener = self._widener
        if value not in self._flat:
            solved = [
                (shape, shape.solve(widener, value, {shape.skeleton: value})) for shape in widener.book.flat
            ]
            self._flat[value] = [entry for entry in solved if entry[1]]
        for shape, solutions in self._flat[value]:
            yield from self._fired(shape.spellings.get(bits, ()), solutions)

    def _add(self, value: Sum, shape: Shape, solutions: list[Bindings]) -> Iterator[Sum]:
        for bits, spellings in shape.spellings.items() if solutions else ():
            for option in self._fired(spellings, solutions):
                self._matched[value].setdefault(bits, []).append(option)
                yield from option[1]

    def _fired(self, spellings: Iterable[Spelling], solutions: list[Bindings]) -> Iterator[Option]:
        widener = self._widener
        for spelling in spellings:
            if spelling.template.widest <= self._widest:
                for known in solutions:
                    if spelling.guard.holds(widener, known):
                        if self._profile is not None:
                            self._profile.rule_firings[spelling.rule.family] += 1
                        yield (
                            spelling.template,
                            [known.get(x) or widener.form(x, known) for x in spelling.operands],
                        )

    def _unseen(self, values: list[Sum]) -> list[Sum]:
        """The new values, among these and those inside them, that a skeleton could match."""
        fresh = []
        for value in values:  # grows as it goes
            if value not in self._matched:
                self._matched[value] = {}
                atom = value.atom
                values += atom.args if atom else [inner.alone for inner, _ in value.items if inner.args]
                if atom.args if atom else any(x.op in self._widener.book.in_sums for x, _ in value.items):
                    fresh.append(value)
        return fresh
