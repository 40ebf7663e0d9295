"""Reads the expressions of a .stmt file, resolving names and inferring types on the way."""

from __future__ import annotations

import re
from functools import reduce
from typing import NoReturn

from eqsat.errors import LimitError, SourceError
from eqsat.limits import MAX_TOKENS
from eqsat.programs.stmt import ir
from eqsat.programs.stmt.ir import BRANCHES, COMPARISONS, LEVELS, Expr, Symbol
from eqsat.programs.stmt.types import (
    BOOL,
    HANDLE,
    INT32,
    UNKNOWN,
    Type,
    common_type,
    element_types,
    numeric_type,
    value_range,
)

END = "\n"
_POINTER = r"\([A-Za-z_][\w :<>]{0,200}\*(?: ?(?:\*|const|restrict))*\)"
_TOKEN = re.compile(
    r"\d+\.\d+e[-+]\d+[fh]?|[\w.$:]+"
    rf"|\((?:u?int|b?float)\d+(?:x\d+)?\)|{_POINTER}|\({_POINTER}\)|\(\w+\)(?=[\w:])"
    r'|"(?:[^"\\]|\\.)*"?|[<>=!]=|&&|\|\||\S'
)
_NAME = re.compile(r"[\w.$:]+")
_INTEGER = re.compile(r"(-?[0-9]{1,30})(?:_([iu])([0-9]{1,2}))?")
_FLOAT = re.compile(r"-?(?:\d+\.\d+(?:e[-+]\d+)?|inf|nan)([fh]?)")
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_BROADCAST = re.compile(r"x([0-9]{1,9})")
_ARITIES = {"min": (2,), "max": (2,), "select": (3,), "ramp": (3,), "if_then_else": (2, 3), "require": (3,)}
_SHUFFLES = frozenset(
    [
        "concat_vectors",
        "interleave_vectors",
        "extract_element",
        "slice_vectors",
        "shuffle",
        "transpose_vector",
    ]
)


