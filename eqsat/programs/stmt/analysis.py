"""Walks a .stmt file once, and notes each expression with the facts in scope."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, NamedTuple

from eqsat.limits import deep_recursion
from eqsat.programs.context import Context, Evaluated
from eqsat.programs.stmt.arithmetic import OPERATORS, ExprSite, Frame, is_widening, operand_type
from eqsat.programs.stmt.closures import Closure, Task, find_closures
from eqsat.programs.stmt.ir import Expr, Module, Stmt, Symbol
from eqsat.programs.stmt.types import BOOL, INT32, MODELLED, Type, value_range
from eqsat.terms import ops, types
from eqsat.terms.calls import CALLS
from eqsat.terms.term import Term, const, count_operators, make, substitute

# What the third operand of a loop is. None: either, so only what holds under both readings is used.
LoopBound = Literal["extent", "max"] | None

_HINTS = ("likely", "likely_if_innermost", "promise_clamped", "unsafe_promise_clamped")
_MOST_INLINED = 200  # operators in the value of a let expression, once its lets are written out


@dataclass
class Loop:
    outside: Context
    frame: Frame
    counter: Term
    first: Term
    bound: Term


class Touch(NamedTuple):
    access: Expr
    writes: bool
    context: Context


class Analysis:
    def __init__(self, module: Module, loop_bound: LoopBound) -> None:
        self.module = module
        self.loop_bound = loop_bound
        self.sites: dict[Expr, ExprSite] = {}  # inner expressions first
        self.loops: dict[Stmt, Loop] = {}
        self.touches: list[Touch] = []
        self.meanings: dict[Expr, Term] = {}  # of each outermost exact scalar
        self.opaque: dict[Term, Expr] = {}  # what each variable with no definition stands for
        self.definitions: dict[Symbol, Expr] = {}
        self.packed: dict[Symbol, Symbol] = {}  # what the caller calls each member of a closure
        self.closures: dict[Stmt, Closure] = {}  # of the tasks that were linked, inner ones first
        self.context = self.root = Context()
        self.frame = Frame(module)
        self.line = 0
        self._found = find_closures(module)
        self._variables: dict[Symbol, Term] = {}
        self._anonymous: set[Term] = set()  # the variables that stand for opaque values
        self._inlined: dict[Term, Term] = {}  # what stands for a local name outside its expression
        self._required: list[Term] = []  # by the statement being read, for those after it
        with deep_recursion:
            tasks = {task.function for closure in self._found.values() for task in closure.tasks}
            for function in module.functions:
                if function not in tasks:
                    self.context, self.frame = self.root, Frame(module)
                    self._block(function.body)

    def _block(self, body: list[Stmt]) -> None:
        outside = self.context
        for statement in body:
            self.line = statement.line
            self._statement(statement)
            self._settle()
        self.context = outside

    def _settle(self) -> None:
        """Operands have no order, so a `require` counts only once the whole expression is done."""
        for condition in self._required:
            self.context = self.context.assume(condition)
        self._required.clear()

    def _statement(self, statement: Stmt) -> None:
        exprs = statement.exprs
        match statement.kind:
            case "let":
                self._let(statement.symbol, exprs[0])
                if closure := self._found.get(statement):
                    for task in closure.tasks:
                        self._task(closure, task)
                    self.closures[statement] = closure
            case "assert":
                condition = self._condition(exprs[0])
                self._lazily(exprs[1], condition, taken=False)
                self._required += [condition] if condition else []
            case "store":
                self._access(exprs[0], writes=True)
                if len(exprs[0].args) == 1:
                    self._value(exprs[1])
                else:
                    self._lazily(exprs[1], None)
            case "if":
                condition = self._condition(exprs[0])
                self._settle()
                outside = self.context
                for arm, taken in zip(statement.blocks, (True, False), strict=True):
                    self.context = outside.arm(condition, taken) if condition and arm else outside
                    self._block(arm)
                self.context = outside
            case "loop":
                self._loop(statement)
            case _:
                for node in exprs:
                    self._lazily(node, None)  # an allocation under a condition may compute nothing
                for block in statement.blocks:
                    self._block(block)

    def _let(self, symbol: Symbol, node: Expr) -> None:
        self.definitions[symbol] = node
        value = self._value(node)
        if symbol.type not in MODELLED:
            return
        variable = self._declare(symbol, varies=self.context.depth > 0)
        if value in self._anonymous:  # the let gives an opaque value its name
            self.opaque[variable] = node
            known = self.context.names.variables[value]
            if known.low:
                self.context = self.context.within(variable, known.low, known.high)
        elif value:
            self.context = self.context.let(variable, value)
            if site := self.sites.get(node):
                self.context.names.variables[variable].computed = Evaluated(site.term, site.integer.bits)

    def _loop(self, statement: Stmt) -> None:
        for node in statement.exprs:
            self._value(node)
        self._settle()
        first, bound = map(self._bound, statement.exprs)
        counter = self._declare(statement.symbol, varies=True)
        if self.loop_bound == "extent":
            self.context = self.context.evaluating(make(ops.ADD, first, bound), 32)
        outside = self.context
        self.loops[statement] = Loop(outside, self.frame, counter, first, bound)
        self.context = outside.loop(counter, first, last_iteration(first, bound, self.loop_bound))
        self._block(statement.blocks[0])
        self.context = outside

    def _task(self, closure: Closure, task: Task) -> None:
        self._settle()
        outside, caller = self.context, self.frame
        first, extent = self._bound(task.first), self._bound(task.extent)
        shared = {}
        for let, member in task.unpacked:
            self.packed[let.symbol] = member.symbol
            if let.symbol.type in MODELLED and let.symbol.type == member.symbol.type:
                shared[let.symbol] = self._variable(member.symbol)
        self._variables.update(shared)
        self.frame = Frame(self.module, {v: s for s, v in shared.items()}, (caller, closure, task))
        start = self._declare(task.function.parameters[1], varies=True)
        self.context = outside.loop(start, first, last_iteration(first, extent, "extent"))
        if task.sliced:  # the runtime hands out the iterations in slices, none of them empty
            length = self._declare(task.function.parameters[2], varies=True)
            self.context = self.context.within(
                length, None, make(ops.SUB, make(ops.ADD, first, extent), start)
            )
        self._block(task.function.body[1 + len(task.unpacked) :])
        self.context, self.frame = outside, caller

    def _bound(self, node: Expr) -> Term:
        return self.meanings[node] if node.type == INT32 else self._unnamed(INT32)

    def _declare(self, symbol: Symbol, varies: bool) -> Term:
        variable = self._variables[symbol] = self._new(symbol.spelling, symbol.type, varies)
        self.frame.symbols[variable] = symbol
        return variable

    def _variable(self, symbol: Symbol) -> Term:
        return self._variables.get(symbol) or self._declare(symbol, varies=False)

    def _new(self, spelling: str, type_: Type, varies: bool) -> Term:
        if type_ == BOOL:
            return self.context.names.new(spelling, types.BOOL, None, varies)
        return self.context.names.new(spelling, types.INT, type_.bits, varies)

    def _unnamed(self, type_: Type) -> Term:
        variable = self._new("_v", type_, varies=True)
        self._anonymous.add(variable)
        return variable

    def _condition(self, node: Expr) -> Term | None:
        """Reads a condition, and returns it unless it differs from lane to lane."""
        while node.kind == "broadcast":
            node = node.args[0]
        value = self._value(node, decides=True)
        return value if node.type == BOOL else None

    def _lazily(self, node: Expr, condition: Term | None, taken: bool = True) -> Term | None:
        """Reads an operand that may go unevaluated: nothing learnt inside it holds outside."""
        outside, required = self.context, len(self._required)
        if condition and node.args:
            self.context = outside.arm(condition, taken)
        value = self._value(node)
        self.context = outside
        del self._required[required:]
        return value

    def _value(self, node: Expr, decides: bool = False) -> Term | None:
        """Reads an outermost expression. If it is an exact scalar, returns what facts may say that it is."""
        if node.type not in MODELLED:
            self._operands(node)
            return None
        computed = operand_type(node)
        if computed or is_widening(node) or (decides and node.kind == "name" and node.type == BOOL):
            bits = max(node.type.bits, computed.bits if computed and node.kind != "select" else 0, 32)
            site = ExprSite(const(0), self.context, self.line, bits, decides, node=node, frame=self.frame)
            site.term = self._term(node, site)
            site.context = self.context
            self.sites[node] = site
            self.context = self.context.evaluating(site.term, bits)
            value = substitute(site.term, self._inlined) if site.opaque else site.term
        else:
            value = self._leaf(node) or self._opaque(node)
        self.meanings[node] = value
        return value

    def _leaf(self, node: Expr) -> Term | None:
        if node.kind == "int":
            return const(bool(node.value) if node.type == BOOL else node.value)
        if node.kind == "name" and node.type == node.symbol.type:
            return self._variable(node.symbol)
        return None

    def _term(self, node: Expr, site: ExprSite, widened: bool = False) -> Term:
        if not node.args and (leaf := self._leaf(node)):
            return leaf
        computed = operand_type(node)
        if computed and (computed in (BOOL, site.integer) or (widened and computed == INT32)):
            return make(OPERATORS[node.kind], *[self._term(arg, site, widened) for arg in node.args])
        if site.bits == 64 and is_widening(node):
            return self._term(node.args[0], site, widened=True)
        value = self._value(node) if computed else self._opaque(node)
        assert value is not None
        stand_in = value
        if value not in self._anonymous or value in site.opaque:
            stand_in = self._unnamed(node.type)
            self._inlined[stand_in] = value
            self.context = self.context.let(stand_in, value)
        site.opaque[stand_in] = node
        return stand_in

    def _opaque(self, node: Expr) -> Term:
        """The value of an exact scalar that is no operator: a name of its own, unless more is known."""
        if value := self._operands(node):
            return value
        unnamed = self._unnamed(node.type)
        self.opaque[unnamed] = node
        if node.type != BOOL and (known := narrow_range(node)):
            self.context = self.context.within(unnamed, const(known[0]), const(known[1]))
        return unnamed

    def _operands(self, node: Expr) -> Term | None:
        """Reads what stands inside `node`. Returns its value where it only passes an operand on."""
        args = node.args
        if node.kind == "load":
            self._access(node, writes=False)
        elif node.kind == "let":
            return self._lets(node)
        elif node.is_branch:
            return self._branch(node)
        elif node.calls("require"):
            condition = self._condition(args[0])
            value = self._lazily(args[1], condition)
            self._lazily(args[2], condition, taken=False)
            self._required += [condition] if condition else []
            return value if args[1].type == node.type else None
        else:
            values = [self._value(arg) for arg in args]
            if node.kind == "call" and node.text in _HINTS and args and args[0].type == node.type:
                return values[0]
        return None

    def _access(self, node: Expr, writes: bool) -> None:
        if len(node.args) == 1:
            self._value(node.args[0])
            self.touches.append(Touch(node, writes, self.context))
        else:
            condition = self._condition(node.args[1])
            self._lazily(node.args[0], condition)
            self.touches.append(
                Touch(node, writes, self.context.arm(condition) if condition else self.context)
            )

    def _branch(self, node: Expr) -> Term | None:
        """Each arm knows its own condition, and that the earlier ones failed."""
        args, after, required = node.args, self.context, 0
        operands = []
        for position in range(0, len(args) - 1, 2):
            condition = self._condition(args[position])
            if not position:
                after, required = self.context, len(self._required)
            operands += [condition, self._lazily(args[position + 1], condition)]
            if condition:
                self.context = self.context.arm(condition, taken=False)
        operands.append(self._value(args[-1]) if len(args) % 2 else None)
        self.context = after
        del self._required[required:]
        is_exact = all(operands) and all(arm.type == node.type for arm in (*args[1::2], args[-1]))
        return CALLS["branch"].build(*operands) if is_exact else None

    def _lets(self, node: Expr) -> Term | None:
        outside, required, bound = self.context, len(self._required), []
        while node.kind == "let":
            self._let(node.symbol, node.args[0])
            bound.append(node.symbol)
            node = node.args[1]
        value = self._value(node)
        self.context = outside
        for symbol in bound:
            if variable := self._variables.get(symbol):
                definition = self.context.names.variables[variable].definition
                hidden = substitute(definition, self._inlined) if definition else self._unnamed(symbol.type)
                self._inlined[variable] = hidden
        self._required[required:] = [substitute(term, self._inlined) for term in self._required[required:]]
        value = value and substitute(value, self._inlined)
        return value if value and count_operators(value) <= _MOST_INLINED else None


def last_iteration(first: Term, bound: Term, loop_bound: LoopBound) -> Term:
    if loop_bound == "max":
        return bound
    if first.op is ops.CONST:
        beyond = first.value - 1 if loop_bound else max(first.value - 1, 0)
        if bound.op is ops.CONST:
            return const(bound.value + beyond)
        return make(ops.ADD, bound, const(beyond)) if beyond else bound
    start = make(ops.SUB, first, const(1))
    return make(ops.ADD, bound, start if loop_bound else make(ops.MAX, start, const(0)))


def narrow_range(node: Expr) -> tuple[int, int] | None:
    """The values of a cast from a narrower integer."""
    if node.kind == "cast" and not node.text.startswith("reinterpret"):
        source = node.args[0].type
        if source.code in ("int", "uint") and source.bits < node.type.bits:
            return value_range(source)
    return None
