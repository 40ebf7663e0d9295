"""What extraction pays for each typed operator, under `lift`, `lower` and `simplify`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from math import inf
from typing import NamedTuple

from eqsat.engine.fixed.rulebook import Template
from eqsat.engine.nodes import Sum
from eqsat.terms import ops
from eqsat.terms.cost import CostModel
from eqsat.terms.evaluate import evaluate
from eqsat.terms.intrinsics import CAST, DEFINITIONS, INTRINSIC_NAMES, SATURATING_CAST
from eqsat.terms.targets import Target, kind_of, widest
from eqsat.terms.term import Term, make, var, walk
from eqsat.terms.typed import cast, constant
from eqsat.terms.types import INT
from eqsat.terms.widths import shaped

_TIE = 2.0**-24  # among equals: fewer operators, and then fewer intrinsics
_WIDENING = 64  # what `lower` multiplies the price of a lane by, if the input has none as wide
_OPTIONAL = frozenset([*DEFINITIONS, SATURATING_CAST, *(op.name for op in ops.DIVISIONS)])


class Aim(NamedTuple):
    """With a cost model, the result has no kind of shift or intrinsic that the input lacks."""

    model: Target | CostModel
    lowers: bool = False
    no_overflow: bool = False


class Outline(NamedTuple):
    """What prices depend on in a query."""

    dialect: str
    kinds: frozenset[str]  # of the input's operators, those that a result may not simply bring in
    widest: int
    is_mixed: bool  # has unbounded integers too

    @staticmethod
    def of(term: Term, dialect: str) -> Outline:
        inside = walk(term)
        kinds = _OPTIONAL.intersection([kind_of(part) for part in inside if part.args])
        return Outline(dialect, kinds, max([t.type.bits for t in inside]), any(t.type is INT for t in inside))


class Prices:
    def __init__(self, aim: Aim, outline: Outline) -> None:
        self._aim, self._outline = aim, outline
        model, dialect = aim.model, ops.DIALECTS[outline.dialect]
        self._price: Callable[[Term], float] = model.price if isinstance(model, Target) else model.of_node
        banned = {op.name for op in ops.DIVISIONS} if isinstance(model, Target) else _OPTIONAL
        self._banned = banned - outline.kinds - {dialect.div.name, dialect.mod.name}
        self._banned |= set(INTRINSIC_NAMES if aim.lowers else ())
        has_intrinsics = not outline.kinds.isdisjoint(INTRINSIC_NAMES)
        self.widest = 256 if outline.is_mixed else outline.widest * (2 if has_intrinsics else 1)
        self.shares = isinstance(model, Target)  # whether a value that is used twice is paid for once
        self._templates: dict[object, float] = {}
        self.of_cast = cache(self._of_cast)

    def of_node(self, node: Term) -> float:
        kind = kind_of(node)
        if kind in self._banned or (widest(node) > 64 and not self._outline.is_mixed):
            return inf
        price = self._price(node) * (
            _WIDENING if self._aim.lowers and widest(node) > self._outline.widest else 1
        )
        return price + _TIE * (1.5 if kind in INTRINSIC_NAMES else 1 if price else 0.25)

    def of_template(self, template: Template, values: Sequence[Sum]) -> float:
        """Operators over literals alone are free, and some prices depend on a literal operand."""
        key = (template, *[None if value.items else value.const for value in values])
        price = self._templates.get(key)
        if price is None:
            new, price = {}, 0.0
            for slot, value in zip(template.slots, values, strict=True):
                new[slot] = slot if value.items else constant(value.const, slot.type)
            for node in template.nodes:
                new[node] = built = folded(node.op, [new.get(arg, arg) for arg in node.args])
                price += self.of_node(built) if built.args else 0
            self._templates[key] = price
        return price

    def allows(self, term: Term) -> bool:
        return all(self.of_node(node) < inf for node in walk(term) if node.args)

    def cheapest(self, written: Term, found: Sequence[Term]) -> Term:
        """The input stays unless a term is better, which on a target may be by having fewer operators."""
        if isinstance(self._aim.model, Target):
            return min(
                [written, *found], key=lambda term: sum([self.of_node(t) for t in walk(term) if t.args])
            )
        return min([written, *found], key=self._aim.model.of_tree)

    def _of_cast(self, source: int, result: int) -> float:
        return self.of_node(cast(shaped(result, False) or INT, var("x", shaped(source, False) or INT)))


def folded(op: ops.Op, args: Sequence[Term]) -> Term:
    """`make`, with an operator over literals worked out where it is defined."""
    term = make(op, *args)
    if kind_of(term) == CAST:
        return cast(term.type, args[0])
    if all(arg.op is ops.CONST for arg in args) and (value := evaluate(term, {})) is not None:
        return constant(value, term.type)
    return term
