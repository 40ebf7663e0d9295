"""Where control flow has a price: makes dear selects lazy, and lifts invariant branches out of loops."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Container, Iterator
from dataclasses import replace

from eqsat.programs.stmt import ir
from eqsat.programs.stmt.arithmetic import OPERATORS
from eqsat.programs.stmt.ir import Expr, Stmt, Symbol
from eqsat.programs.stmt.printer import show_expr
from eqsat.programs.stmt.types import BOOL
from eqsat.terms import ops
from eqsat.terms.cost import CostModel

_DEAR = 4  # an arm that costs this many branches is worth skipping, though some will be mispredicted
_MOST_LIFTS = 2  # around any one statement, since each doubles the code
_LIBRARY_CALLS = ("_f16", "_f32", "_f64")


def prices_control_flow(cost: CostModel) -> bool:
    return cost.weight(ops.BRANCH) > cost.weight(ops.SELECT)


def make_selects_lazy(body: list[Stmt], cost: CostModel, changes: Counter[str]) -> None:
    for statement in body:
        if statement.text != "vectorized":  # its scalars become vectors
            for node in statement.exprs:
                _price(node, cost, changes)
            for inner in statement.blocks:
                make_selects_lazy(inner, cost, changes)


def _price(node: Expr, cost: CostModel, changes: Counter[str]) -> float:
    """What evaluating `node` costs, once its own dear selects are branches."""
    prices = [_price(arg, cost, changes) for arg in node.args]
    if (
        node.kind == "select"
        and node.args[0].type == BOOL
        and node.type.lanes == 1
        and node.type.bits
        and max(prices[1:]) >= _DEAR * cost.weight(ops.BRANCH)
        and not any(inner.is_impure_call for inner in ir.nodes(*node.args[1:]))
    ):
        changes["selects made lazy"] += 1
        node.become(ir.call("if_then_else", node.type, node.args))
    if node.kind in OPERATORS:
        last = node.args[-1]
        return sum(prices) + cost.weight(OPERATORS[node.kind], last.value if last.kind == "int" else None)
    if node.kind == "call" and node.text.endswith(_LIBRARY_CALLS):
        return sum(prices) + cost.weight(ops.EUCLID_DIV)
    return sum(prices) + (cost.weight(ops.ADD) if node.args else 0)


def lift_branches(body: list[Stmt], starts: Container[Stmt], changes: Counter[str], lifts: int = 0) -> None:
    """Turns a loop with an invariant branch into an `if` around two loops. `starts` cannot be copied."""
    for position, statement in enumerate(body):
        lifted = lifts < _MOST_LIFTS and statement.text == "for" and _lifted(statement, starts)
        if lifted:
            changes["branches lifted"] += 1
            body[position] = lifted
        for inner in body[position].blocks:
            lift_branches(inner, starts, changes, lifts + bool(lifted))


def _lifted(loop: Stmt, starts: Container[Stmt]) -> Stmt | None:
    inside = list(ir.statements([loop]))
    if any(statement in starts for statement in inside):
        return None
    local = {statement.bound for statement in inside}
    local |= {node.symbol for node in ir.all_nodes([loop]) if node.kind == "let"}
    branch = next((node for node in _eager_branches(loop.blocks[0]) if _is_invariant(node, local)), None)
    if branch is None:
        return None
    condition = branch.args[0]
    key = show_expr(condition), ir.names_used(condition)

    def specialised(node: Expr, taken: bool) -> Expr:
        twin = node.copy()
        twin.args = args = [specialised(arg, taken) for arg in node.args]
        if node.is_branch and len(args) > 2 and (show_expr(args[0]), ir.names_used(args[0])) == key:
            twin.args = args[2:]
            return args[1] if taken else args[2] if len(args) == 3 else twin
        return twin

    arms = [
        [_copied(loop, lambda node: specialised(node, True))],
        [_copied(loop, lambda node: specialised(node, False))],
    ]
    return Stmt("if", loop.line, [condition], arms)


def _is_invariant(branch: Expr, local: set[Symbol | None]) -> bool:
    condition = branch.args[0]
    if len(branch.args) < 3 or condition.type != BOOL or not local.isdisjoint(ir.names_used(condition)):
        return False
    return not any(node.kind in ("load", "call") for node in ir.nodes(condition))


def _eager_branches(body: list[Stmt]) -> Iterator[Expr]:
    """The branches that stand in no arm, since a condition that only an arm uses must stay in it."""
    pending = list(body)
    for statement in pending:
        found = [node for index, node in enumerate(statement.exprs) if not statement.is_lazy_operand(index)]
        for node in found:
            if node.is_branch:
                yield node
            found += [arg for index, arg in enumerate(node.args) if not node.is_lazy_operand(index)]
        if statement.kind != "if":
            pending += [inner for block in statement.blocks for inner in block]


def _copied(statement: Stmt, copy: Callable[[Expr], Expr]) -> Stmt:
    blocks = [[_copied(inner, copy) for inner in block] for block in statement.blocks]
    return replace(statement, exprs=[copy(node) for node in statement.exprs], blocks=blocks)
