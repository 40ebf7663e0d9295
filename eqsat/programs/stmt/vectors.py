"""Rewrites the fixed-point vector arithmetic of a .stmt file into the cheapest form that a target has."""

from __future__ import annotations

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from eqsat.api.fixed_point import select_many
from eqsat.api.scope import Scope
from eqsat.engine.facts import Facts
from eqsat.engine.query import Query
from eqsat.errors import EqsatError
from eqsat.programs.stmt import ir
from eqsat.programs.stmt.arithmetic import KINDS, OPERATORS
from eqsat.programs.stmt.ir import Expr, Module, Stmt, Symbol
from eqsat.programs.stmt.types import BOOL, Type
from eqsat.terms import ops, typed, types
from eqsat.terms.intrinsics import CAST, DEFINITIONS, SATURATING_CAST
from eqsat.terms.targets import kind_of
from eqsat.terms.term import Term, const, make, var, walk
from eqsat.terms.widths import shaped

_BITWISE = {"&": "bitwise_and", "|": "bitwise_or", "^": "bitwise_xor", "~": "bitwise_not"}


def _lane_type(type_: Type) -> types.Type | None:
    if type_.lanes < 2 or type_.code not in ("int", "uint"):
        return None
    return types.BOOL if type_.with_lanes(1) == BOOL else shaped(type_.bits, type_.code == "int")


def _halide_type(type_: types.Type, lanes: int) -> Type:
    element = BOOL if type_ is types.BOOL else Type("int" if type_.signed else "uint", type_.bits)
    return element.with_lanes(lanes)


def _is_operation(node: Expr) -> bool:
    """Whether `node` works lane by lane on integers."""
    named = node.kind == "call" and (node.text in DEFINITIONS or node.text == SATURATING_CAST)
    if not (named or node.kind in OPERATORS or node.kind in _BITWISE or node.kind == "cast") or not node.args:
        return False
    return all(_lane_type(n.type) and n.type.lanes == node.type.lanes for n in (node, *node.args))


@dataclass(eq=False)
class _Kernel:
    """A largest tree of such operations, as a term over one lane."""

    node: Expr
    inlinable: dict[Symbol, Expr]
    leaves: dict[Term, Expr] = field(default_factory=dict)
    _variables: dict[object, Term] = field(default_factory=dict)

    def term(self, node: Expr) -> Term:
        type_ = _lane_type(node.type)
        assert type_ is not None
        if node.kind == "name" and node.symbol in self.inlinable:
            return self.term(self.inlinable[node.symbol])
        if _is_operation(node):
            return _applied(node, type_, [self.term(arg) for arg in node.args])
        scalar = node.args[0] if node.kind == "broadcast" else node
        if scalar.kind == "int":
            return const(scalar.value, type_)
        key = (scalar.symbol, type_) if scalar.kind == "name" else node
        variable = self._variables.setdefault(key, var(f"v{len(self._variables)}", type_))
        self.leaves[variable] = node
        return variable


def _applied(node: Expr, type_: types.Type, args: list[Term]) -> Term:
    kind = _BITWISE.get(node.kind) or node.text
    if node.kind in OPERATORS:
        term = make(OPERATORS[node.kind], *args)
    elif node.kind == "cast" or kind == SATURATING_CAST:
        keeps_bits = not node.text.startswith("reinterpret") or type_.bits == args[0].type.bits
        if type_ is types.BOOL or len(args) != 1 or not keeps_bits:
            raise EqsatError("not a cast between integers")
        term = typed.cast(type_, args[0], CAST if node.kind == "cast" else SATURATING_CAST)
    elif len(args) == len(DEFINITIONS[kind].operands.split()):
        term = typed.apply(kind, *args)
    else:
        raise EqsatError("the wrong number of operands")
    if term.type is not type_:
        raise EqsatError("not the type that its operands give")
    return term


