"""Removes the statements and choices that simplification has decided, and the lets that nothing uses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Mapping
from typing import Literal

from eqsat.programs.stmt import ir
from eqsat.programs.stmt.arithmetic import OPERATORS, operand_type
from eqsat.programs.stmt.ir import UNPACK, Expr, Module, Stmt, Symbol
from eqsat.programs.stmt.types import BOOL, HANDLE, MODELLED, value_range
from eqsat.terms.evaluate import INTEGERS

Trips = Literal[0, 1]


def truth(condition: Expr) -> bool | None:
    while condition.kind == "broadcast":
        condition = condition.args[0]
    return bool(condition.value) if condition.kind == "int" and condition.type == BOOL else None


class Pruner:
    def __init__(
        self, module: Module, trips: Mapping[Stmt, Trips], packs: Container[Expr], changes: Counter[str]
    ) -> None:
        self.module = module
        self.trips = trips  # of the loops that are known to run never or once
        self.packs = packs  # closures, whose members stay names
        self.changes = changes
        self.aliases: dict[Symbol, Expr] = {}  # lets of a literal or of another name

    def block(self, body: list[Stmt]) -> list[Stmt]:
        kept: list[Stmt] = []
        for statement in body:
            self._statement(statement, kept)
        return kept

    def _statement(self, statement: Stmt, kept: list[Stmt]) -> None:
        exprs, kind = statement.exprs, statement.kind
        for node in exprs:
            self._expr(node)
        if kind == "let":
            self._note_alias(statement.symbol, exprs[0])
        elif kind == "assert" and truth(exprs[0]):
            self.changes["asserts removed"] += 1
            return
        elif kind == "if" and (taken := truth(exprs[0])) is not None:
            self.changes["ifs removed"] += 1
            for inner in statement.blocks[0 if taken else 1]:
                self._statement(inner, kept)
            return
        elif statement in self.trips and not ir.has_effects(*exprs):
            self.changes["loops removed"] += 1
            if self.trips[statement]:
                for inner in [
                    Stmt("let", statement.line, exprs[:1], bound=statement.symbol),
                    *statement.blocks[0],
                ]:
                    self._statement(inner, kept)
            return
        statement.blocks = [self.block(inner) for inner in statement.blocks]
        kept.append(statement)

    def _note_alias(self, symbol: Symbol, value: Expr) -> None:
        if value.kind in ("name", "int") and value.type in MODELLED:
            self.aliases[symbol] = value

    def _expr(self, node: Expr) -> None:
        kind, args = node.kind, node.args
        if not args:
            if kind == "name" and node.symbol in self.aliases:
                node.become(self.aliases[node.symbol])
            return
        if node in self.packs:
            return
        self._expr(args[0])
        if kind == "let":
            self._note_alias(node.symbol, args[0])
        for arg in args[1:]:
            self._expr(arg)
        if kind == "load":
            if len(args) == 2 and truth(args[1]):
                args.pop()
        elif node.is_branch:
            self._branch(node)
        elif node.calls("require") and truth(args[0]):
            self.changes["asserts removed"] += 1
            node.become(args[1])
        elif kind == "select" and (taken := truth(args[0])) is not None:
            if not ir.has_effects(args[2 if taken else 1]):
                node.become(args[1 if taken else 2])
        elif (args[0].kind == "int" or args[-1].kind == "int") and operand_type(node):
            self._fold(node)

    def _branch(self, node: Expr) -> None:
        args, position = node.args, 0
        while position + 1 < len(args):
            taken = truth(args[position])
            if taken:
                args[position:] = [args[position + 1]]
            elif taken is not None and position + 2 < len(args):
                del args[position : position + 2]
            else:
                position += 2
        if len(args) == 1:
            node.become(args[0])

    def _fold(self, node: Expr) -> None:
        """Tidies up where a name has just become a literal."""
        args, meaning = node.args, OPERATORS[node.kind].meaning
        if meaning and all(arg.kind == "int" for arg in args):
            value = meaning(INTEGERS, *[arg.value for arg in args])
            low, high = value_range(node.type)
            if low <= value <= high:
                node.become(self.module.literal(value, node.type))
        elif node.kind in ("+", "*") or (node.kind == "-" and args[1].kind == "int"):
            literal, other = args if args[0].kind == "int" else args[::-1]
            if literal.value == (node.kind == "*"):
                node.become(other)


def drop_unused(body: list[Stmt], used: set[Symbol], changes: Counter[str]) -> list[Stmt]:
    """`body` without unused lets, and without the ifs and loops that this leaves empty. Adds to `used`."""
    kept = []
    for statement in reversed(body):
        statement.blocks = [drop_unused(inner, used, changes) for inner in statement.blocks]
        kind, exprs = statement.kind, statement.exprs
        if kind == "let" and _is_dead(statement.symbol, exprs[0], used):
            changes["lets removed"] += 1
        elif kind in ("if", "loop") and not any(statement.blocks) and not ir.has_effects(*exprs):
            changes[f"{kind}s removed"] += 1
        else:
            if kind == "let":
                used.discard(statement.symbol)
            elif kind == "free":
                used.add(statement.symbol)
            for node in exprs:
                _drop_unused_inside(node, used, changes)
            kept.append(statement)
    return kept[::-1]


def _is_dead(symbol: Symbol, value: Expr, used: set[Symbol]) -> bool:
    # Halide's back ends look some pointers up by name.
    return symbol not in used and (symbol.type != HANDLE or value.calls(UNPACK)) and not ir.has_effects(value)


def _drop_unused_inside(node: Expr, used: set[Symbol], changes: Counter[str]) -> None:
    if node.kind == "let":
        _drop_unused_inside(node.args[1], used, changes)
        if _is_dead(node.symbol, node.args[0], used):
            changes["lets removed"] += 1
            node.become(node.args[1])
        else:
            _drop_unused_inside(node.args[0], used, changes)
        return
    if node.kind == "name" or node.kind == "load":
        used.add(node.symbol)
    for arg in node.args:
        _drop_unused_inside(arg, used, changes)
