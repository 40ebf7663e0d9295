"""Reads the functions and statements of a .stmt file."""

from __future__ import annotations

import re

from eqsat.limits import deep_recursion
from eqsat.programs.stmt.expressions import END, ExpressionReader
from eqsat.programs.stmt.ir import LOOPS, Expr, Function, Module, Stmt, Symbol
from eqsat.programs.stmt.types import HANDLE, INT32, numeric_type

_FUNCTION = re.compile(r"\s*(external\w*|internal)\s+func\s+([^\s(]+)\s*\(([^()]*)\)\s*\{\s*")
_HEADER = re.compile(r"\s*(?:(module\s+name=.*\S)|(buffer\s+\S+\s*=\s*\{(\.\.\.\})?))\s*")
_NAMED_NESTS = ("atomic", "hoisted_storage", "streaming_store", "streaming_loads")
_ALLOCATORS = ("custom_new", "custom_delete")
_UNLOWERED = "this is from before Halide flattens storage; write the file with compile_to_lowered_stmt"


@deep_recursion
def read_stmt(text: str, origin: str = "<stmt>") -> Module:
    """The tree of a .stmt file, or of bare statements; raises SourceError at what it cannot read."""
    return _Reader(text, origin).whole()


class _Reader(ExpressionReader):
    def whole(self) -> Module:
        items = self.module.items
        while self.next_line():
            line = self.lines[self.line - 1]
            if header := _HEADER.fullmatch(line):
                items.append(
                    header[1] or (header[2] if header[3] else self.embedded_source(header[2])) + "\n"
                )
            elif function := _FUNCTION.fullmatch(line):
                parameters = [Symbol(name, INT32) for name in function[3].replace(",", " ").split()]
                self.free = {parameter.spelling: parameter for parameter in parameters}
                self.module.spellings.update(self.free)
                items.append(
                    Function(function[1], function[2], parameters, self.block(), [*self.free.values()])
                )
                self.end_of_line()
            else:
                self.line -= 1
                self.free = {}
                items.append(Function("", "", [], self.block(braced=False), [*self.free.values()]))
        return self.module

    def embedded_source(self, header: str) -> str:
        """A GPU kernel's source has braces of its own. It ends at the one before Halide's next item."""
        closing = None
        for index in range(self.line, len(self.lines)):
            line = self.lines[index]
            if closing is not None and (_HEADER.fullmatch(line) or _FUNCTION.fullmatch(line)):
                break
            if line.strip():
                closing = index if line.strip() == "}" else None
        if closing is None:
            self.fail("this buffer is never closed")
        source, self.line = self.lines[self.line : closing], closing + 1
        return "\n".join([header, *source, "}"])

    def block(self, braced: bool = True) -> list[Stmt]:
        """The statements from the next line on, up to and with the closing brace."""
        opening = self.line
        mark = len(self.shadowed)
        body: list[Stmt] = []
        while self.next_line():
            if braced and self.accept("}"):
                break
            if body and body[-1].kind == "allocate" and self.tokens[-1] in _ALLOCATORS:
                self.allocator(body[-1])
            else:
                body.append(self.statement())
            self.end_of_line()
        else:
            if braced:
                self.line = opening
                self.fail("this block is never closed", 4)
        self.unbind(mark)
        return body

    def braced(self) -> list[Stmt]:
        self.expect("{")
        self.end_of_line()
        return self.block()

    def end_of_line(self) -> None:
        if self.tokens[-1] != END:
            self.expected("the end of the line")

    def statement(self) -> Stmt:
        line = self.line
        first, second = self.tokens[-1], self.tokens[-2]
        if second == "[" or (first == "streaming" and self.tokens[-3] == "["):
            if "=" in self.tokens:
                return self.store(None)
        elif first == "let" and (statement := self.let_statement()):
            return statement
        elif first in LOOPS and second in ("(", "<"):
            return self.loop()
        elif first in ("realize", "prefetch") and second != "(":
            self.fail(_UNLOWERED)
        elif self.accept("if"):
            return self.conditional()
        elif self.accept("assert"):
            return Stmt("assert", line, self.arguments(first, (2,)))
        elif self.accept("predicate"):
            (predicate,) = self.arguments(first, (1,))
            self.end_of_line()
            self.next_line()
            return self.store(predicate)
        elif self.accept("allocate"):
            return self.allocation()
        elif second != "(" and self.accept("free"):
            return Stmt("free", line, bound=self.resolve(self.word(), HANDLE))
        elif self.accept("produce") or self.accept("consume"):
            return Stmt("nest", line, text=f"{first} {self.word()}", blocks=[self.braced()])
        elif self.accept("acquire"):
            return Stmt("nest", line, self.arguments(first, (2,)), [self.braced()], "acquire ({}, {})")
        elif first in _NAMED_NESTS:
            return self.named_nest()
        elif self.accept("fork"):
            tasks = [self.braced()]
            while self.tokens[-1] == "{":
                tasks.append(self.braced())
            return Stmt("fork", line, blocks=tasks)
        value = self.expression()
        if value.kind == "call" and self.tokens[-1] == "=":
            self.fail(_UNLOWERED)
        return Stmt("evaluate", line, [value])

    def let_statement(self) -> Stmt | None:
        """A let statement, or None, with nothing consumed, where the line is a let expression."""
        line, tokens = self.line, list(self.tokens)
        self.expect("let")
        spelling = self.word()
        self.expect("=")
        value = self.expression()
        if self.tokens[-1] == "in":
            self.line, self.tokens = line, tokens
            return None
        return Stmt("let", line, [value], bound=self.bind(spelling, value.type, value))

    def store(self, predicate: Expr | None) -> Stmt:
        line = self.line
        target = self.operand()
        if target.kind != "load" or len(target.args) > 1:
            self.fail("expected a store")
        target.args += [predicate] if predicate else []
        self.expect("=")
        return Stmt("store", line, [target, self.continued()])

    def loop(self) -> Stmt:
        line, mark, kind = self.line, len(self.shadowed), self.tokens.pop()
        if self.accept("<"):
            kind += f"<{self.word()}>"
            self.expect(">")
        self.expect("(")
        spelling = self.word()
        self.expect(",")
        first = self.expression()
        self.expect(",")
        second = self.expression()
        self.expect(")")
        counter = self.bind(spelling, INT32)
        if kind == "vectorized":
            self.by_lane.add(counter)
        statement = Stmt("loop", line, [first, second], [self.braced()], kind, counter)
        self.unbind(mark)
        return statement

    def conditional(self) -> Stmt:
        statement = Stmt("if", self.line, self.arguments("if", (1,)), [self.braced(), []])
        if self.accept("else"):
            statement.blocks[1] = [self.conditional()] if self.accept("if") else self.braced()
        return statement

    def named_nest(self) -> Stmt:
        line, header = self.line, self.tokens.pop()
        if self.accept("("):
            names = [self.word()]
            while self.accept(","):
                names.append(self.word())
            self.expect(")")
            header += f" ({', '.join(names)})"
        return Stmt("nest", line, blocks=[self.braced()], text=header)

    def allocation(self) -> Stmt:
        statement = Stmt("allocate", self.line)
        spelling = self.word()
        self.expect("[")
        if not numeric_type(self.tokens[-1]) and self.tokens[-1][0] != "(":
            self.expected("a type")
        text = f"[{self.tokens.pop()}"
        while self.accept("*"):
            if self.is_padded():
                self.expect("(")
                text += " * (" + self.extent(statement)
            else:
                text += " * " + self.extent(statement)
        if self.accept("+"):
            text += f" + {self.word()})"
            self.expect(")")
        self.expect("]")
        text += "]"
        if self.accept("in"):
            text += f" in {self.word()}"
        if self.accept("if"):
            text += " if " + self.extent(statement)
        statement.text, statement.bound = text, self.bind(spelling, HANDLE)
        return statement

    def is_padded(self) -> bool:
        """Whether `(a * b + 4)]` comes next: how Halide writes the padding of an allocation."""
        if self.tokens[-1] != "(":
            return False
        depth = 0
        for index in range(len(self.tokens) - 1, 2, -1):
            depth += (self.tokens[index] == "(") - (self.tokens[index] == ")")
            if not depth:
                ending = self.tokens[index - 1 : index + 3]
                return (
                    ending[0] == "]" and ending[2].isdigit() and ending[3] == "+" and self.is_product(index)
                )
        return False

    def is_product(self, closing: int) -> bool:
        """Whether only `*` joins the operands between the next token and the `+` before `closing`."""
        depth = 0
        for token in self.tokens[-2 : closing + 2 : -1]:
            depth += (token == "(") - (token == ")")
            if not depth and token in ("+", "-", "/", "%", "let"):
                return False
        return True

    def extent(self, allocation: Stmt) -> str:
        allocation.exprs.append(self.operand())
        return "{}"

    def allocator(self, allocation: Stmt) -> None:
        """A `custom_new` or `custom_delete` line, which belongs to the allocation above it."""
        if self.accept("custom_new"):
            self.expect("{")
            allocation.exprs.append(self.expression())
            allocation.text += "\n custom_new {{ {!s} }}"
        else:
            self.expect("custom_delete", "{")
            function = self.word()
            self.expect("(", allocation.symbol.spelling, ")", ";")
            allocation.text += "\n custom_delete {{ " + function + "({name}); }}"
        self.expect("}")
