"""Replaces let-bound names by their values, all the way down. Samples and the prover see only such sums."""

from __future__ import annotations

from typing import NamedTuple

from eqsat.engine.nodes import Atom, Store, Sum


class Opened(NamedTuple):
    """A value with its lets replaced, and what that rests on, so that other queries can reuse it."""

    value: Sum
    lets: dict[Atom, Sum]
    free: set[Atom]


class _Circular(Exception):
    pass


class Lets:
    def __init__(self, store: Store, shared: dict[Sum, Opened]) -> None:
        self.definitions: dict[Atom, Sum] = {}
        self.circular: list[tuple[Atom, Sum]] = []  # these are no longer definitions
        self._store = store
        self._shared = shared
        self._known: dict[Sum, Sum] = {}
        self._under_way: set[Atom] = set()

    def opened(self, value: Sum) -> Sum:
        """For the sums of a query itself, which are many and small."""
        if not self.definitions:
            return value
        found = self._known.get(value)
        if found is None:
            atom = value.atom
            if atom is None:
                parts = [(self.opened(inner.alone), k) for inner, k in value.items]
                found = self._store.combine(parts, value.const)
            elif atom.args:
                args = tuple([self.opened(arg) for arg in atom.args])
                found = value if args == atom.args else self._store.apply(atom.op, args, atom.type)
            else:
                found = self.opened_fact(value) if atom in self.definitions else value
            self._known[value] = found
        return found

    def opened_fact(self, value: Sum) -> Sum:
        """For facts and definitions, which many queries have in common."""
        while True:
            try:
                return self._open(value).value if self.definitions else value
            except _Circular as cycle:
                self._under_way.clear()
                self.circular.append((cycle.args[0], self.definitions.pop(cycle.args[0])))

    def _open(self, value: Sum) -> Opened:
        definitions, found = self.definitions, self._shared.get(value)
        if found is None or not (
            found.lets.items() <= definitions.items() and found.free.isdisjoint(definitions)
        ):
            lets: dict[Atom, Sum] = {}
            free: set[Atom] = set()
            found = self._shared[value] = Opened(self._sum(value, lets, free, {}), lets, free)
        return found

    def _sum(self, value: Sum, lets: dict[Atom, Sum], free: set[Atom], done: dict[Atom, Sum]) -> Sum:
        for atom, _ in value.items:
            if atom in done:
                continue
            if atom.args:
                args = tuple([self._sum(arg, lets, free, done) for arg in atom.args])
                done[atom] = atom.alone if args == atom.args else self._store.apply(atom.op, args, atom.type)
            elif atom in self.definitions:
                if atom in self._under_way:
                    raise _Circular(atom)
                self._under_way.add(atom)
                inner = self._open(self.definitions[atom])
                self._under_way.remove(atom)
                done[atom], lets[atom] = inner.value, self.definitions[atom]
                lets.update(inner.lets)
                free.update(inner.free)
            else:
                done[atom] = atom.alone
                free.add(atom)
        if all([done[atom] is atom.alone for atom, _ in value.items]):
            return value
        return self._store.combine([(done[atom], k) for atom, k in value.items], value.const)
