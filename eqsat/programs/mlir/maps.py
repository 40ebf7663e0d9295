"""Converts between MLIR's affine expressions and terms."""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Sequence
from typing import Any

from iree.compiler import ir

from eqsat.programs.context import Names, conjuncts
from eqsat.programs.linear import Linearizer
from eqsat.terms import ops
from eqsat.terms.calls import ceil_div, negate
from eqsat.terms.term import Term, const, make, variables, walk
from eqsat.terms.types import INT

_LARGEST = 2**62  # leaves MLIR room to fold constants in 64 bits
_BINARY = {
    ir.AffineAddExpr: ops.ADD,
    ir.AffineMulExpr: ops.MUL,
    ir.AffineModExpr: ops.FLOOR_MOD,
    ir.AffineFloorDivExpr: ops.FLOOR_DIV,
}
_COUNTED_AS = {ir.AffineModExpr: "%", ir.AffineFloorDivExpr: "/", ir.AffineCeilDivExpr: "/"}


def term_of(expr: Any, dims: Sequence[Term], symbols: Sequence[Term]) -> Term:
    kind = type(expr := expr.maybe_downcast())
    if kind is ir.AffineConstantExpr:
        return const(expr.value)
    if kind is ir.AffineDimExpr or kind is ir.AffineSymbolExpr:
        operand: Term = (dims if kind is ir.AffineDimExpr else symbols)[expr.position]
        return operand
    a, b = term_of(expr.lhs, dims, symbols), term_of(expr.rhs, dims, symbols)
    if kind is ir.AffineCeilDivExpr:
        return ceil_div(a, b)
    if kind is ir.AffineMulExpr and b is const(-1):
        return negate(a)
    if kind is ir.AffineAddExpr and b.op is ops.NEG:
        return make(ops.SUB, a, b.args[0])
    return make(_BINARY[kind], a, b)


def count(exprs: Sequence[Any]) -> Counter[str]:
    """Operators as MLIR prints them: `a - b` is one, though it is held as `a + b * -1`."""
    counts: Counter[str] = Counter()
    pending = [(expr, False) for expr in exprs]
    for expr, is_added in pending:
        if isinstance(expr := expr.maybe_downcast(), ir.AffineBinaryExpr):
            by = expr.rhs.maybe_downcast()
            negates = type(expr) is ir.AffineMulExpr and type(by) is ir.AffineConstantExpr and by.value == -1
            counts[_COUNTED_AS.get(type(expr), "ring")] += not (negates and is_added)
            pending += [(expr.lhs, False), (by, type(expr) is ir.AffineAddExpr)]
    return counts


def sides(term: Term, op: ops.Op) -> list[Term]:
    """Terms whose `min` or `max`, as `op` says, is `term`: what was moved out of it goes back in."""
    if term.op is op:
        return list(dict.fromkeys([*sides(term.args[0], op), *sides(term.args[1], op)]))
    if term.op is ops.ADD:
        return [make(ops.ADD, a, b) for a in sides(term.args[0], op) for b in sides(term.args[1], op)]
    opposite = ops.MAX if op is ops.MIN else ops.MIN
    if term.op is ops.SUB:
        return [make(ops.SUB, a, b) for a in sides(term.args[0], op) for b in sides(term.args[1], opposite)]
    if term.op is ops.NEG:
        return [negate(a) for a in sides(term.args[0], opposite)]
    if term.op in (ops.MUL, ops.FLOOR_DIV) and term.args[1].op is ops.CONST and term.args[1].value > 0:
        return [make(term.op, a, term.args[1]) for a in sides(term.args[0], op)]
    return [term]


def constraints(condition: Term) -> list[tuple[Term, bool]] | None:
    """Terms that are each at least zero, or (with True) zero, exactly where `condition` holds."""
    found = []
    for part in conjuncts(condition):
        if part.op is ops.CONST:
            found += [] if part.value else [(const(-1), False)]
            continue
        if part.op not in (ops.LT, ops.LE, ops.GT, ops.GE, ops.EQ) or part.args[0].type is not INT:
            return None
        larger, smaller = part.args[::-1] if part.op in (ops.LT, ops.LE) else part.args
        slack = larger if smaller is const(0) else make(ops.SUB, larger, smaller)
        slack = make(ops.ADD, slack, const(-1)) if part.op in (ops.LT, ops.GT) else slack
        found += [(slack, True)] if part.op is ops.EQ else [(side, False) for side in sides(slack, ops.MIN)]
    return found


def is_affine(term: Term, symbols: Container[Term], divisors: Container[Term]) -> bool:
    """Whether an affine map may hold `term`. MLIR leaves a divisor that is not positive undefined."""
    symbolic: set[Term] = set()
    for part in walk(term):
        op, args = part.op, part.args
        if part in symbols if op is ops.VAR else all(arg in symbolic for arg in args):
            symbolic.add(part)
        if op is ops.CONST:
            allowed = abs(part.value) < _LARGEST
        elif op is ops.FLOOR_DIV or op is ops.FLOOR_MOD:
            by = args[1]
            allowed = by.value > 0 if by.op is ops.CONST else by in symbolic and by in divisors
        elif op is ops.MUL:
            allowed = args[0] in symbolic or args[1] in symbolic
        else:
            allowed = op in (ops.VAR, ops.ADD, ops.SUB, ops.NEG)
        if not allowed:
            return False
    return True


class Writer:
    """Writes affine terms over one list of operands."""

    def __init__(self, terms: Sequence[Term], symbols: Container[Term]) -> None:
        used = variables(*terms)
        self.dims = [variable for variable in used if variable not in symbols]
        self.symbols = [variable for variable in used if variable in symbols]
        self._linearizer = Linearizer(Names())

    def cheapest(self, term: Term) -> Any:
        """MLIR puts constants last and has no negation, so a flat sum can be the shorter one."""
        forms = dict.fromkeys([term, self._linearizer.canonical(term)])
        writable = [f for f in forms if all(abs(p.value) < _LARGEST for p in walk(f) if p.op is ops.CONST)]
        return min([self._expr(form) for form in writable], key=lambda expr: count([expr]).total())

    def _expr(self, term: Term) -> Any:
        op, args, build = term.op, term.args, ir.AffineExpr
        if op is ops.CONST:
            return build.get_constant(term.value)
        if op is ops.VAR:
            is_dim = term in self.dims
            return (
                build.get_dim(self.dims.index(term)) if is_dim else build.get_symbol(self.symbols.index(term))
            )
        if op is ops.NEG:
            if args[0].op is ops.FLOOR_DIV and args[0].args[0].op is ops.NEG:
                return build.get_ceil_div(self._expr(args[0].args[0].args[0]), self._expr(args[0].args[1]))
            return build.get_mul(self._expr(args[0]), -1)
        if op is ops.FLOOR_DIV and args[1].op is ops.CONST:
            form = self._linearizer.form(args[0])
            if form.offset == args[1].value - 1 > 0:
                is_last = args[0].op is ops.ADD and args[0].args[1] is const(form.offset)
                dividend = args[0].args[0] if is_last else form.shifted(-form.offset).term()
                return build.get_ceil_div(self._expr(dividend), args[1].value)
        a, b = self._expr(args[0]), self._expr(args[1])
        if op is ops.SUB:
            return build.get_add(a, build.get_mul(b, -1))
        write = {ops.ADD: build.get_add, ops.MUL: build.get_mul, ops.FLOOR_DIV: build.get_floor_div}
        return write.get(op, build.get_mod)(a, b)
