"""Renames each binding that a pass has moved in between another one and its use."""

from __future__ import annotations

from collections import defaultdict

from eqsat.programs.stmt.ir import Expr, Module, Stmt, Symbol


class Renamer:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.scope: defaultdict[str, list[Symbol]] = defaultdict(list)

    def block(self, body: list[Stmt], counter: Symbol | None = None) -> None:
        bound = [counter] if counter else []
        if counter:
            self._bind(counter)
        for statement in body:
            for node in statement.exprs:
                self._expr(node)
            if statement.kind in ("let", "allocate"):
                bound.append(self._bind(statement.symbol))
            elif statement.kind == "free":
                self._use(statement.symbol)
            for inner in statement.blocks:
                self.block(inner, statement.bound)
        for symbol in reversed(bound):
            self._unbind(symbol)

    def _expr(self, node: Expr) -> None:
        if node.kind == "let":
            self._expr(node.args[0])
            self._bind(node.symbol)
            self._expr(node.args[1])
            self._unbind(node.symbol)
            return
        if node.kind == "name" or node.kind == "load":
            self._use(node.symbol)
        for arg in node.args:
            self._expr(arg)

    def _bind(self, symbol: Symbol) -> Symbol:
        self.scope[symbol.spelling].append(symbol)
        return symbol

    def _unbind(self, symbol: Symbol) -> None:
        if self.scope[symbol.spelling]:  # empty if it was renamed
            self.scope[symbol.spelling].pop()

    def _use(self, symbol: Symbol) -> None:
        bindings = self.scope[symbol.spelling]
        while bindings and bindings[-1] is not symbol:
            bindings.pop().spelling = self.module.new_spelling(f"{symbol.spelling}$")
