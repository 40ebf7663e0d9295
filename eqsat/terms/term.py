"""The one term type. Terms are immutable and hash-consed: equal terms are the same object."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from eqsat.terms.ops import CONST, OPS, VAR, Op
from eqsat.terms.types import BOOL, INT, Type, TypeMismatch


class Term:
    """An operator and its operands, or a leaf. Build one with `make`, `var` or `const`."""

    __slots__ = ("args", "op", "type", "value")

    op: Op
    args: tuple[Term, ...]
    type: Type
    value: Any  # a variable's name, a constant's value, or None

    def __repr__(self) -> str:
        return repr(self.value) if not self.args else f"<{self.op} term>"

    def __reduce__(self) -> tuple[object, ...]:
        # Flat, because pickle recurses in C and terms can be deep.
        order = {term: index for index, term in enumerate(walk(self))}
        return _unflatten, ([(t.op, t.type, t.value, [order[a] for a in t.args]) for t in order],)


interned: dict[tuple[Any, ...], Term] = {}
_result_types: dict[tuple[Any, ...], Type] = {}
_SMALLEST_SWEEP = 200_000
_next_sweep = _SMALLEST_SWEEP


def _intern(key: tuple[Any, ...], args: tuple[Term, ...], type_: Type, value: Any) -> Term:
    term = Term()
    term.op = key[0]
    term.args = args
    term.type = type_
    term.value = value
    if len(interned) > _next_sweep:
        _sweep()
    return interned.setdefault(key, term)


def _sweep() -> None:
    """Forget the terms that only the table holds. Weak references would double the time to parse."""
    global _next_sweep
    _next_sweep = sys.maxsize
    keys = list(interned)
    while keys:  # newest first, so that a term lets go of its operands before their turn
        key = keys.pop()
        if sys.getrefcount(interned.get(key)) <= 2:
            interned.pop(key, None)
    _next_sweep = max(_SMALLEST_SWEEP, 2 * len(interned))


def make(op: Op, *args: Term) -> Term:
    """`op` applied to `args`; raises TypeMismatch if their types do not fit.

    Over operands of a fixed width, it is the operator at that width, and a literal takes that type.
    """
    key = (op, *args)
    term = interned.get(key)
    if term is None:
        types = (op, args[0].type, args[1].type) if len(args) == 2 else (op, *[arg.type for arg in args])
        type_ = _result_types.get(types)
        if type_ is None:
            try:
                type_ = _result_types[types] = op.result_type([arg.type for arg in args])
            except TypeMismatch:
                if OPS.get(op.name) is not op or not op.meaning or not any(arg.type.bits for arg in args):
                    raise
                from eqsat.terms.typed import resolve

                return resolve(op, args)
        term = _intern(key, args, type_, None)
    return term


def var(name: str, type_: Type = INT) -> Term:
    key = (VAR, name, type_)
    return interned.get(key) or _intern(key, (), type_, name)


def const(value: int, type_: Type | None = None) -> Term:
    type_ = type_ or (BOOL if isinstance(value, bool) else INT)
    key = (CONST, value, type_)
    return interned.get(key) or _intern(key, (), type_, bool(value) if type_ is BOOL else int(value))


TRUE = const(True)
FALSE = const(False)


def walk(*roots: Term) -> list[Term]:
    """Every distinct sub-term once, operands before the terms that use them."""
    done: dict[Term, None] = {}
    stack = list(reversed(roots))
    while stack:
        term = stack[-1]
        for arg in term.args:
            if arg not in done:
                stack.append(arg)
                break
        else:
            done[stack.pop()] = None
    return list(done)


def variables(*roots: Term) -> list[Term]:
    """The variables, in order of first use."""
    return [term for term in walk(*roots) if term.op is VAR]


def substitute(root: Term, replacements: Mapping[Term, Term]) -> Term:
    """`root` with the given sub-terms replaced, all at once."""
    new: dict[Term, Term] = {}
    for term in walk(root):
        if term in replacements:
            new[term] = replacements[term]
        else:
            new[term] = make(term.op, *[new[arg] for arg in term.args]) if term.args else term
    return new[root]


def tree_total(root: Term, weight: Callable[[Term], float]) -> float:
    """The weights of the operators, summed as often as each is written, in time linear in the DAG."""
    total: dict[Term, float] = {}
    for term in walk(root):
        total[term] = weight(term) + sum([total[arg] for arg in term.args]) if term.args else 0
    return total[root]


def count_operators(root: Term, only: Iterable[Op] | None = None) -> int:
    """Operators over the tree, as the case files count them."""
    counted = None if only is None else set(only)
    return int(tree_total(root, lambda term: counted is None or term.op in counted))


def _unflatten(rows: list[tuple[Op, Type, Any, list[int]]]) -> Term:
    terms: list[Term] = []
    for op, type_, value, args in rows:
        leaf = var if op is VAR else const
        terms.append(make(op, *[terms[index] for index in args]) if args else leaf(value, type_))
    return terms[-1]
