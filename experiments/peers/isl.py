"""isl: the gist of a piecewise quasi-affine form under the facts, written out by its code generator."""

from __future__ import annotations

import operator
from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from importlib.metadata import version
from typing import Any

import islpy as isl

from eqsat.bench.engine import Unsupported
from eqsat.engine.query import Query
from eqsat.terms import ops
from eqsat.terms.calls import negate
from eqsat.terms.evaluate import evaluate
from eqsat.terms.term import FALSE, TRUE, Term, const, make, variables, walk
from eqsat.terms.types import BOOL, INT
from experiments.peers.peer import Peer
from experiments.peers.translate import ZERO, restate

_MOST_OPERATIONS = 1_000_000  # isl has no clock; this is its own count of work
_MOST_PIECES = 8  # a fact that would break the context into more is left out

_BUILD: dict[ops.Op, Callable[..., Any]] = {
    ops.ADD: operator.add, ops.SUB: operator.sub, ops.NEG: operator.neg, ops.MUL: isl.PwAff.mul,
    ops.MIN: isl.PwAff.min, ops.MAX: isl.PwAff.max,
    ops.TRUNC_DIV: isl.PwAff.tdiv_q, ops.TRUNC_MOD: isl.PwAff.tdiv_r,
    ops.FLOOR_DIV: lambda a, b: a.div(b).floor(), ops.FLOOR_MOD: lambda a, b: a - a.div(b).floor().mul(b),
    ops.LT: isl.PwAff.lt_set, ops.LE: isl.PwAff.le_set, ops.GT: isl.PwAff.gt_set, ops.GE: isl.PwAff.ge_set,
    ops.EQ: isl.PwAff.eq_set, ops.NE: isl.PwAff.ne_set,
    ops.AND: operator.and_, ops.OR: operator.or_, ops.NOT: isl.Set.complement,
    ops.SELECT: lambda condition, a, b: condition.indicator_function().cond(a, b),
}  # fmt: skip
_READ = {
    "and_": ops.AND, "and_then": ops.AND, "or_": ops.OR, "or_else": ops.OR, "cond": ops.SELECT,
    "div": ops.FLOOR_DIV, "fdiv_q": ops.FLOOR_DIV, "pdiv_q": ops.FLOOR_DIV,
    "pdiv_r": ops.FLOOR_MOD, "zdiv_r": ops.FLOOR_MOD, "minus": ops.NEG,
}  # fmt: skip


class Engine(Peer):
    version = version("islpy")

    def simplify(self, query: Query) -> Term:
        return self._run(query, write=True)

    def prove(self, query: Query) -> Term:
        return self._run(query, write=False)

    def _run(self, query: Query, write: bool) -> Term:
        term, facts = restate(query, "floor", "trunc")
        names = {
            f"p{number}": each for number, each in enumerate(variables(term, *facts)) if each.type is INT
        }
        session = isl.Context()
        session.set_max_operations(_MOST_OPERATIONS)
        session.set_ast_build_detect_min_max(1)
        context = isl.Set.universe(isl.Space.create_from_names(session, set=[], params=[*names])).params()
        zero = isl.PwAff.zero_on_domain(isl.LocalSpace.from_space(context.get_space()))
        built = {
            each: isl.PwAff.var_on_domain(
                isl.LocalSpace.from_space(context.get_space()), isl.dim_type.param, number
            )
            for number, each in enumerate(names.values())
        }
        try:
            with self.timed():
                value = _build(term, built, zero)
                for fact in facts:
                    with suppress(Unsupported):
                        narrower = (context & _build(fact, built, zero)).coalesce()
                        context = narrower if narrower.n_basic_set() <= _MOST_PIECES else context
                if context.is_empty():
                    return TRUE if term.type is BOOL else query.term
                if term.type is BOOL:
                    if context.is_subset(value):
                        return TRUE
                    if context.is_disjoint(value):
                        return FALSE
                if not write:
                    return query.term
                writer, gist = isl.AstBuild.from_context(context), value.gist_params(context).coalesce()
                result = writer.expr_from_set(gist) if term.type is BOOL else writer.expr_from_pw_aff(gist)
        except isl.Error as error:
            if "maximal number of operations" in str(error):
                raise TimeoutError from None
            raise
        session.set_max_operations(0)
        return _condition(_read(result, names)) if term.type is BOOL else _read(result, names)


def _build(root: Term, built: dict[Term, Any], zero: Any) -> Any:
    for term in walk(root):
        if term in built:
            continue
        op, args = term.op, [built[arg] for arg in term.args]
        on_sets = [isinstance(arg, isl.Set) for arg in args]
        if op is ops.CONST:
            number = zero.add_constant_val(isl.Val.read_from_str(zero.get_ctx(), str(int(term.value))))
            built[term] = number.non_zero_set() if term.type is BOOL else number
        elif op not in _BUILD or (on_sets[-1] and op in (ops.EQ, ops.NE, ops.SELECT)):
            raise Unsupported("a boolean value")
        elif (op is ops.MUL and not any(arg.is_cst() for arg in args)) or (
            op in ops.DIVISIONS and (variables(term.args[1]) or (evaluate(term.args[1], {}) or 0) <= 0)
        ):
            raise Unsupported("not quasi-affine")
        else:
            built[term] = _BUILD[op](*args)
    return built[root]


def _read(expr: Any, names: dict[str, Term]) -> Term:
    if expr.get_type() == isl.ast_expr_type.int:
        return const(int(expr.get_val().to_str()))
    if expr.get_type() == isl.ast_expr_type.id:
        return names[expr.get_id().get_name()]
    name = str(expr.get_op_type()).rpartition(".")[2]
    op = _READ.get(name) or ops.OPS[name]
    args = [_read(expr.get_op_arg(index), names) for index in range(expr.get_op_n_arg())]
    if op is ops.SELECT:
        return make(op, _condition(args[0]), *args[1:])
    if op is ops.NEG:
        return negate(*args)
    return reduce(partial(make, op), map(_condition, args) if op in (ops.AND, ops.OR) else args)


def _condition(term: Term) -> Term:
    """isl writes C, in which a number can stand for a condition."""
    if term.type is BOOL:
        return term
    return const(term.value != 0) if term.op is ops.CONST else make(ops.NE, term, ZERO)
