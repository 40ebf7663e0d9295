"""Regroups sums around what they have in common, so that extraction can pay for it once."""

from __future__ import annotations

from collections.abc import Iterable
from math import gcd

from eqsat.extraction.egraph import ONE, EGraph, Form, Node, combined
from eqsat.terms import ops
from eqsat.terms.term import const

_LINEAR = (ops.ADD, ops.SUB, ops.NEG)
_MOST_PARTNERS = 12  # for each atom of a sum: the latest sums that have it too
_SPARE_NODES = 200


def share_partial_sums(graph: EGraph, roots: Iterable[int]) -> None:
    """Adds `common + rest` to each two sums that have a common part, up to a factor."""
    operands = [child for node in graph.nodes if node.op not in _LINEAR for child in node.children]
    queue = list(dict.fromkeys(graph.forms[number] for number in (*roots, *operands)))
    queued = set(queue)
    having: dict[int, list[Form]] = {}
    most_nodes = 3 * len(graph.nodes) + _SPARE_NODES
    for form in queue:  # grows as it goes
        if len(graph.nodes) > most_nodes:
            return
        atoms = [atom for atom, k in form if atom != ONE and (len(form) > 1 or abs(k) > 1)]
        for other in {other: None for atom in atoms for other in having.get(atom, [])[-_MOST_PARTNERS:]}:
            for common, mine, theirs in _common_parts(form, other):
                for part in (common, _split(graph, form, common, mine), _split(graph, other, common, theirs)):
                    if part not in queued:
                        queued.add(part)
                        queue.append(part)
        for atom in atoms:
            having.setdefault(atom, []).append(form)


def _common_parts(a: Form, b: Form) -> Iterable[tuple[Form, int, int]]:
    """Each largest form that takes an operator and that both have a multiple of, with the two factors."""
    in_b = dict(b)
    by_ratio: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for atom, k in a:
        if atom in in_b:
            unit = gcd(k, in_b[atom]) * (1 if k > 0 else -1)
            by_ratio.setdefault((k // unit, in_b[atom] // unit), []).append((atom, unit))
    for (mine, theirs), items in by_ratio.items():
        if len(items) == 1 and (items[0][0] == ONE or abs(items[0][1]) == 1):
            continue
        signs = {1 if k > 0 else -1 for _, k in items}
        for sign in (1,) if len(signs) > 1 and theirs > 0 else sorted(signs):  # `x - y` may serve as `y - x`
            yield combined((tuple(items), sign)), mine * sign, theirs * sign


def _split(graph: EGraph, whole: Form, part: Form, times: int) -> Form:
    """Adds the node that computes `whole` as `times * part + rest`, and returns the rest."""
    rest = combined((whole, 1), (part, -times))
    operand = _class_of(graph, part)
    if not rest and times == -1:
        graph.node(Node(ops.NEG, (operand,)))
    elif (factor := abs(times) if rest else times) != 1:
        operand = graph.node(Node(ops.MUL, (operand, _literal(graph, factor))))
    if rest and times < 0:
        graph.node(Node(ops.SUB, (_class_of(graph, rest), operand)))
    elif rest and all(k < 0 for _, k in rest):
        rest = combined((rest, -1))
        graph.node(Node(ops.SUB, (operand, _class_of(graph, rest))))
    elif rest:
        graph.node(Node(ops.ADD, (operand, _class_of(graph, rest))))
    return rest


def _literal(graph: EGraph, value: int) -> int:
    return graph.node(Node(ops.CONST, (), const(value)))


def _class_of(graph: EGraph, form: Form) -> int:
    """Spells the form if it is new, with one product for the atoms of each size."""
    if form in graph.sums:
        return graph.sums[form]
    atoms = [item for item in form if item[0] != ONE]
    if not atoms:
        return _literal(graph, form[0][1])
    atom, times = min(reversed(atoms), key=lambda item: item[1] > 0)  # what is subtracted comes last
    alike = [(a, k // times) for a, k in atoms if a == atom or abs(k) == abs(times) > 1]
    if times > 0 and form[0][0] == ONE:
        _split(graph, form, tuple(atoms), 1)
    else:
        _split(graph, form, tuple(alike), times)
    return graph.sums[form]
