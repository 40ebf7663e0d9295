"""Typed extraction: the cheapest way to have a value's low bits in a lane of each width.

Signed and unsigned lanes of one width hold the same bits, so signs are settled only when the term is built.
A value comes from a narrower lane if it fits there, and from a wider one always.
"""

from __future__ import annotations

from functools import cache
from math import inf

from eqsat.engine.fixed.choices import Choice, Way
from eqsat.engine.fixed.prices import Prices, folded
from eqsat.engine.fixed.ranges import TYPE_BITS
from eqsat.engine.fixed.rulebook import Template, lane
from eqsat.engine.fixed.saturate import Spellings
from eqsat.engine.fixed.widen import SEALED, SIGNED_WRAPS, Widener, may_not_overflow
from eqsat.engine.nodes import Sum, atoms_within
from eqsat.terms import ops
from eqsat.terms.intrinsics import CAST, DEFINITIONS
from eqsat.terms.ops import Op
from eqsat.terms.targets import kind_of
from eqsat.terms.term import Term, make, var, walk
from eqsat.terms.typed import cast, constant, typed_op
from eqsat.terms.types import BOOL, INT, Type
from eqsat.terms.widths import WIDTHS, shaped

_MASKS = {bits: sum(bit for type_, bit in TYPE_BITS.items() if type_.bits == bits) for bits in WIDTHS}
_SUMS = (ops.ADD, ops.SUB)


class Selection:
    def __init__(self, widener: Widener, spellings: Spellings, prices: Prices) -> None:
        self._widener, self._spellings, self._prices = widener, spellings, prices
        self._written: dict[Sum, dict[int, Choice]] = {}
        self._direct: dict[tuple[Sum, int], Choice | None] = {}  # None while it is being worked out
        self._best: dict[Sum, dict[int, Choice]] = {}
        self._built: dict[tuple[Sum, int, float], Term] = {}
        self._positions: dict[Term, int] = {}

    def name(self, variable: Term, value: Sum) -> None:
        """The variable has this value, at no cost."""
        self._positions.setdefault(variable, len(self._positions))
        self._write(value, variable.type, 0, Way(Template(variable, ()), [], is_written=True))

    def term(self, root: Term) -> Term | None:
        """The cheapest term with the root's value. The root's own operators are among the candidates."""
        values, order = self._widener.values, walk(root)
        # Only whole sums are regrouped: their partial sums would multiply the work and add little.
        whole = {arg for term in order if term.op.plain not in _SUMS for arg in term.args}
        for term in order:
            if term.args and self._can_stand_for_value(term):
                template = _one_operator(term.op, tuple([arg.type for arg in term.args]))
                operands = [
                    (arg.op.plain in _SUMS and arg not in whole and self._as_written(arg))
                    or self.best(values[arg], lane(arg.type))
                    for arg in term.args
                ]
                price = self._prices.of_template(template, [operand.value for operand in operands])
                self._write(values[term], term.type, price, Way(template, operands, is_written=True))
        choice = self.best(values[root], lane(root.type))
        return None if choice.cost == inf else self._build(choice, root.type)

    def best(self, value: Sum, bits: int) -> Choice:
        found = self._best.setdefault(value, {}).get(bits)
        if found is not None:
            return found
        found, is_final = Choice(value, bits, self._prices.shares), True
        written = self._written.get(value, {})
        for source in self._sources(value, bits) if value.items else ():
            direct = self._by_rules(value, source)
            is_final = is_final and direct is not None
            for choice in (written.get(source), direct):
                if choice and source == bits:
                    found.adopt(choice)
                elif choice and choice.cost < found.cost:
                    found.offer(self._prices.of_cast(source, bits), Way(None, [choice]))
        if is_final:
            self._best.setdefault(value, {})[bits] = found
        return found

    def _sources(self, value: Sum, bits: int) -> list[int]:
        """The widths to compute it in: the one wanted, narrower ones that hold it, promising wider ones."""
        if bits == lane(BOOL):
            return [bits]
        mask = self._widener.ranges.mask(value)
        known = {*self._spellings.widths(value), *self._written.get(value, ())}
        narrower = [width for width in WIDTHS if mask & _MASKS[width] and (width < bits or not bits)]
        wider = [width for width in (*WIDTHS, 0) if bits and width in known and (width > bits or not width)]
        return [bits, *narrower, *wider]

    def _by_rules(self, value: Sum, bits: int) -> Choice | None:
        if (value, bits) in self._direct:
            return self._direct[value, bits]
        self._direct[value, bits] = None
        found, atom = Choice(value, bits, self._prices.shares), value.atom
        wrapped = SIGNED_WRAPS.get(atom.op) if atom else None
        if atom and (atom.op is SEALED or (wrapped and 0 < bits <= wrapped.bits)):
            found.offer(0, Way(None, [self.best(atom.args[0], bits)]))
        elif bits and not (atom and not atom.args):
            for template, values in self._spellings.options(value, bits):
                price, operands = self._prices.of_template(template, values), []
                if price == inf or price > found.cost:
                    continue
                for operand, width in zip(values, template.lanes, strict=True):
                    operands.append(self.best(operand, width))
                    if price + operands[-1].cost > found.cost:
                        break
                else:
                    found.offer(price, Way(template, operands))
        self._direct[value, bits] = found
        return found

    def _as_written(self, term: Term) -> Choice | None:
        value = self._widener.values[term]
        found = self._written.get(value, {}).get(lane(term.type))
        return found if found and found.cost < inf and len(value.items) > 1 else None

    def _write(self, value: Sum, type_: Type, price: float, way: Way) -> None:
        """Choices are never changed once others refer to them, so they cannot form a cycle."""
        by_width, choice = (
            self._written.setdefault(value, {}),
            Choice(value, lane(type_), self._prices.shares),
        )
        choice.offer(price, way)
        if choice.bits not in by_width or choice.cost < by_width[choice.bits].cost:
            by_width[choice.bits] = choice
            self._best.pop(value, None)

    def _can_stand_for_value(self, term: Term) -> bool:
        """Not if an operand that may be undefined has dropped out of the value."""
        values = self._widener.values
        if not self._widener.may_be_undefined:
            return True
        inside = atoms_within(*[values[arg] for arg in term.args])
        risks = {atom for atom in inside if atom.op is SEALED or atom.op.defined}
        return not risks or risks.issubset(atoms_within(values[term]))

    def _build(self, choice: Choice, type_: Type) -> Term:
        """A term of this type with the value's low bits."""
        return _converted(self._natural(choice, type_), type_)

    def _natural(self, choice: Choice, liked: Type) -> Term:
        """A term of the choice's own width, and of the sign of `liked` if that costs nothing more."""
        if not choice.value.items:
            return constant(choice.value.const, liked)
        key = (choice.value, choice.bits, choice.cost)  # one term serves all users, whatever sign they like
        if key not in self._built:
            way = min(choice.ways, key=lambda way: bool(way.template and way.template.signed != liked.signed))
            term = self._follow(choice.value, way) if way.template else self._resized(choice, way, liked)
            self._built[key] = term
        return self._built[key]

    def _resized(self, choice: Choice, way: Way, liked: Type) -> Term:
        [source] = way.operands
        result = shaped(choice.bits, liked.signed) or INT
        if not source.bits or source.bits >= choice.bits > 0:
            return _converted(self._natural(source, shaped(source.bits, liked.signed) or INT), result)
        fitting = [
            t for t in TYPE_BITS if t.bits == source.bits and self._widener.ranges.fits(choice.value, t)
        ]
        term = self._natural(source, fitting[0])
        return cast(result, term if term.type in fitting else _converted(term, fitting[0]))

    def _follow(self, value: Sum, way: Way) -> Term:
        template, ranges = way.template, self._widener.ranges
        assert template is not None
        operands = [
            self._build(choice, slot.type) for choice, slot in zip(way.operands, template.slots, strict=True)
        ]
        new = dict(zip(template.slots, operands, strict=True))
        for node in template.nodes:
            args = self._in_input_order(node, [new.get(arg, arg) for arg in node.args])
            if self._widener.no_overflow and not way.is_written and _may_overflow(node):
                values = [value, *[operand.value for operand in way.operands]]
                is_ring = len(template.nodes) == 1 and node.op.plain.name != "shift_left"
                if not (is_ring and all(ranges.fits(x, node.type) for x in values)):
                    new[node] = _unsigned(node, args)
                    continue
            new[node] = _tidied(folded(node.op, args))
        return new.get(template.term, template.term)

    def _in_input_order(self, node: Term, args: list[Term]) -> list[Term]:
        definition = DEFINITIONS.get(kind_of(node))
        commutes = definition.commutes and args[0].type is args[1].type if definition else node.op.commutes
        return [*sorted(args[:2], key=self._position), *args[2:]] if commutes else args

    def _position(self, term: Term) -> int:
        if term not in self._positions:
            self._positions[term] = min([self._position(arg) for arg in term.args], default=1 << 62)
        return self._positions[term]


