"""A classic e-graph of binary operators, in which sums with the same terms are one class."""

from __future__ import annotations

from typing import NamedTuple

from eqsat.terms import ops
from eqsat.terms.ops import Op
from eqsat.terms.sharing import may_trap
from eqsat.terms.term import Term, walk
from eqsat.terms.types import INT

ONE = -1  # the atom of a form's constant
_MOST_ATOMS = 32  # a longer sum is one atom, or its prefixes would take quadratic time
_MOST_BITS = 256
_MOST_PASSES = 8  # of congruence closure; stopping early only leaves equal classes apart
_MIRRORED = {ops.GT: ops.LT, ops.GE: ops.LE}

Form = tuple[tuple[int, int], ...]  # a sum: classes in order, each with its coefficient


class Node(NamedTuple):
    op: Op
    children: tuple[int, ...] = ()
    leaf: Term | None = None


def combined(*parts: tuple[Form, int]) -> Form:
    """The sum of the forms, each times its factor."""
    total: dict[int, int] = {}
    for form, factor in parts:
        for atom, k in form:
            total[atom] = total.get(atom, 0) + k * factor
    return tuple(sorted(item for item in total.items() if item[1]))


class EGraph:
    """Add every term first, then merge. A class is a number, and `find` gives its current one."""

    def __init__(self) -> None:
        self.nodes: dict[Node, int] = {}
        self.forms: list[Form] = []  # by class
        self.sums: dict[Form, int] = {}
        self.terms: dict[Term, int] = {}
        self._keys: dict[Node, int] = {}
        self._parents: list[int] = []
        self._partial: set[int] = set()  # the classes that can be undefined

    def add(self, *roots: Term) -> None:
        for term in walk(*roots):
            if term not in self.terms:
                children = tuple([self.terms[arg] for arg in term.args])
                self.terms[term] = self.node(Node(term.op, children, None if children else term))
                if may_trap(term):
                    self._partial.add(self.terms[term])

    def node(self, node: Node) -> int:
        key = _key(node)
        found = self._keys.get(key)
        if found is None:
            form = self._form(node)
            found = None if form is None else self.sums.get(form)
            if found is None:
                found = len(self.forms)
                self._parents.append(found)
                self.forms.append(((found, 1),) if form is None else form)
                self.sums[self.forms[found]] = found
                if not self._partial.isdisjoint(node.children):
                    self._partial.add(found)
            self._keys[key] = found
        return self.nodes.setdefault(node, found)

    def _form(self, node: Node) -> Form | None:
        """None if the node is an atom."""
        if node.leaf and node.op is ops.CONST and node.leaf.type is INT:
            return combined((((ONE, 1),), node.leaf.value))
        forms = [self.forms[child] for child in node.children]
        if node.op in (ops.ADD, ops.SUB):
            form = combined((forms[0], 1), (forms[1], 1 if node.op is ops.ADD else -1))
        elif node.op is ops.NEG:
            form = combined((forms[0], -1))
        elif node.op is ops.MUL and (factors := [f for f in forms if len(f) == 1 and f[0][0] == ONE]):
            form = combined((forms[forms[0] is factors[0]], factors[0][0][1]))
        else:
            return None
        cancelled = {atom for part in forms for atom, _ in part}.difference(dict(form))
        is_small = len(form) <= _MOST_ATOMS and all(k.bit_length() <= _MOST_BITS for _, k in form)
        # `x / y - x / y` is not 0: it is undefined where y is 0.
        return form if is_small and self._partial.isdisjoint(cancelled) else None

    def find(self, number: int) -> int:
        parents = self._parents
        while parents[number] != number:
            parents[number] = parents[parents[number]]
            number = parents[number]
        return number

    def class_of(self, term: Term) -> int:
        return self.find(self.terms[term])

    def node_of(self, term: Term) -> Node:
        return Node(term.op, tuple(map(self.class_of, term.args)), None if term.args else term)

    def merge(self, a: int, b: int) -> bool:
        """Returns whether they were apart."""
        low, high = sorted((self.find(a), self.find(b)))
        self._parents[high] = low
        return low != high

    def close(self) -> None:
        """Merges the classes of nodes whose operands have become equal."""
        for _ in range(_MOST_PASSES):
            seen: dict[Node, int] = {}
            merged = [self.merge(seen.setdefault(_key(self.current(n)), c), c) for n, c in self.nodes.items()]
            if not any(merged):
                return

    def current(self, node: Node) -> Node:
        return Node(node.op, tuple([self.find(child) for child in node.children]), node.leaf)

    def classes(self) -> dict[int, list[Node]]:
        """Each class's nodes, oldest first, less those that only swap the operands of another."""
        found: dict[int, dict[object, Node]] = {}
        for node, number in self.nodes.items():
            node = self.current(node)
            found.setdefault(self.find(number), {}).setdefault((node.op, _key(node)), node)
        return {number: list(nodes.values()) for number, nodes in found.items()}


def _key(node: Node) -> Node:
    if node.op in _MIRRORED:
        return Node(_MIRRORED[node.op], node.children[::-1])
    return Node(node.op, tuple(sorted(node.children))) if node.op.commutes else node
