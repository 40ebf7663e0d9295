"""What every extractor is given, and what it returns."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from eqsat.extraction.egraph import EGraph, Node
from eqsat.terms import ops
from eqsat.terms.cost import CostModel
from eqsat.terms.ops import Op
from eqsat.terms.term import Term, make, walk


class Option(NamedTuple):
    """One way to compute a class."""

    cost: float  # of its own operator
    needs: tuple[int, ...]  # the distinct classes among its operands
    node: Node


Choice = dict[int, Option]  # has no cycle, and covers at least what the root needs


@dataclass(frozen=True)
class Problem:
    root: int
    options: dict[int, list[Option]]
    starts: list[Choice]  # the terms known so far

    def cost(self, choice: Choice) -> float:
        return sum(choice[number].cost for number in self.needed(choice))

    def needed(self, choice: Choice) -> list[int]:
        """The classes that the root uses, operands first."""
        done: dict[int, None] = {}
        stack = [self.root]
        while stack:
            if missing := [number for number in choice[stack[-1]].needs if number not in done]:
                stack.append(missing[0])
            else:
                done[stack.pop()] = None
        return list(done)

    def term(self, choice: Choice) -> Term:
        terms: dict[int, Term] = {}
        for number in self.needed(choice):
            node = choice[number].node
            terms[number] = node.leaf or make(node.op, *[terms[child] for child in node.children])
        return terms[self.root]


Extractor = Callable[[Problem], Choice]


def problem_of(graph: EGraph, starts: list[Term], cost: CostModel, forbidden: Container[Op]) -> Problem:
    """Prices the nodes that the root, which is the class of the `starts`, can reach."""
    classes = graph.classes()
    leaves = {number: leaf for number, nodes in classes.items() if (leaf := _best_leaf(nodes))}

    def priced(node: Node) -> Option:
        known = [leaves[child].leaf if child in leaves else None for child in node.children]
        literals = [leaf.value if leaf and leaf.op is ops.CONST else None for leaf in known]
        literal = literals[0] if node.op.commutes and literals[0] is not None else literals[-1]
        return Option(cost.weight(node.op, literal), tuple(dict.fromkeys(node.children)), node)

    root = graph.class_of(starts[0])
    options: dict[int, list[Option]] = {}
    queue = [root]
    for number in queue:  # grows as it goes
        if number in leaves:
            options[number] = [Option(0, (), leaves[number])]
        elif number not in options:
            usable = [n for n in classes[number] if n.op not in forbidden and number not in n.children]
            options[number] = [priced(node) for node in usable]
            queue += [child for node in usable for child in node.children]

    def choice_of(start: Term) -> Choice:
        choice = {number: options[number][0] for number in leaves if number in options}
        for term in walk(start):  # a class's first term is made of earlier classes, so there is no cycle
            number = graph.class_of(term)
            if number in options and number not in choice:
                choice[number] = priced(graph.node_of(term))
        return choice

    return Problem(root, options, [choice_of(start) for start in starts])


def _best_leaf(nodes: Iterable[Node]) -> Node | None:
    return min((node for node in nodes if node.leaf), key=lambda node: node.op is ops.VAR, default=None)
