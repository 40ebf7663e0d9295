"""Walks an MLIR module once, and notes each affine map and set, composed, with the facts in scope."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from iree.compiler import ir

from eqsat.programs.bounds import Touched
from eqsat.programs.context import Context
from eqsat.programs.linear import fold
from eqsat.programs.mlir import maps
from eqsat.programs.site import Site
from eqsat.terms import ops
from eqsat.terms.term import TRUE, Term, const, count_operators, make, variables, walk

_MOST_COMPOSED = 200  # operators; a larger affine.apply stays a name
# For each attribute that is simplified: what joins its results, if each does not stand alone.
JOINS: dict[str, dict[str, ops.Op | None]] = {
    "affine.apply": {"map": None},
    "affine.load": {"map": None},
    "affine.store": {"map": None},
    "affine.min": {"map": ops.MIN},
    "affine.max": {"map": ops.MAX},
    "affine.for": {"lowerBoundMap": ops.MAX, "upperBoundMap": ops.MIN},
    "affine.if": {"condition": ops.AND},
}
# For each kind of access: where its buffer stands among its operands, and whether it writes.
_ACCESSES = {
    "affine.load": (0, False),
    "affine.store": (1, True),
    "memref.load": (0, False),
    "memref.store": (1, True),
}


@dataclass(eq=False, kw_only=True)
class MapSite(Site):
    join: ops.Op | None
    symbols: set[Term]  # the variables that MLIR takes as symbols here

    def pieces(self, term: Term) -> list[tuple[Term, bool]] | None:
        """The results or constraints that make up `term`, each with whether it is an equality."""
        if self.join is ops.AND:
            return maps.constraints(term)
        return [(side, False) for side in (maps.sides(term, self.join) if self.join else [term])]

    def accepts(self, term: Term) -> bool:
        own = set(walk(self.term))  # any other value might not be a valid operand here
        pieces = self.pieces(term)
        return (
            pieces is not None
            and own.issuperset(variables(term))
            and all(maps.is_affine(piece, self.symbols, own) for piece, _ in pieces)
        )


@dataclass(eq=False)
class Use:
    """One map or set of an operation."""

    operation: Any
    attribute: str
    span: slice  # of its operands, among the operation's
    sites: list[MapSite] = field(default_factory=list)

    @property
    def operands(self) -> list[Any]:
        return list(self.operation.operands)[self.span]

    @property
    def structure(self) -> Any:
        return structure_of(self.operation.attributes[self.attribute])


def structure_of(attribute: Any) -> Any:
    """The map or set in an attribute."""
    if isinstance(attribute, ir.AffineMapAttr):
        return attribute.value
    return _set_of(attribute)


def _set_of(attribute: Any) -> Any:
    """The bindings cannot open a set attribute, so MLIR parses its constraints again as a map's results."""
    inputs, _, listed = str(attribute).removeprefix("affine_set<").removesuffix(">").partition(" : ")
    relations = [text.rsplit(" ", 2) for text in listed[1:-1].split(", ") if text]
    results = ir.Attribute.parse(f"affine_map<{inputs} -> ({', '.join(r[0] for r in relations)})>").value
    equalities = [relation[1] == "==" for relation in relations]
    return ir.IntegerSet.get(results.n_dims, results.n_symbols, list(results.results), equalities)


def terms_of(structure: Any, operands: list[Term], join: ops.Op | None) -> list[Term]:
    """What a map or set computes: one term if `join` joins its results, or else one for each."""
    dims, symbols = operands[: structure.n_dims], operands[structure.n_dims :]
    if join is ops.AND:
        slacks = [(maps.term_of(c.expr, dims, symbols), c.is_eq) for c in structure.constraints]
        terms = [make(ops.EQ if is_eq else ops.GE, slack, const(0)) for slack, is_eq in slacks] or [TRUE]
    else:
        terms = [maps.term_of(result, dims, symbols) for result in structure.results]
    return [fold(join, terms)] if join else terms


def position(location: Any) -> tuple[int, int]:
    """A line and a column; zeros for a location of another kind."""
    try:
        found = ir.FileLineColLoc(location)
    except ValueError:
        return 0, 0
    return found.start_line, found.start_col


def operators_in(structure: Any, join: ops.Op | None) -> Counter[str]:
    if join is ops.AND:
        counts = maps.count([constraint.expr for constraint in structure.constraints])
        return counts + Counter({"if": 1, "compare": len(structure.constraints)})
    counts = maps.count(list(structure.results))
    return counts + Counter({join.name: len(structure.results) - 1}) if join else counts


