"""Draws an e-graph as SVG: a dashed box for each class, in rows, with operands below their users."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from xml.etree.ElementTree import Element, SubElement, tostring

from eqsat.engine.query import Query, Step
from eqsat.extraction.build import egraph_of
from eqsat.extraction.egraph import Node
from eqsat.terms import ops
from eqsat.terms.printer import show
from eqsat.terms.term import Term, walk

MOST_CLASSES = 300  # those nearest the root

_LETTER, _NODE_HEIGHT, _PAD, _GAP, _ROW, _MARGIN = 8, 24, 6, 20, 90, 40
_LONGEST_LABEL = 24
_PLAIN, _CHOSEN, _CONDITIONAL = "#8c959f", "#0b62c4", "#b35900"
_LEGEND = "Dashed box: equal terms. Blue: the result. Orange: equal inside one arm."


@dataclass
class _Box:
    labels: dict[Node, str]
    x: int = 0
    y: int = 0

    def spans(self) -> dict[Node, tuple[int, int]]:
        """The left edge and the width of each node."""
        spans, left = {}, self.x + _PAD
        for node, label in self.labels.items():
            spans[node] = left, _LETTER * (len(label) + 2)
            left += spans[node][1] + _PAD
        return spans

    @property
    def width(self) -> int:
        return sum(width + _PAD for _, width in self.spans().values()) + _PAD

    @property
    def middle(self) -> int:
        return self.x + self.width // 2


def draw(query: Query, result: Term, steps: Sequence[Step]) -> str:
    graph = egraph_of([result, query.term], steps, regroup=False)
    local = [(step.before, step.after) for step in steps if step.after and step.conditions]
    graph.add(*[side for pair in local for side in pair])
    graph.close()
    links = list(dict.fromkeys((graph.class_of(a), graph.class_of(b)) for a, b in local))
    chosen = set(map(graph.node_of, walk(result)))
    classes = graph.classes()
    below = {
        number: [child for node in nodes for child in node.children] for number, nodes in classes.items()
    }
    for a, b in links:
        below[a].append(b)
    rows = _rows(graph.class_of(result), below)
    boxes = {n: _Box({node: _label(node, query.dialect) for node in classes[n]}) for row in rows for n in row}
    legend = _LEGEND + f" Only the top {MOST_CLASSES} classes are drawn." * (len(boxes) == MOST_CLASSES)
    width = _place(rows, boxes, below, least_width=_LETTER * len(legend))
    height = len(rows) * _ROW + _MARGIN

    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", viewBox=f"0 0 {width} {height}")
    svg.attrib |= {"width": str(width), "height": str(height), "font-family": "monospace", "font-size": "13"}
    _add(svg, "rect", width=width, height=height, fill="white")
    _add(svg, "text", x=_MARGIN, y=_MARGIN // 2).text = legend
    for a, b in links:
        if a in boxes and b in boxes and a != b:
            _edge(svg, boxes[a].middle, boxes[a].y + _NODE_HEIGHT + 2 * _PAD, boxes[b], _CONDITIONAL)
    edges = SubElement(svg, "g")  # under the boxes
    for box in boxes.values():
        frame = {"x": box.x, "y": box.y, "width": box.width, "height": _NODE_HEIGHT + 2 * _PAD, "rx": 8}
        _add(svg, "rect", **frame, fill="#f6f8fa", fill_opacity=0.7, stroke=_PLAIN, stroke_dasharray="4 3")
        for node, (left, size) in box.spans().items():
            _node(svg, box.labels[node], left, box.y + _PAD, size, node in chosen)
            for position, child in enumerate(node.children, start=1):
                if child in boxes:
                    x, y = left + size * position // (len(node.children) + 1), box.y + _PAD + _NODE_HEIGHT
                    _edge(edges, x, y, boxes[child], _CHOSEN if node in chosen else _PLAIN)
    return tostring(svg, encoding="unicode") + "\n"


def _label(node: Node, dialect: str) -> str:
    spelled = ops.DIALECTS[dialect]
    symbol = {spelled.div: "/", spelled.mod: "%"}.get(node.op) or node.op.symbol or node.op.name
    label = show(node.leaf) if node.leaf else symbol
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 3] + "..."


def _rows(root: int, below: dict[int, list[int]]) -> list[list[int]]:
    """Each class stands under all its users, except along an edge that closes a cycle."""
    near = [root]
    for number in near:  # grows as it goes
        near += [child for child in dict.fromkeys(below[number]) if child not in near][
            : MOST_CLASSES - len(near)
        ]
    unseen, order = set(near), []

    def visit(number: int) -> None:
        unseen.remove(number)
        for child in below[number]:
            if child in unseen:
                visit(child)
        order.append(number)

    visit(root)
    depths = dict.fromkeys(order, 0)
    rows: dict[int, list[int]] = {}
    for number in reversed(order):
        depth = depths.pop(number)
        rows.setdefault(depth, []).insert(0, number)
        depths |= {child: max(depths[child], depth + 1) for child in below[number] if child in depths}
    return [rows[depth] for depth in sorted(rows)]


def _place(
    rows: list[list[int]], boxes: dict[int, _Box], below: dict[int, list[int]], least_width: int
) -> int:
    """Centres each row, in the order of its classes' users. Returns the picture's width."""
    width = (
        max(least_width, *[sum(boxes[number].width + _GAP for number in row) for row in rows]) + 2 * _MARGIN
    )
    users: dict[int, list[int]] = {number: [] for number in below}
    for depth, row in enumerate(rows):
        spare = (width - sum(boxes[number].width for number in row)) // (len(row) + 1)
        left = spare
        for number in sorted(row, key=lambda n: sum(users[n]) / max(len(users[n]), 1)):
            box = boxes[number]
            box.x, box.y = left, _MARGIN + depth * _ROW
            left += box.width + spare
            for child in below[number]:
                users[child].append(box.middle)
    return width


def _node(svg: Element, label: str, x: int, y: int, width: int, is_chosen: bool) -> None:
    group = SubElement(svg, "g", {"class": "chosen node" if is_chosen else "node"})
    fill, ink = (_CHOSEN, "white") if is_chosen else ("white", "black")
    _add(group, "rect", x=x, y=y, width=width, height=_NODE_HEIGHT, rx=4, fill=fill, stroke=_PLAIN)
    _add(group, "text", x=x + width // 2, y=y + 17, text_anchor="middle", fill=ink).text = label


def _edge(svg: Element, x: int, y: int, to: _Box, colour: str) -> None:
    curve = f"M{x} {y} C{x} {y + _ROW // 2} {to.middle} {to.y - _ROW // 2} {to.middle} {to.y}"
    _add(svg, "path", d=curve, fill="none", stroke=colour, stroke_width=1 if colour == _PLAIN else 2)


def _add(parent: Element, tag: str, **attributes: object) -> Element:
    return SubElement(parent, tag, {key.replace("_", "-"): str(value) for key, value in attributes.items()})
