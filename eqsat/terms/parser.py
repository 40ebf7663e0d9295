"""Reads infix text into a term."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from itertools import islice
from typing import NoReturn
from unicodedata import category

from eqsat.errors import EqsatError, LimitError, SourceError
from eqsat.limits import MAX_DIGITS, MAX_TOKENS, deep_recursion
from eqsat.terms import ops
from eqsat.terms.calls import CALLS, Call, by_symbol, ceil_div, negate, typed_calls
from eqsat.terms.ops import DEFAULT_DIALECT, Level, dialect_named
from eqsat.terms.term import FALSE, TRUE, Term, const, make, var, variables
from eqsat.terms.types import BOOL, FIXED_WIDTH, FLOAT_NAME, INT, NO_FLOATS, Type, TypeMismatch, needs_a_type

TOKEN = re.compile(r"[()]|[\w$][\w.$]*|&&|\|\||[<>=!]=|//|<<|>>|\S")
_NAME = re.compile(r"[^\W\d]|\$")
_END = ""
_TRUTHS = {"true": TRUE, "false": FALSE, "True": TRUE, "False": FALSE}
_FLOAT = re.compile(r"\d+(\.\d*(e\d*)?f?|e\d*f?|f)")
# Halide writes a type before a literal, a name or a call: `(uint8)3`.
_TYPE_PREFIXES = frozenset(["uint1", *(f"{u}int{bits}" for u in ("", "u") for bits in (8, 16, 32, 64))])
_BITWISE = {"<<": Level.SHIFT, ">>": Level.SHIFT, "&": Level.BIT_AND, "^": Level.BIT_XOR, "|": Level.BIT_OR}
_ORDER = int(Level.ORDER)
_SHALLOW = 200  # this few tokens cannot reach Python's recursion limit

Build = Callable[..., Term]


class UndeclaredBoolean(SourceError):
    """A name that was not declared boolean stands where a boolean must."""

    name: str


@cache
def _infix(dialect: str) -> dict[str, tuple[int, Build]]:
    spelled = dialect_named(dialect)
    table = {op.symbol: (int(op.level), partial(make, op)) for op in ops.OPS.values() if op.arity == 2}
    del table[""]
    divisions: dict[str, Build] = {
        "/": partial(make, spelled.div),
        "%": partial(make, spelled.mod),
        "//": partial(make, ops.FLOOR_DIV),
        "floordiv": partial(make, ops.FLOOR_DIV),
        "mod": partial(make, ops.FLOOR_MOD),
        "ceildiv": ceil_div,
    }
    return {
        **table,
        **{word: (int(Level.PRODUCT), build) for word, build in divisions.items()},
        **{symbol: (int(level), partial(by_symbol, symbol)) for symbol, level in _BITWISE.items()},
        "and": table["&&"],
        "or": table["||"],
    }


def _token_with_marks(text: str) -> re.Pattern[str]:
    """`\\w` leaves out combining marks, without which a name in Hindi or Thai cannot be written."""
    marks = "".join(sorted({letter for letter in set(text) if category(letter).startswith("M")}))
    return re.compile(TOKEN.pattern.replace(".$]", f".${marks}]"))


def parse(
    text: str,
    dialect: str = DEFAULT_DIALECT,
    types: Mapping[str, Type] | None = None,
    calls: Mapping[str, Call] = CALLS,
    expect: Type | None = None,
) -> Term:
    """The term that `text` spells. A name that `types` leaves out is an unbounded integer."""
    parser = _Parser(text, dialect, types or {}, calls)
    if len(parser.tokens) <= _SHALLOW:
        return parser.whole(expect)
    with deep_recursion:
        return parser.whole(expect)


class _Parser:
    """Precedence climbing. A place is the count of tokens left, and becomes an offset only on failure."""

    __slots__ = ("calls", "infix", "leaves", "text", "token", "tokens", "types")

    def __init__(self, text: str, dialect: str, types: Mapping[str, Type], calls: Mapping[str, Call]) -> None:
        self.token = token = TOKEN if text.isascii() else _token_with_marks(text)
        if len(text) > MAX_TOKENS and next(islice(token.finditer(text), MAX_TOKENS, None), None):
            raise LimitError(f"an expression may have at most {MAX_TOKENS:,} tokens")
        self.text = text
        self.infix = _infix(dialect)
        self.types = types
        self.calls = calls
        self.tokens: list[str] = token.findall(text)
        self.tokens += (_END, _END)
        self.tokens.reverse()
        self.leaves: dict[str, Term] = {}  # names and numbers met so far, and the lets in scope

    def whole(self, expect: Type | None) -> Term:
        start = len(self.tokens)
        term = self.expression(0)
        if self.tokens[-1] != _END:
            hint = "; equality is written ==" if self.tokens[-1] == "=" else ""
            self.fail(f"expected an operator, found {self.tokens[-1]!r}{hint}", len(self.tokens))
        if expect is FIXED_WIDTH:
            for name in variables(term):
                if name.type is INT:
                    self.fail(
                        needs_a_type(name.value), start - self.token.findall(self.text).index(name.value)
                    )
        elif expect and term.type is not expect:
            if expect is INT and term.type.bits:
                return typed_calls()["int"].build(term)
            self.mismatch(f"this must be {expect}, not {term.type}", start, term, expect)
        return term

    def expression(self, level: int) -> Term:
        tokens = self.tokens
        token = tokens.pop()
        left = self.leaves.get(token)
        if token == "(":
            left = self.expression(0)
            if tokens.pop() != ")":
                self.fail("expected ')'", len(tokens) + 1)
            if left.value in _TYPE_PREFIXES:
                left = self.prefixed(left)
        elif left is None or tokens[-1] == "(":
            left = self.operand(token)
        while (infix := self.infix.get(tokens[-1])) is not None and infix[0] >= level:
            place = len(tokens)
            token = tokens.pop()
            right = self.expression(infix[0] + 1)
            try:
                left = infix[1](left, right)
            except EqsatError:
                self.build(infix[1], [left, right], place)
            if infix[0] == _ORDER:
                left = self.chain(left, token)
        return left

    def prefixed(self, name: Term) -> Term:
        tokens = self.tokens
        if name.value == "uint1":
            return const(tokens.pop() == "1") if tokens[-1] in ("0", "1") else name
        if not self.starts_operand(tokens[-1]) and not (tokens[-1] == "-" and tokens[-2].isdigit()):
            return name
        place = len(tokens)
        return self.build(typed_calls()[name.value].build, [self.expression(Level.PREFIX)], place)

    def chain(self, result: Term, first: str) -> Term:
        """Continues `a <= b` into `a <= b && b < c`."""
        last = result.args[1]
        while (infix := self.infix.get(self.tokens[-1])) is not None and infix[0] == _ORDER:
            place = len(self.tokens)
            if self.tokens.pop()[0] != first[0]:
                self.fail("only < and <=, or > and >=, can be chained", place)
            link = self.build(infix[1], [last, self.expression(_ORDER + 1)], place)
            result, last = make(ops.AND, result, link), link.args[1]
        return result

    def operand(self, token: str) -> Term:
        tokens = self.tokens
        place = len(tokens) + 1
        following = tokens[-1]
        if following == "(" and token in self.calls:
            return self.call(token, self.calls[token], place)
        if token == "-":
            return self.build(negate, [self.expression(Level.PREFIX)], place)
        if token == "+":
            return self.expression(Level.PREFIX)
        if token == "!":
            return self.build(partial(make, ops.NOT), [self.expression(Level.PREFIX)], place)
        if token == "~":
            return self.build(partial(by_symbol, token), [self.expression(Level.PREFIX)], place)
        if token == "not" and (following in ("(", "!", "-") or self.starts_operand(following)):
            return self.build(partial(make, ops.NOT), [self.expression(Level.WORD_NOT)], place)
        if token == "let" and len(tokens) > 2 and tokens[-2] == "=":
            return self.let()
        if token.isascii() and token.isdigit():
            if len(token) > MAX_DIGITS:
                raise LimitError(f"a constant may have at most {MAX_DIGITS:,} digits")
            leaf = const(int(token), INT)
        elif not _NAME.match(token):
            if token[:1].isdigit():
                remark = f"; {NO_FLOATS}" if _FLOAT.fullmatch(token) else ""
                self.fail(f"{token!r} is not an integer{remark}", place)
            self.fail(f"expected an operand, found {repr(token) if token else 'the end'}", place)
        elif following == "(":
            if token in typed_calls():
                return self.call(token, typed_calls()[token], place)
            self.fail(NO_FLOATS if FLOAT_NAME.fullmatch(token) else f"unknown function {token!r}", place)
        else:
            leaf = _TRUTHS.get(token) or var(token, self.types.get(token, INT))
        self.leaves[token] = leaf
        return leaf

    def starts_operand(self, token: str) -> bool:
        """Tells the keyword `not` from a variable of that name."""
        return token[:1].isdigit() or (bool(_NAME.match(token)) and token not in ("and", "or", "in"))

    def call(self, name: str, call: Call, place: int) -> Term:
        args = []
        separator = self.tokens.pop()
        while separator != ")":
            args.append(self.expression(0))
            separator = self.tokens.pop()
            if separator != "," and separator != ")":
                self.fail("expected ',' or ')'", len(self.tokens) + 1)
        if len(args) != call.arity and (len(args) < call.arity or not call.variadic):
            wanted = f"at least {call.arity}" if call.variadic else call.arity
            self.fail(f"{name} takes {wanted} operands, not {len(args)}", place)
        return self.build(call.build, args, place)

    def let(self) -> Term:
        name = self.tokens.pop()
        if not _NAME.match(name):
            self.fail("expected a name", len(self.tokens) + 1)
        self.tokens.pop()
        value = self.expression(0)
        if self.tokens.pop() != "in":
            self.fail("expected 'in'", len(self.tokens) + 1)
        shadowed = self.leaves.get(name)
        self.leaves[name] = value
        body = self.expression(0)
        if shadowed is None:
            del self.leaves[name]
        else:
            self.leaves[name] = shadowed
        return body

    def build(self, build: Build, args: list[Term], place: int) -> Term:
        try:
            return build(*args)
        except TypeMismatch as error:
            culprit, wanted = args[min(error.position, len(args) - 1)], error.wanted
            if culprit.type is BOOL and error.position and len(args) > 1:
                culprit, wanted = args[-2], BOOL  # in `p == (x < y)`, the name is what is wrong
            strangers = [arg.value for arg in args if arg.op is ops.VAR and arg.type is INT]
            if wanted.bits and strangers:
                self.fail(f"{error}; declare a type for {strangers[0]}", place)
            self.mismatch(str(error), place, culprit, wanted)
        except EqsatError as error:
            self.fail(str(error), place)

    def mismatch(self, message: str, place: int, culprit: Term, wanted: Type) -> NoReturn:
        if wanted is BOOL and culprit.op is ops.VAR and culprit.value not in self.types:
            hint = f"; if {culprit.value} is a boolean, declare it as one"
            error = UndeclaredBoolean(message + hint, self.text, self.offset(place))
            error.name = culprit.value
            raise error from None
        self.fail(message, place)

    def fail(self, message: str, place: int) -> NoReturn:
        raise SourceError(message, self.text, self.offset(place)) from None

    def offset(self, place: int) -> int:
        starts = [match.start() for match in self.token.finditer(self.text)]
        index = len(starts) + 2 - place
        return starts[index] if index < len(starts) else len(self.text.rstrip())
