"""Converts between Halide's exact scalar arithmetic and terms."""

from __future__ import annotations

from dataclasses import dataclass, field

from eqsat.programs.site import Site
from eqsat.programs.stmt import ir
from eqsat.programs.stmt.closures import Closure, Task
from eqsat.programs.stmt.ir import Expr, Module, Symbol
from eqsat.programs.stmt.types import BOOL, INT32, INT64, Type, value_range
from eqsat.terms import ops, types
from eqsat.terms.term import Term, walk

OPERATORS = {
    **{
        op.symbol: op
        for op in ops.OPS.values()
        if op.symbol and op.symbol in ["+", "*", "<", "<=", ">", ">=", "==", "!=", "&&", "||", "!"]
    },
    "-": ops.SUB,
    "/": ops.EUCLID_DIV,
    "%": ops.EUCLID_MOD,
    "min": ops.MIN,
    "max": ops.MAX,
    "select": ops.SELECT,
}
KINDS = {op: kind for kind, op in OPERATORS.items()}


def operand_type(node: Expr) -> Type | None:
    """The type that `node` computes in, or None unless it is an operator that terms model."""
    kind, args = node.kind, node.args
    if kind not in OPERATORS:
        return None
    type_ = args[-1].type
    if kind in ("&&", "||", "!"):
        fits = type_ == BOOL == args[0].type
    elif kind == "select":
        fits = args[0].type == BOOL and type_ == args[1].type and type_ in (INT32, INT64, BOOL)
    else:
        fits = type_ == args[0].type and (type_ in (INT32, INT64) or (type_ == BOOL and kind in ("==", "!=")))
    return type_ if fits else None


def is_widening(node: Expr) -> bool:
    return node.kind == "cast" and node.text == "int64" and node.args[0].type == INT32


@dataclass(eq=False)
class Frame:
    """The names that one function can use: its own, and through its closure those of its caller."""

    module: Module
    symbols: dict[Term, Symbol] = field(default_factory=dict)
    caller: tuple[Frame, Closure, Task] | None = None

    def reaches(self, variable: Term) -> bool:
        return variable in self.symbols or (self.caller is not None and self.caller[0].reaches(variable))

    def symbol(self, variable: Term) -> Symbol:
        if variable not in self.symbols and self.caller:
            outside, closure, task = self.caller
            self.symbols[variable] = closure.add(task, outside.symbol(variable), self.module)
        return self.symbols[variable]


@dataclass(eq=False, kw_only=True)
class ExprSite(Site):
    node: Expr
    frame: Frame
    opaque: dict[Term, Expr] = field(default_factory=dict)  # the operands that stand in the term as names

    def accepts(self, term: Term) -> bool:
        low, high = value_range(self.integer)
        variables = self.context.names.variables
        for part in walk(term):
            if part.op is ops.VAR:
                if part not in self.opaque and not self.frame.reaches(part):
                    return False
                if (variables[part].bits or 0) > self.integer.bits:
                    return False
            elif part.op is ops.CONST:
                if not low <= part.value <= high:
                    return False
            elif part.op not in KINDS and part.op is not ops.NEG:
                return False
        return not self.opaque or self._keeps_effects(term)

    def _keeps_effects(self, term: Term) -> bool:
        """Whether no opaque operand is copied, no load or call is lost, and calls keep their order."""
        used, stack = [], [term]
        while stack:
            part = stack.pop()
            stack += reversed(part.args)
            if part in self.opaque:
                used.append(part)
        distinct = set(used)
        effects = [name for name, node in self.opaque.items() if ir.has_effects(node)]
        if len(distinct) < len(used) or not distinct.issuperset(effects):
            return False
        ordered = any(node.is_impure_call for node in ir.nodes(*self.opaque.values()))
        return not ordered or [name for name in used if name in set(effects)] == effects

    @property
    def integer(self) -> Type:
        return INT64 if self.bits == 64 else INT32

    def written(self, term: Term) -> Expr:
        """`term`, which this site accepts, as Halide's IR."""
        module, integer = self.frame.module, self.integer
        type_ = BOOL if term.type is types.BOOL else integer
        if term.op is ops.CONST:
            return module.literal(term.value, type_)
        if term.op is ops.VAR:
            node = self.opaque.get(term) or ir.name(self.frame.symbol(term))
            return ir.cast(INT64, node) if type_ == INT64 and node.type == INT32 else node
        args = [self.written(arg) for arg in term.args]
        if term.op is ops.NEG:
            return Expr("-", type_, [module.literal(0, type_), *args])
        return Expr(KINDS[term.op], type_, args)