class VectorRewriter:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.kernels: list[tuple[_Kernel, Term]] = []
        body = [statement for function in module.functions for statement in function.body]
        self._uses = Counter(node.symbol for node in ir.all_nodes(body) if node.kind == "name")
        for function in module.functions:
            self._block(function.body)

    def run(self, scope: Scope, target: str, changes: Counter[str], checked: Counter[str]) -> None:
        distinct = list(dict.fromkeys(term for _, term in self.kernels))
        queries = [Query(term, Facts(), scope.dialect) for term in distinct]
        results = dict(
            zip(distinct, select_many(scope, queries, target, False, no_overflow=True), strict=True)
        )
        for kernel, term in self.kernels:
            result = results[term]
            if result.term is not term and (written := self._written(kernel, result.term)):
                changes["vector expressions rewritten"] += 1
                checked.update([result.checked] if result.checked else [])
                kernel.node.become(written)

    def _block(self, body: list[Stmt]) -> None:
        inlinable: dict[Symbol, Expr] = {}  # of this block only, so that no work moves into a loop
        for statement in body:
            for node in statement.exprs:
                self._expr(node, inlinable)
            if statement.kind == "let":
                self._let(statement.symbol, statement.exprs[0], inlinable)
            for inner in statement.blocks:
                self._block(inner)

    def _let(self, symbol: Symbol, value: Expr, inlinable: dict[Symbol, Expr]) -> None:
        """A let with one use may hide half of a pattern."""
        if self._uses[symbol] == 1 and _is_operation(value) and value.type == symbol.type:
            parts = ir.nodes(value)
            if all(_is_operation(part) or part.kind in ("name", "int", "broadcast") for part in parts):
                inlinable[symbol] = value

    def _expr(self, node: Expr, inlinable: dict[Symbol, Expr]) -> None:
        if node.kind == "let":
            self._expr(node.args[0], inlinable)
            self._let(node.symbol, node.args[0], inlinable)
            self._expr(node.args[1], inlinable)
        elif _is_operation(node):
            kernel, parts = _Kernel(node, inlinable), [node]
            for part in parts:
                if _is_operation(part):
                    parts += part.args
                else:
                    self._expr(part, inlinable)
            with suppress(EqsatError):  # types that Halide would not have written
                term = kernel.term(node)
                # Halide's back ends look for ramps in addresses and predicates, so those keep their form.
                if not any(leaf.kind == "ramp" for leaf in kernel.leaves.values()):
                    self.kernels.append((kernel, term))
        elif node.kind != "load":
            for arg in node.args:
                self._expr(arg, inlinable)

    def _written(self, kernel: _Kernel, result: Term) -> Expr | None:
        """None if a load would be lost or a call could change its turn."""
        order, lanes = walk(result), kernel.node.type.lanes
        uses = Counter([result, *[arg for term in order for arg in term.args]])
        if any(part.is_impure_call for part in ir.nodes(*kernel.leaves.values())):
            return None
        if any(not uses[variable] and ir.has_effects(leaf) for variable, leaf in kernel.leaves.items()):
            return None
        nodes: dict[Term, Expr] = {}
        lets: list[tuple[Symbol, Expr]] = []
        for term in order:
            type_ = _halide_type(term.type, lanes)
            if term.op is ops.VAR:
                node: Expr | None = kernel.leaves[term]
            else:
                node = self._operation(term, type_, [nodes[arg].copy() for arg in term.args])
            if node is None:
                return None
            scalar = node.args[0] if node.kind == "broadcast" else node
            if uses[term] > 1 and scalar.args:
                lets.append((Symbol(self.module.new_spelling("v"), type_), node))
                node = ir.name(lets[-1][0])
            nodes[term] = node
        written = nodes[result]
        for symbol, value in reversed(lets):
            written = ir.let(symbol, value, written)
        return written

    def _operation(self, term: Term, type_: Type, args: list[Expr]) -> Expr | None:
        kind, plain = kind_of(term), term.op.plain
        if term.op is ops.CONST or plain is ops.NEG:
            literal = self.module.literal(term.value or 0, type_.with_lanes(1))
            broadcast = Expr("broadcast", type_, [literal], f"x{type_.lanes}")
            return Expr("-", type_, [broadcast, *args]) if args else broadcast
        if plain in KINDS:
            return Expr(KINDS[plain], type_, args)
        if kind == CAST:
            return ir.cast(type_, args[0])
        return ir.call(kind, type_, args) if kind in DEFINITIONS or kind == SATURATING_CAST else None
