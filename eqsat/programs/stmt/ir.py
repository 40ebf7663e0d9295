"""The tree that a .stmt file is read into. Passes change it in place."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from eqsat.programs.stmt.types import BOOL, INT32, Type

# How tightly each infix operator binds.
LEVELS = {
    operator: level
    for level, operators in enumerate(["||", "&&", "|", "^", "&", "== !=", "< <= > >=", "+ -", "* / %"], 1)
    for operator in operators.split()
}
COMPARISONS = frozenset(["<", "<=", ">", ">=", "==", "!="])
BRANCHES = frozenset(["branch", "if_then_else"])
LOOPS = frozenset(
    ["for", "parallel", "unrolled", "vectorized", "extern", "gpu_block", "gpu_thread", "gpu_lane"]
)
UNPACK = "load_typed_struct_member"

# Calls with no effect. Any other call, like any load, is never dropped, copied or merged.
_PURE = re.compile(
    r"absd?|bitwise_\w+|(rounding_)?(halving_\w+|shift_(left|right)|mul_shift_right)|saturating_\w+"
    r"|widen(ing|_right)_\w+|(div|mod)_round_to_zero|count_\w+_zeros|popcount|lerp|mux|round|sorted_avg"
    r"|likely(_if_innermost)?|(unsafe_)?promise_clamped|(concat|extract)_bits|strict_\w+|vector_reduce_\w+"
    r"|(concat|interleave|slice)_vectors|extract_element|shuffle|transpose_vector|dynamic_shuffle"
    r"|(sqrt|a?(sin|cos|tan)h?|atan2|exp|log|pow|floor|ceil|round|trunc|fast_inverse(_sqrt)?)_f(16|32|64)"
    rf"|branch|if_then_else|{UNPACK}|_halide_buffer_(get_\w+|is_bounds_query)"
)


@dataclass(eq=False, slots=True)
class Symbol:
    """One binding of a name, or a name that nothing in its function binds."""

    spelling: str
    type: Type
    prefix: str = ""  # the type as written before a name that nothing binds
    mentions: int = 0  # in the file as it was read


class Expr:
    """An expression. `kind` says what `args` and `text` hold:

    - an operator, `min`, `max`, `select` or `ramp`: its operands
    - `int`: `value`, spelled `text`; `literal`: a float or a string, spelled `text`
    - `name`: `symbol`; `let`: `symbol`, with its value and its body
    - `load`: the buffer `symbol`, its index and any predicate; `text` is its alignment
    - `call`, `cast` and `broadcast`: `text` is what stands before the parenthesis
    """

    __slots__ = ("args", "kind", "prefix", "symbol", "text", "type", "value")
    symbol: Symbol
    value: int

    def __init__(self, kind: str, type_: Type, args: list[Expr], text: str = "", prefix: str = "") -> None:
        self.kind = kind
        self.type = type_
        self.args = args
        self.text = text
        self.prefix = prefix  # the type as written before it

    def become(self, other: Expr) -> None:
        for slot in Expr.__slots__:
            if hasattr(other, slot):
                setattr(self, slot, getattr(other, slot))

    def copy(self) -> Expr:
        """A copy of this node alone, which shares its operands."""
        twin = Expr(self.kind, self.type, [])
        twin.become(self)
        twin.args = list(self.args)
        return twin

    def calls(self, name: str) -> bool:
        return self.kind == "call" and self.text == name

    @property
    def is_branch(self) -> bool:
        return self.kind == "call" and self.text in BRANCHES

    @property
    def is_impure_call(self) -> bool:
        return self.kind == "call" and not _PURE.fullmatch(self.text)

    def is_lazy_operand(self, position: int) -> bool:
        """Whether this operand may go unevaluated when the expression is evaluated."""
        if self.kind == "load":
            return position == 0 and len(self.args) == 2
        return position > 0 and (self.is_branch or self.calls("require"))


@dataclass(eq=False, slots=True)
class Stmt:
    """A statement. A let or an allocation lasts to the end of the block that it stands in.

    - `let`: `symbol` and its value; `assert`: a condition and a message; `evaluate`: one expression
    - `store`: its target, in the form of a load, and a value
    - `loop`: `symbol` and two bounds; `text` is the kind of loop
    - `if`: a condition and two blocks
    - `free`: `symbol`; `fork`: a block for each task
    - `allocate` of `symbol`, and `nest` (any other header with a block): `text` has `{}` for each expression
    """

    kind: str
    line: int
    exprs: list[Expr] = field(default_factory=list)
    blocks: list[list[Stmt]] = field(default_factory=list)
    text: str = ""
    bound: Symbol | None = None

    @property
    def symbol(self) -> Symbol:
        assert self.bound is not None
        return self.bound

    def is_lazy_operand(self, position: int) -> bool:
        """Whether this expression may go unevaluated when the statement runs."""
        if self.kind == "store":
            return position == 1 and len(self.exprs[0].args) == 2
        return self.kind == "allocate" or (self.kind == "assert" and position == 1)


@dataclass(eq=False)
class Function:
    linkage: str  # empty for statements that stand in no function
    name: str
    parameters: list[Symbol]
    body: list[Stmt]
    free: list[Symbol]  # the names that nothing in it binds


@dataclass
class Module:
    items: list[Function | str]  # headers and embedded buffers are kept as text
    origin: str
    spellings: set[str]  # of every name in it
    suffixes: bool = False  # whether literals are written `1_i64`, as on Halide's main branch
    _serial: int = 0

    @property
    def functions(self) -> list[Function]:
        return [item for item in self.items if isinstance(item, Function)]

    def new_spelling(self, stem: str) -> str:
        while True:
            self._serial += 1
            if (spelling := f"{stem}{self._serial}") not in self.spellings:
                self.spellings.add(spelling)
                return spelling

    def literal(self, value: int, type_: Type = INT32) -> Expr:
        if type_ == INT32:
            text = str(value)
        elif not self.suffixes:
            text = f"({type_}){int(value)}"
        else:
            text = str(bool(value)).lower() if type_ == BOOL else f"{value}_{type_.code[0]}{type_.bits}"
        node = Expr("int", type_, [], text)
        node.value = int(value)
        return node


def name(symbol: Symbol) -> Expr:
    node = Expr("name", symbol.type, [], prefix=symbol.prefix)
    node.symbol = symbol
    return node


def let(symbol: Symbol, value: Expr, body: Expr) -> Expr:
    node = Expr("let", body.type, [value, body])
    node.symbol = symbol
    return node


def call(callee: str, type_: Type, args: list[Expr]) -> Expr:
    return Expr("call", type_, args, callee, "" if type_ == INT32 else f"({type_})")


def cast(type_: Type, value: Expr) -> Expr:
    return Expr("cast", type_, [value], str(type_))


def nodes(*roots: Expr) -> list[Expr]:
    """Every node, each before its operands."""
    found = list(roots)
    for node in found:
        found += node.args
    return found


def statements(block: list[Stmt]) -> Iterator[Stmt]:
    """Every statement at any depth, in the order of the text."""
    stack = block[::-1]
    while stack:
        statement = stack.pop()
        yield statement
        for inner in reversed(statement.blocks):
            stack += inner[::-1]


def has_effects(*roots: Expr) -> bool:
    return any(node.kind == "load" or node.is_impure_call for node in nodes(*roots))


def all_nodes(block: list[Stmt]) -> list[Expr]:
    return nodes(*[node for statement in statements(block) for node in statement.exprs])


def names_used(*roots: Expr) -> set[Symbol]:
    return {node.symbol for node in nodes(*roots) if node.kind == "name" or node.kind == "load"}