class ExpressionReader:
    """A cursor over the tokens of one line at a time, with the names in scope."""

    def __init__(self, text: str, origin: str) -> None:
        self.module = ir.Module([], origin, set())
        self.elements = element_types(text)
        self.lines = text.split("\n")
        self.line = 0  # the number of the current line
        self.tokens = [END] * 3  # the rest of it, last token first
        self.scope: dict[str, Symbol] = {}
        self.free: dict[str, Symbol] = {}
        self.shadowed: list[tuple[str, Symbol | None]] = []
        self.by_lane: set[Symbol] = set()  # the counters of vectorized loops, and what depends on them

    def next_line(self) -> bool:
        """Moves to the next line that is not blank; False at the end of the file."""
        for index in range(self.line, len(self.lines)):
            if tokens := _TOKEN.findall(self.lines[index]):
                self.line = index + 1
                if len(tokens) > MAX_TOKENS:
                    raise LimitError(f"{self.place}: a line may have at most {MAX_TOKENS:,} tokens")
                self.tokens = [END, END, END, *reversed(tokens)]
                return True
        return False

    @property
    def place(self) -> str:
        return f"{self.module.origin}:{self.line}"

    def fail(self, message: str, remaining: int | None = None) -> NoReturn:
        """Reports a fault at the next token, or at the one that was next with so many `remaining`."""
        text = self.lines[self.line - 1]
        starts = [match.start() for match in _TOKEN.finditer(text)]
        index = len(starts) + 3 - (remaining or len(self.tokens))
        raise SourceError(message, text, starts[index] if index < len(starts) else len(text), self.place)

    def expected(self, what: str) -> NoReturn:
        found = self.tokens[-1]
        self.fail(f"expected {what}, found {'the end of the line' if found == END else repr(found[:40])}")

    def expect(self, *tokens: str) -> None:
        for token in tokens:
            if not self.accept(token):
                self.expected(repr(token))

    def accept(self, token: str) -> bool:
        found = self.tokens[-1] == token
        if found:
            self.tokens.pop()
        return found

    def word(self) -> str:
        if not _NAME.fullmatch(self.tokens[-1]):
            self.expected("a name")
        return self.tokens.pop()

    def bind(self, spelling: str, type_: Type, value: Expr | None = None) -> Symbol:
        self.shadowed.append((spelling, self.scope.get(spelling)))
        self.module.spellings.add(spelling)
        symbol = self.scope[spelling] = Symbol(spelling, type_)
        if value and self.by_lane and self.varies_by_lane(value):
            self.by_lane.add(symbol)
        return symbol

    def unbind(self, mark: int) -> None:
        """Ends the bindings made since `shadowed` had this length."""
        while len(self.shadowed) > mark:
            spelling, outer = self.shadowed.pop()
            if outer:
                self.scope[spelling] = outer
            else:
                del self.scope[spelling]

    def resolve(self, spelling: str, type_: Type, prefix: str = "") -> Symbol:
        symbol = self.scope.get(spelling) or self.free.get(spelling)
        if symbol is None:
            self.module.spellings.add(spelling)
            symbol = self.free[spelling] = Symbol(spelling, type_)
        if not symbol.mentions and spelling not in self.scope:
            symbol.type, symbol.prefix = type_, prefix
        symbol.mentions += 1
        return symbol

    def varies_by_lane(self, value: Expr) -> bool:
        if value.kind == "broadcast":
            return self.varies_by_lane(value.args[0])
        return value.type.lanes > 1 or any(
            node.kind == "name" and node.symbol in self.by_lane for node in ir.nodes(value)
        )

    def expression(self, level: int = 1) -> Expr:
        left = self.operand()
        if level == 1 and self.tokens[-1] == "if" and left.kind == "load" and len(left.args) == 1:
            self.tokens.pop()
            left.args.append(self.operand())
        while (found := LEVELS.get(self.tokens[-1], 0)) >= level:
            operator = self.tokens.pop()
            right = self.expression(found + 1)
            type_ = left.type if left.type == right.type else _unify(left, right)
            if operator in COMPARISONS:
                type_ = BOOL.with_lanes(type_.lanes)
            left = Expr(operator, type_, [left, right])
        return left

    def continued(self) -> Expr:
        """An expression that may start on the next line, as the lets of a stored value do."""
        if self.tokens[-1] == END:
            self.next_line()
        return self.expression()

    def operand(self, prefix: str = "") -> Expr:
        tokens = self.tokens
        start = len(tokens)
        token = tokens.pop()
        following = tokens[-1]
        if token in self.scope and following != "(" and following != "[" and not prefix and token != "let":
            symbol = self.scope[token]
            symbol.mentions += 1
            return ir.name(symbol)
        if token[0] == "(" and not prefix:
            if token == "(":
                return self.parenthesised()
            if following == "(":
                return Expr("cast", _prefix_type(token), self.arguments(token, (1,)), token)
            return self.operand(token)
        if token in ("!", "~") and not prefix:
            value = self.operand()
            return Expr(token, value.type, [value])
        if token == "let" and tokens[-2] == "=":
            return self.let()
        if token == "reinterpret" and self.accept("<"):
            target = tokens[-1]
            if not numeric_type(target) and target[0] != "(":
                self.expected("a type")
            self.expect(target, ">")
            text = f"reinterpret<{target}>"
            return Expr("cast", numeric_type(target) or HANDLE, self.arguments(text, (1,)), text)
        if token == "streaming" and following not in (*LEVELS, "(", "[", ",") and "[" in tokens[-3:-1]:
            return self.streaming()
        if token == "-" and following != END:
            token += tokens.pop()
        elif following == "(" and _NAME.match(token):
            return self.call(token, prefix, start)
        elif following == "[" and _NAME.match(token):
            return self.access(token, prefix)
        return self.leaf(token, prefix, start)

    def streaming(self) -> Expr:
        load = self.operand()
        if load.kind != "load":
            self.fail("only a load or a store can be streaming")
        load.prefix = "streaming " + load.prefix
        return load

    def leaf(self, token: str, prefix: str, start: int) -> Expr:
        type_ = _prefix_type(prefix) if prefix else INT32
        if token in ("true", "false"):
            self.module.suffixes = True
            return self.integer(int(token == "true"), BOOL, token, start)
        if match := _INTEGER.fullmatch(token):
            if match[2]:
                self.module.suffixes = True
                type_ = Type("int" if match[2] == "i" else "uint", int(match[3]))
            return self.integer(int(match[1]), type_, prefix + token, start)
        if match := _FLOAT.fullmatch(token):
            return Expr("literal", Type("float", {"f": 32, "h": 16, "": 64}[match[1]]), [], prefix + token)
        if _STRING.fullmatch(token):
            return Expr("literal", HANDLE, [], prefix + token)
        if not _NAME.match(token) or token.isdigit():
            self.tokens.append(token)
            self.expected("an expression")
        node = ir.name(self.resolve(token, type_, prefix))
        node.prefix = prefix
        if prefix:
            node.type = type_
        return node

    def integer(self, value: int, type_: Type, text: str, start: int) -> Expr:
        low, high = value_range(type_)
        if type_.code in ("int", "uint") and not low <= value <= high:
            self.fail(f"{value} does not fit {type_}", start)
        node = Expr("int", type_, [], text)
        node.value = value
        return node

    def parenthesised(self) -> Expr:
        inner = self.expression()
        self.expect(")")
        return inner

    def let(self) -> Expr:
        mark = len(self.shadowed)
        spelling = self.word()
        self.expect("=")
        value = self.expression()
        self.expect("in")
        node = ir.let(self.bind(spelling, value.type, value), value, self.continued())
        self.unbind(mark)
        return node

    def access(self, buffer: str, prefix: str) -> Expr:
        self.expect("[")
        index = self.expression()
        alignment = ""
        if self.accept("aligned"):
            modulus, remainder = self.arguments("aligned", (2,))
            if modulus.kind != "int" or remainder.kind != "int":
                self.fail("an alignment is two integers")
            alignment = f" aligned({modulus.text}, {remainder.text})"
        self.expect("]")
        type_ = (
            _prefix_type(prefix)
            if prefix
            else self.elements.get(buffer, UNKNOWN).with_lanes(index.type.lanes)
        )
        node = Expr("load", type_, [index], alignment, prefix)
        node.symbol = self.resolve(buffer, HANDLE)
        return node

    def arguments(self, callee: str, arities: tuple[int, ...] = ()) -> list[Expr]:
        start = len(self.tokens) + 1
        self.expect("(")
        args = []
        if not self.accept(")"):
            args.append(self.expression())
            while self.accept(","):
                args.append(self.expression())
            if not self.accept(")"):
                self.expected("',' or ')'")
        if arities and len(args) not in arities:
            self.fail(f"{callee} takes {' or '.join(map(str, arities))} operands, not {len(args)}", start)
        return args

    def call(self, callee: str, prefix: str, start: int) -> Expr:
        if not prefix:
            if type_ := numeric_type(callee):
                return Expr("cast", type_, self.arguments(callee, (1,)), callee)
            if match := _BROADCAST.fullmatch(callee):
                args = self.arguments(callee, (1,))
                return Expr("broadcast", _repeated(args[0].type, int(match[1])), args, callee)
        args = self.arguments(callee, _ARITIES.get(callee, ()))
        if callee in ("min", "max", "select") and not prefix:
            return Expr(callee, _unify(args[-2], args[-1]), args)
        if callee == "ramp" and not prefix:
            if args[2].kind != "int" or args[2].value < 1:
                self.fail("the lanes of a ramp must be a positive integer", start)
            return Expr(callee, _repeated(_unify(args[0], args[1]), args[2].value), args)
        if callee in BRANCHES:
            type_ = self.branch_type(callee, args, start)
        elif callee in _SHUFFLES and args:
            type_ = args[0].type.with_lanes(_shuffled_lanes(callee, args))
        else:  # Halide leaves out the type of a call that is named like something in scope
            type_ = UNKNOWN.with_lanes(0) if callee in self.scope else INT32
        return Expr("call", _prefix_type(prefix) if prefix else type_, args, callee, prefix)

    def branch_type(self, callee: str, args: list[Expr], start: int) -> Type:
        if callee == "branch":
            if len(args) < 3 or len(args) % 2 == 0:
                self.fail("branch takes pairs of a condition and a value, and then a last value", start)
            if any(self.varies_by_lane(condition) for condition in args[:-1:2]):
                self.fail("the condition of a branch must not vary by lane; use select", start)
        return reduce(common_type, [arm.type for arm in args[1::2]], args[-1].type)


def _prefix_type(prefix: str) -> Type:
    return numeric_type(prefix[1:-1]) or HANDLE


def _repeated(type_: Type, times: int) -> Type:
    return type_.with_lanes(type_.lanes * times)


def _unify(a: Expr, b: Expr) -> Type:
    """The type of two operands. One whose type was unknown takes the other's."""
    type_ = common_type(a.type, b.type)
    for operand in (a, b):
        if operand.type.code == UNKNOWN.code:
            operand.type = type_
            if operand.kind == "name":
                operand.symbol.type = type_
    return type_


def _shuffled_lanes(callee: str, args: list[Expr]) -> int:
    if callee == "extract_element":
        return 1
    if callee == "slice_vectors":
        return max(args[-1].value, 0) if args[-1].kind == "int" else 0
    if callee == "shuffle":
        return sum(arg.kind == "int" for arg in args)
    lanes = [arg.type.lanes for arg in (args[:1] if callee == "transpose_vector" else args)]
    return sum(lanes) if all(lanes) else 0