class Analysis:
    def __init__(self, module: Any) -> None:
        self.uses: list[Use] = []  # in the order of the text
        self.touches: list[Touched] = []
        self.values: dict[Term, Any] = {}
        self.root = Context()
        self._state = ir.AsmState(module.operation)
        self._terms: dict[Any, Term] = {}
        self._symbols: dict[Any, set[Term]] = {}  # those that a composed affine.apply takes as symbols
        self._steady: set[Any] = set()  # the blocks that run once in a call of their function
        self._regions(module.operation, self.root)

    def _regions(self, operation: Any, context: Context) -> None:
        for region in operation.regions:
            for block in region.blocks:
                if "function_type" in operation.attributes and len(region.blocks) == 1:
                    self._steady.add(block)
                self._block(block, context)

    def _block(self, block: Any, context: Context) -> None:
        for view in block.operations:
            context = self._operation(view.operation, context)

    def _operation(self, operation: Any, context: Context) -> Context:
        name = operation.name
        start = _ACCESSES[name][0] + 1 if name in _ACCESSES else 0
        terms: list[Term] = []
        for attribute, join in JOINS.get(name, {}).items():
            use = self._use(operation, attribute, join, start, context)
            terms += [site.term for site in use.sites]
            start = use.span.stop
        if name in _ACCESSES:
            place, writes = _ACCESSES[name]
            buffer, *indices = list(operation.operands)[place:]
            terms = terms if name in JOINS else [self._term(index) for index in indices]
            self.touches.append(Touched(self._name(buffer), writes, tuple(terms), context))
        elif name == "arith.constant" and _is_index(operation.result):
            self._terms[operation.result] = const(operation.attributes["value"].value)
        elif name == "affine.apply" and count_operators(terms[0]) <= _MOST_COMPOSED:
            self._terms[operation.result] = terms[0]
            self._symbols[operation.result] = self.uses[-1].sites[0].symbols
        elif name in ("affine.apply", "affine.min", "affine.max"):
            return context.let(self._term(operation.result), terms[0])
        elif name == "affine.if":
            for region, taken in zip(operation.regions, (True, False), strict=True):
                for block in region.blocks:
                    self._block(block, context.arm(terms[0], taken))
        elif operation.regions:
            inside = context
            for index, (low, end, step) in enumerate(self._ranges(operation, terms)):
                counter = self._term(operation.regions[0].blocks[0].arguments[index])
                last = const(end.value - 1) if end.op is ops.CONST else make(ops.SUB, end, const(1))
                inside = inside.loop(counter, low, last, step)
            self._regions(operation, inside)
        return context

    def _ranges(self, operation: Any, bounds: list[Term]) -> list[tuple[Term, ...]]:
        """The start, end and step of each counter, if `operation` is a loop."""
        attributes = operation.attributes
        if operation.name == "affine.for":
            return [(*bounds, const(attributes["step"].value))]
        if (
            operation.name == "scf.for"
            and _is_index(operation.operands[0])
            and "unsignedCmp" not in attributes
        ):
            return [tuple(self._term(value) for value in list(operation.operands)[:3])]
        if operation.name != "affine.parallel":
            return []
        operands = iter([self._term(value) for value in operation.operands])
        columns = []
        for side, join in (("lower", ops.MAX), ("upper", ops.MIN)):
            structure = attributes[f"{side}BoundsMap"].value
            dims, symbols = [*islice(operands, structure.n_dims)], [*islice(operands, structure.n_symbols)]
            results = iter([maps.term_of(result, dims, symbols) for result in structure.results])
            columns.append([fold(join, islice(results, size)) for size in attributes[f"{side}BoundsGroups"]])
        return list(zip(*columns, [const(step.value) for step in attributes["steps"]], strict=True))

    def _use(self, operation: Any, attribute: str, join: ops.Op | None, start: int, context: Context) -> Use:
        structure = structure_of(operation.attributes[attribute])
        use = Use(operation, attribute, slice(start, start + structure.n_inputs))
        operands = [self._term(value) for value in use.operands]
        symbols = operands[structure.n_dims :]
        taken_as_symbols = set(variables(*symbols)).union(*[self._symbols.get(v, ()) for v in use.operands])
        line = position(operation.location)[0]
        for term in terms_of(structure, operands, join):
            use.sites.append(MapSite(term, context, line, decides=True, join=join, symbols=taken_as_symbols))
        self.uses.append(use)
        return use

    def _term(self, value: Any) -> Term:
        if value not in self._terms:
            block = value.owner if isinstance(value.owner, ir.Block) else value.owner.operation.block
            variable = self.root.names.new(self._name(value), varies=block not in self._steady)
            self._terms[value], self.values[variable] = variable, value
        return self._terms[value]

    def _name(self, value: Any) -> str:
        return str(value.get_name(self._state)).removeprefix("%")


def _is_index(value: Any) -> bool:
    return isinstance(value.type, ir.IndexType)