def _may_overflow(node: Term) -> bool:
    return may_not_overflow(node) or (
        kind_of(node) == "shift_left" and node.type.signed and node.type.bits >= 32
    )


def _unsigned(node: Term, args: list[Term]) -> Term:
    """The same bits, from arithmetic that is allowed to wrap."""
    kind = kind_of(node)
    operands = [_converted(arg, _as_unsigned(arg.type)) for arg in args]
    operands[1:] = args[1:] if kind == "shift_left" else operands[1:]
    if kind.startswith("widen_right"):
        kind, operands[1] = kind.removeprefix("widen_right_"), cast(operands[0].type, args[1])
    op = typed_op(kind, (*[operand.type for operand in operands], operands[0].type))
    return cast(node.type, folded(op, operands))


def _tidied(term: Term) -> Term:
    """`x + -3` is `x - 3`."""
    if term.op.plain is ops.ADD and term.args[1].op is ops.CONST and term.type.low < term.args[1].value < 0:
        return make(ops.SUB, term.args[0], constant(-term.args[1].value, term.type))
    return term


def _as_unsigned(type_: Type) -> Type:
    return shaped(type_.bits, signed=False) or type_


def _converted(term: Term, type_: Type) -> Term:
    """A cast, which takes the place of those that keep all the bits that it keeps."""
    if type_ is BOOL or term.type is type_:
        return term
    while kind_of(term) == CAST and term.type.bits >= type_.bits > 0:
        term = term.args[0]
    return cast(type_, term)


@cache
def _one_operator(op: Op, types: tuple[Type, ...]) -> Template:
    slots = [var(f"#{number}", type_) for number, type_ in enumerate(types)]
    return Template(make(op, *slots), slots)
