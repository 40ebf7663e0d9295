"""SymPy in and out, with the functions that PyTorch Inductor indexes with.

Those functions are known by their names, so PyTorch is never imported.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from functools import partial, reduce
from typing import Any, Unpack

import sympy

from eqsat.api.scope import Scope, listed
from eqsat.api.settings import Options
from eqsat.errors import EqsatError
from eqsat.terms import ops
from eqsat.terms.calls import CALLS, negate
from eqsat.terms.sharing import can_be_undefined
from eqsat.terms.term import Term, const, make, var, walk
from eqsat.terms.types import BOOL, INT, Type

Ranges = Mapping[Any, Any]

_HIGHEST_POWER = 16
_RELATIONS = {
    ops.LT: sympy.Lt,
    ops.LE: sympy.Le,
    ops.GT: sympy.Gt,
    ops.GE: sympy.Ge,
    ops.EQ: sympy.Eq,
    ops.NE: sympy.Ne,
}
_CONNECTIVES = {ops.AND: sympy.And, ops.OR: sympy.Or, ops.NOT: sympy.Not}
_OPERATORS = {kind: op for op, kind in (_RELATIONS | _CONNECTIVES).items()}
_FUNCTIONS = {
    **{name: CALLS[name] for name in ("FloorDiv", "CeilDiv", "ModularIndexing", "Mod", "Min", "Max")},
    "CleanDiv": CALLS["FloorDiv"],
    "PythonMod": CALLS["Mod"],
    "Abs": CALLS["abs"],
}
_SIGNS = {
    "positive": ops.GT,
    "negative": ops.LT,
    "nonnegative": ops.GE,
    "nonpositive": ops.LE,
    "nonzero": ops.NE,
}


def simplify(expr: Any, facts: Any = (), ranges: Ranges | None = None, **options: Unpack[Options]) -> Any:
    """The cheapest form of `expr` found, or `expr` itself.

    `facts` are conditions that hold. `ranges` gives each loop variable its extent, as Inductor's
    `var_ranges` does, or a `range`, or a `ValueRanges`.
    """
    return simplify_many([expr], facts, ranges, **options)[0]


def simplify_many(
    exprs: Iterable[Any], facts: Any = (), ranges: Ranges | None = None, **options: Unpack[Options]
) -> list[Any]:
    """`simplify` for each expression, in one run."""
    exprs = [_sympified(expr) for expr in exprs]
    ranges = {_sympified(key): value for key, value in (ranges or {}).items()}
    reader = Reader(integers=ranges)
    conditions = [*listed(facts)]
    conditions += [bound for key, value in ranges.items() for bound in _bounds(key, value)]
    known = [reader.condition(_sympified(condition)) for condition in conditions]
    parts: dict[Any, Term] = {}
    for expr in exprs:
        _with_parts(expr, reader, lambda part, term: parts.setdefault(part, term) and part)
    scope = Scope([*known, *reader.assumptions()], **options)
    results = [result.term for result in scope.simplify_many(parts.values())]
    changed = {part: new for (part, old), new in zip(parts.items(), results, strict=True) if new is not old}
    written = Writer(reader, scope).write(*changed.values())
    price = scope.settings.config.cost.of_tree
    # SymPy multiplies a number into a sum, which can undo the gain.
    better = {
        part: new
        for part, new in zip(changed, written, strict=True)
        if (term := reader.read(new, parts[part].type)) and price(term) < price(parts[part])
    }
    return [_with_parts(expr, reader, lambda part, _: better.get(part, part)) for expr in exprs]


def _sympified(value: Any) -> Any:
    try:
        return sympy.sympify(value, strict=True)  # strict: text would be run as Python
    except sympy.SympifyError:
        raise EqsatError(f"expected a SymPy expression, found {type(value).__name__}") from None


def _bounds(variable: Any, extent: Any) -> list[Any]:
    if isinstance(extent, range) and extent.step == 1:
        low, high = extent.start, extent.stop - 1
    elif hasattr(extent, "lower") and hasattr(extent, "upper"):
        low, high = _sympified(extent.lower), _sympified(extent.upper)
    elif isinstance(extent, int | sympy.Expr):
        return [sympy.Le(0, variable, evaluate=False), sympy.Lt(variable, extent, evaluate=False)]
    else:
        raise EqsatError(f"the range of {variable} must be an extent, a range with step 1 or a ValueRanges")
    if isinstance(low, sympy.logic.boolalg.BooleanAtom):
        return []
    return [sympy.Le(low, variable, evaluate=False), sympy.Le(variable, high, evaluate=False)]


def _with_parts(expr: Any, reader: Reader, change: Callable[[Any, Term], Any]) -> Any:
    """`expr` with `change` applied to it, or else to the integer parts of its sums and products."""
    if term := reader.read(expr, INT) or reader.read(expr, BOOL):
        return change(expr, term)
    if not (expr.is_Add or expr.is_Mul):
        return expr
    integers, others = sympy.sift(expr.args, lambda arg: bool(reader.read(arg, INT)), binary=True)
    old = [expr.func(*integers), *others]
    new = [_with_parts(part, reader, change) for part in old]
    return expr if new == old else expr.func(*new)


class Reader:
    """From SymPy to terms. An integer or a condition that it does not know becomes a variable."""

    def __init__(self, integers: Iterable[Any] = ()) -> None:
        self.leaves: dict[Term, Any] = {}  # what each variable stands for
        self.functions: dict[Any, None] = {}  # the calls that were read
        self._integers = set(integers)
        self._terms: dict[tuple[Any, Type], Term | None] = {}
        self._names: set[str] = set()

    def read(self, expr: Any, type_: Type = INT) -> Term | None:
        """None if `expr` is not known to have that type."""
        if (expr, type_) not in self._terms:
            term = self._integer(expr) if type_ is INT else self._boolean(expr)
            if term is None and self._has_type(expr, type_):
                term = self._variable(expr, type_)
            self._terms[expr, type_] = term
        return self._terms[expr, type_]

    def condition(self, expr: Any) -> Term:
        if term := self.read(expr, BOOL):
            return term
        raise EqsatError(f"a fact must be a condition, and {expr} is not one; write Eq(a, b) for a == b")

    def assumptions(self) -> list[Term]:
        """What SymPy knows of the sign and the parity of each variable."""
        found = []
        for variable, expr in self.leaves.items():
            if variable.type is INT:
                signs = [op for name, op in _SIGNS.items() if getattr(expr, f"is_{name}")]
                found += [make(op, variable, const(0)) for op in signs[: 1 + bool(expr.is_zero)]]
                if expr.is_even or expr.is_odd:
                    parity = make(ops.FLOOR_MOD, variable, const(2))
                    found.append(make(ops.EQ, parity, const(int(bool(expr.is_odd)))))
        return found

    def _has_type(self, expr: Any, type_: Type) -> bool:
        is_integer = expr in self._integers or (expr.is_integer and not expr.is_Number)  # PyTorch's infinity
        return bool(
            is_integer if type_ is INT else not is_integer and isinstance(expr, sympy.logic.boolalg.Boolean)
        )

    def _variable(self, expr: Any, type_: Type) -> Term:
        name = expr.name if expr.is_Symbol else "unknown"
        while name in self._names:  # symbols with other assumptions are other symbols
            name += f".{len(self._names)}"
        self._names.add(name)
        self.leaves[var(name, type_)] = expr
        return var(name, type_)

    def _all(self, exprs: Iterable[Any], type_: Type = INT) -> list[Term]:
        """Empty unless each has the type."""
        terms = [self.read(expr, type_) for expr in exprs]
        return [] if None in terms else [term for term in terms if term]

    def _integer(self, expr: Any) -> Term | None:
        name = type(expr).__name__
        if expr.is_Integer:
            return const(int(expr))
        if expr.is_Add:
            return self._sum(expr)
        if expr.is_Mul and (factors := self._all(expr.args)):
            if factors[0] is const(-1):
                return negate(reduce(partial(make, ops.MUL), factors[1:]))
            return reduce(partial(make, ops.MUL), factors)
        if expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp <= _HIGHEST_POWER:
            return (base := self.read(expr.base)) and reduce(partial(make, ops.MUL), [base] * int(expr.exp))
        if isinstance(expr, sympy.floor | sympy.ceiling) and (
            args := self._all(expr.args[0].as_numer_denom())
        ):
            return CALLS["FloorDiv" if name == "floor" else "CeilDiv"].build(*args)
        call = _FUNCTIONS.get(name)
        if call and (args := self._all(expr.args)) and (call.variadic or len(args) == call.arity):
            self.functions[expr] = None
            return call.build(*args)
        return self._choice(expr, INT)

    def _sum(self, expr: Any) -> Term | None:
        """A negative part is subtracted, so that it costs what it would in the generated code."""
        signed = [(bool(arg.as_coeff_Mul()[0].is_negative), arg) for arg in expr.args]
        signed.sort(key=lambda pair: (pair[0], pair[1].is_Number))
        total = self.read(signed[0][1])
        for is_negative, arg in signed[1:]:
            part = self.read(-arg if is_negative else arg)
            total = total and part and make(ops.SUB if is_negative else ops.ADD, total, part)
        return total

    def _boolean(self, expr: Any) -> Term | None:
        op = _OPERATORS.get(type(expr))
        if isinstance(expr, sympy.logic.boolalg.BooleanAtom):
            return const(bool(expr))
        if op in _RELATIONS and (args := self._all(expr.args)):
            return make(op, *args)
        if op in _CONNECTIVES and (args := self._all(expr.args, BOOL)):
            args.sort(key=lambda arg: bool(can_be_undefined(walk(arg))))  # a guard goes before its division
            return make(op, *args) if op is ops.NOT else reduce(partial(make, op), args)
        return self._choice(expr, BOOL)

    def _choice(self, expr: Any, type_: Type) -> Term | None:
        if isinstance(expr, sympy.Piecewise) and expr.args[-1].cond is sympy.true:
            pieces = [piece.args for piece in expr.args]
        elif type(expr).__name__ in ("Where", "ITE") and len(expr.args) == 3:
            pieces = [(expr.args[1], expr.args[0]), (expr.args[2], sympy.true)]
        else:
            return None
        values, conditions = self._all([p[0] for p in pieces], type_), self._all([p[1] for p in pieces], BOOL)
        if not values or not conditions:
            return None
        self.functions[expr] = None
        total = values[-1]
        for condition, value in zip(conditions[-2::-1], values[-2::-1], strict=True):
            total = make(ops.SELECT, condition, value, total)
        return total


class Writer:
    """From terms to SymPy, in the functions that the reader met, or else their modules' or SymPy's.

    Calls are built unevaluated: PyTorch's constructors are slow, and take their operands to be positive.
    """

    def __init__(self, reader: Reader, scope: Scope) -> None:
        self._scope = scope
        self._calls = reader.functions
        self._built = dict(reader.leaves)
        self._kinds = {type(call).__name__: type(call) for call in reader.functions}
        homes = [sys.modules.get(kind.__module__ or "") for kind in self._kinds.values()]
        self._modules = [home for home in homes if home and home.__name__.partition(".")[0] != "sympy"]
        self._natural: set[Term] = set()  # the remainders on which C and Python agree

    def write(self, *roots: Term) -> list[Any]:
        order = walk(*roots)
        remainders = [term for term in order if term.op is ops.FLOOR_MOD]
        if remainders and (self._kind("ModularIndexing") or self._kind("Mod") not in (None, sympy.Mod)):
            proofs = self._scope.prove_many(map(_has_natural_operands, remainders))
            self._natural = {term for term, proof in zip(remainders, proofs, strict=True) if proof}
        for term in order:
            if term not in self._built:
                self._built[term] = self._node(term, [self._built[arg] for arg in term.args])
        return [self._built[root] for root in roots]

    def _kind(self, name: str) -> Any:
        kinds = [self._kinds.get(name), *[getattr(module, name, None) for module in self._modules]]
        return next((kind for kind in kinds if isinstance(kind, type) and kind.__name__ == name), None)

    def _node(self, term: Term, args: list[Any]) -> Any:
        op = term.op
        if op is ops.CONST:
            return sympy.sympify(term.value)
        if op in (ops.ADD, ops.SUB, ops.MUL, ops.NEG):
            assert op.meaning is not None
            return op.meaning(None, *args)
        if op in _RELATIONS:
            return _RELATIONS[op](*args, evaluate=False)
        if op in _CONNECTIVES:
            return _CONNECTIVES[op](*args)
        if op in (ops.MIN, ops.MAX):
            kind = self._kind(op.name.title()) or getattr(sympy, op.name.title())
            return kind(
                *[x for arg in args for x in (arg.args if type(arg) is kind else [arg])], evaluate=False
            )
        if op is ops.FLOOR_DIV:
            kind = self._kind("FloorDiv")
            return kind(*args, evaluate=False) if kind else sympy.floor(args[0] / args[1], evaluate=False)
        if op is ops.FLOOR_MOD:
            return self._remainder(term, *args)
        if op is not ops.SELECT:
            raise EqsatError(f"SymPy has no {op.name}")
        if term.type is BOOL:
            return sympy.ITE(*args)
        if "Piecewise" not in self._kinds and (kind := self._kind("Where")):
            return kind(*args, evaluate=False)
        return sympy.Piecewise((args[1], args[0]), (args[2], True))

    def _remainder(self, term: Term, dividend: Any, modulus: Any) -> Any:
        """`ModularIndexing` and PyTorch's `Mod` become C's `%`, so a new one needs operands that suit it."""
        inner = term.args[0]
        digit = [self._built[arg] for arg in inner.args] if inner.op is ops.FLOOR_DIV else [dividend, 1]
        spellings = {"ModularIndexing": (*digit, modulus), "Mod": (dividend, modulus)}
        names = sorted(spellings, key=lambda name: name not in self._kinds)
        calls = [kind(*spellings[name], evaluate=False) for name in names if (kind := self._kind(name))]
        python = (self._kind("PythonMod") or sympy.Mod)(dividend, modulus, evaluate=False)
        kept = [call for call in (python, *calls) if call in self._calls]
        return (kept or (term in self._natural and calls) or [python])[0]


def _has_natural_operands(remainder: Term) -> Term:
    dividend, modulus = remainder.args
    divisors = [modulus, *dividend.args[1:]] if dividend.op is ops.FLOOR_DIV else [modulus]
    signs = [make(ops.LT, const(0), divisor) for divisor in divisors]
    return reduce(partial(make, ops.AND), [*signs, make(ops.LE, const(0), dividend)])
