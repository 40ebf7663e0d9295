"""Writes a .stmt file the way Halide's IRPrinter does."""

from __future__ import annotations

from eqsat.limits import deep_recursion
from eqsat.programs.stmt.ir import LEVELS, Expr, Function, Module, Stmt

_INFIX = {operator: operator if operator in "*/" else f" {operator} " for operator in LEVELS}
_INDENTED_TWICE = ("atomic", "hoisted_storage", "streaming_")


@deep_recursion
def show_stmt(module: Module) -> str:
    printer = _Printer()
    for item in module.items:
        if isinstance(item, Function):
            printer.function(item)
        else:
            printer.write(item + "\n")
    return "".join(printer.pieces)


class _Operand:
    """Fills `{}` in a statement's text with parentheses, and `{!s}` without."""

    def __init__(self, node: Expr) -> None:
        self.node = node

    def __format__(self, _: str) -> str:
        return show_expr(self.node, bare=False)

    def __str__(self) -> str:
        return show_expr(self.node)


def show_expr(node: Expr, bare: bool = True) -> str:
    printer = _Printer()
    printer.expr(node, bare)
    return "".join(printer.pieces)


class _Printer:
    def __init__(self) -> None:
        self.pieces: list[str] = []
        self.write = self.pieces.append

    def function(self, function: Function) -> None:
        if function.linkage:
            parameters = ", ".join(parameter.spelling for parameter in function.parameters)
            self.write(f"{function.linkage} func {function.name} ({parameters}) {{\n")
        self.block(function.body, "")
        if function.linkage:
            self.write("}\n\n\n")

    def block(self, body: list[Stmt], indent: str) -> None:
        for statement in body:
            self.write(indent)
            self.statement(statement, indent)
            self.write("\n")

    def braced(self, body: list[Stmt], indent: str, step: str = " ") -> None:
        self.write("{\n")
        self.block(body, indent + step)
        self.write(indent + "}")

    def statement(self, statement: Stmt, indent: str) -> None:
        write, exprs = self.write, statement.exprs
        match statement.kind:
            case "let":
                write(f"let {statement.symbol.spelling} = ")
                self.expr(exprs[0], True)
            case "store":
                self.store(exprs[0], exprs[1], indent)
            case "evaluate":
                self.expr(exprs[0], True)
            case "assert":
                self.listed("assert(", exprs)
            case "loop":
                self.listed(f"{statement.text} ({statement.symbol.spelling}, ", exprs, ") ")
                self.braced(statement.blocks[0], indent)
            case "if":
                self.listed("if (", exprs, ") ")
                then, otherwise = statement.blocks
                self.braced(then, indent)
                if otherwise:
                    write(" else ")
                    if len(otherwise) == 1 and otherwise[0].kind == "if":
                        self.statement(otherwise[0], indent)
                    else:
                        self.braced(otherwise, indent)
            case "allocate":
                spelling = statement.symbol.spelling
                text = statement.text.format(*map(_Operand, exprs), name=spelling)
                write(f"allocate {spelling}" + text.replace("\n", "\n" + indent))
            case "free":
                write(f"free {statement.symbol.spelling}")
            case "fork":
                write("fork ")
                for task in statement.blocks:
                    self.braced(task, indent)
                    write(" ")
            case _:
                write(statement.text.format(*[show_expr(node) for node in exprs]) + " ")
                step = "  " if statement.text.startswith(_INDENTED_TWICE) else " "
                self.braced(statement.blocks[0], indent, step)

    def store(self, target: Expr, value: Expr, indent: str) -> None:
        if len(target.args) == 2:
            indent += " "
            self.listed("predicate (", target.args[1:], ")\n" + indent)
        self.access(target)
        self.write(" = ")
        on_own_lines = value.kind == "let"
        while value.kind == "let":
            self.listed(f"\n{indent}  let {value.symbol.spelling} = ", value.args[:1], " in")
            value = value.args[1]
        if on_own_lines:
            self.listed(f"\n{indent}  ", [value], "\n")
        else:
            self.expr(value, True)

    def listed(self, opening: str, args: list[Expr], closing: str = ")") -> None:
        self.write(opening)
        for position, arg in enumerate(args):
            if position:
                self.write(", ")
            self.expr(arg, True)
        self.write(closing)

    def access(self, node: Expr) -> None:
        self.listed(f"{node.prefix}{node.symbol.spelling}[", node.args[:1], node.text + "]")

    def expr(self, node: Expr, bare: bool) -> None:
        write, kind, args = self.write, node.kind, node.args
        if kind == "name":
            write(node.prefix + node.symbol.spelling)
        elif kind == "int" or kind == "literal":
            write(node.text)
        elif kind in _INFIX or kind == "let" or (kind == "load" and len(args) == 2):
            if not bare:
                write("(")
            if kind == "load":
                self.access(node)
                write(" if ")
            else:
                if kind == "let":
                    write(f"let {node.symbol.spelling} = ")
                self.expr(args[0], False)
                write(_INFIX.get(kind, " in "))
            self.expr(args[1], False)
            if not bare:
                write(")")
        elif kind == "load":
            self.access(node)
        elif kind == "!":
            write("!")
            self.expr(args[0], False)
        else:
            self.listed(f"{node.prefix}{node.text or kind}(", args)
