"""Computes repeated arithmetic once, in a let where it first occurs, so nothing leaves an arm or a loop."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Hashable
from dataclasses import dataclass

from eqsat.programs.stmt import ir
from eqsat.programs.stmt.arithmetic import is_widening, operand_type
from eqsat.programs.stmt.ir import Expr, Module, Stmt, Symbol


@dataclass(slots=True)
class _Occurrence:
    node: Expr
    symbol: Symbol | None = None  # once it has a name
    value: Expr | None = None  # if that name needs a let


class Sharer:
    """For one function."""

    def __init__(self, module: Module, starts: Container[Stmt], changes: Counter[str]) -> None:
        self.module = module
        self.starts = starts  # of parallel tasks, which stay next to their closures
        self.changes = changes
        self._numbers: dict[Hashable, int] = {}
        self._number_of: dict[Expr, int] = {}
        self._repeats: dict[Symbol, Symbol] = {}  # for a let that repeats another, that other
        self._available: dict[int, _Occurrence] = {}  # in the order they were met

    def block(self, body: list[Stmt]) -> list[Stmt]:
        outside = len(self._available)
        occurrences: list[list[_Occurrence]] = []
        for statement in body:
            occurrences.append([])
            own = occurrences[-2 if statement in self.starts else -1]
            for position, node in enumerate(statement.exprs):
                self._number(node)
                if statement.is_lazy_operand(position):
                    self._arm(node)
                else:
                    self._expr(node, own, statement.bound if statement.kind == "let" else None)
            if statement.kind == "let" and statement.exprs[0] in self._number_of:
                self._note_repeat(statement.symbol, statement.exprs[0])
            statement.blocks = [self.block(inner) for inner in statement.blocks]
        self._forget(outside)
        shared = []
        for statement, own in zip(body, occurrences, strict=True):
            shared += [Stmt("let", statement.line, [o.value], bound=o.symbol) for o in own if o.value]
            shared.append(statement)
        return shared

    def _note_repeat(self, symbol: Symbol, value: Expr) -> None:
        if value.kind == "name":
            self._repeats[symbol] = value.symbol

    def _number(self, node: Expr) -> int | None:
        """Gives equal numbers to equal exact arithmetic, and none to anything else."""
        if not node.args:
            if node.kind == "name":
                node.symbol = self._repeats.get(node.symbol, node.symbol)
            key: Hashable = node.symbol if node.kind == "name" else node.text
            return self._numbers.setdefault(key, len(self._numbers))
        operands = [self._number(arg) for arg in node.args]
        if None in operands or not (operand_type(node) or is_widening(node)):
            return None
        number = self._number_of[node] = self._numbers.setdefault((node.kind, *operands), len(self._numbers))
        return number

    def _expr(self, node: Expr, own: list[_Occurrence], symbol: Symbol | None = None) -> None:
        number = self._number_of.get(node)
        if number is not None and number in self._available:
            node.become(ir.name(self._name(self._available[number])))
        elif node.kind == "let":
            outside = len(self._available)
            self._expr(node.args[0], own, node.symbol)
            self._arm(node.args[1])
            if self._number_of.get(node.args[0]) in self._available and len(self._available) > outside:
                self._available.popitem()  # its name ends here
        else:
            for position, arg in enumerate(node.args):
                if arg.args and node.is_lazy_operand(position):
                    self._arm(arg)
                elif arg.args:
                    self._expr(arg, own)
            if number is not None and node.kind != "cast":
                own.append(self._available.setdefault(number, _Occurrence(node, symbol)))

    def _arm(self, node: Expr) -> None:
        """An operand whose repeats are named inside it."""
        outside = len(self._available)
        own: list[_Occurrence] = []
        self._expr(node, own)
        self._forget(outside)
        for occurrence in reversed(own):
            if occurrence.symbol and occurrence.value:
                node.become(ir.let(occurrence.symbol, occurrence.value, node.copy()))

    def _name(self, first: _Occurrence) -> Symbol:
        if first.symbol is None:
            self.changes["lets added"] += 1
            first.symbol, first.value = (
                Symbol(self.module.new_spelling("s"), first.node.type),
                first.node.copy(),
            )
            first.node.become(ir.name(first.symbol))
        return first.symbol

    def _forget(self, size: int) -> None:
        while len(self._available) > size:
            self._available.popitem()
