"""Finds the loops that run never or once, and trims a loop to the range on which its only `if` holds."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from eqsat.engine.facts import Facts
from eqsat.programs.context import conjuncts
from eqsat.programs.linear import Linear, Linearizer, fold
from eqsat.programs.rewriter import Rewriter
from eqsat.programs.site import Goal
from eqsat.programs.stmt import ir
from eqsat.programs.stmt.analysis import Analysis, Loop, LoopBound, last_iteration
from eqsat.programs.stmt.arithmetic import ExprSite
from eqsat.programs.stmt.ir import Stmt
from eqsat.programs.stmt.pruning import Trips
from eqsat.programs.stmt.types import INT32
from eqsat.terms import ops
from eqsat.terms.calls import clamp
from eqsat.terms.term import TRUE, Term, const, make, variables
from eqsat.terms.types import BOOL

# The other kinds need their counter, or a constant extent, for what they mean.
_TRIMMABLE = ("for", "parallel")
_REMOVABLE = (*_TRIMMABLE, "unrolled", "vectorized")


def trip_goals(analysis: Analysis, loops: Iterable[Stmt], relation: ops.Op, trips: int) -> dict[Stmt, Goal]:
    """For each loop that could go: that its trips stand in `relation` to `trips`, under each reading."""
    goals = {}
    for statement in loops:
        loop = analysis.loops[statement]
        if statement.text in _REMOVABLE and not (loop.first is const(0) and _exceeds_one(loop.bound)):
            last = loop.first if trips == 1 else make(ops.ADD, loop.first, const(trips - 1))
            limits = {"extent": [const(trips)], "max": [last], None: [const(trips), last]}[
                analysis.loop_bound
            ]
            claim = fold(ops.AND, [make(relation, loop.bound, limit) for limit in limits])
            goals[statement] = Goal(claim, loop.outside, statement.line)
    return goals


def count_trips(analysis: Analysis, short: list[Stmt], rewriter: Rewriter) -> dict[Stmt, Trips]:
    """Of the loops that run at most once, those that never run and those that always do."""
    cases: list[tuple[Trips, dict[Stmt, Goal]]] = [
        (1, trip_goals(analysis, short, ops.EQ, 1)),
        (0, trip_goals(analysis, short, ops.LE, 0)),
    ]
    rewriter.run([], [goal for _, goals in cases for goal in goals.values()])
    found: dict[Stmt, Trips] = {}
    for trips, goals in cases:
        for statement, goal in goals.items():
            if goal.proved:
                rewriter.confirm(goal.term, TRUE, goal.context.facts, goal.line)
                found[statement] = trips
    return found


def _exceeds_one(term: Term) -> bool:
    return term.op is ops.CONST and term.value > 1


@dataclass
class _Trim:
    statement: Stmt
    guard: ExprSite
    solved: list[Term]  # the parts of the condition that become bounds
    rest: list[Term]
    inner: list[Term]  # the definitions of the lets between the loop and its `if`
    choices: list[tuple[ExprSite, ExprSite]]  # the new bounds, in 32 bits and then in 64


def trim_loops(analysis: Analysis, rewriter: Rewriter, changes: Counter[str]) -> None:
    """Needs to know what the bounds of a loop mean."""
    body = [statement for function in analysis.module.functions for statement in function.body]
    loops = [statement for statement in ir.statements(body) if statement.text in _TRIMMABLE]
    trims = [trim for statement in loops if (trim := _candidate(statement, analysis))]
    rewriter.run([site for trim in trims for pair in trim.choices for site in pair])
    for trim in trims:
        if bounds := next((pair for pair in trim.choices if pair[0].result and pair[1].result), None):
            _apply(trim, bounds, analysis, rewriter)
            changes["loops trimmed"] += 1


def _candidate(statement: Stmt, analysis: Analysis) -> _Trim | None:
    *lets, last = statement.blocks[0] or [statement]
    if last.kind != "if" or last.blocks[1] or any(let.kind != "let" for let in lets):
        return None
    guard = analysis.sites.get(last.exprs[0])
    skipped = [node for inner in (statement, *lets, last) for node in inner.exprs]
    if guard is None or guard.opaque or guard.term.type is not BOOL or ir.has_effects(*skipped):
        return None
    loop = analysis.loops[statement]
    known = loop.outside.names.variables

    def is_inner(variable: Term) -> bool:
        return known[variable].varies and known[variable].rank >= known[loop.counter].rank

    linearizer = Linearizer(loop.outside.names, is_inner)

    def is_solvable(form: Linear) -> bool:
        others = variables(*form.without(loop.counter).atoms)
        return loop.counter in form.atoms and not any(map(is_inner, others))

    lows: list[Term] = []
    highs: list[Term] = []
    solved, rest = [], []
    for part in conjuncts(guard.best):
        pieces = [linearizer.at_most_zero(piece) for piece in conjuncts(linearizer.canonical(part))]
        forms = [form for piece in pieces for form in piece]
        if not all(pieces) or not all(map(is_solvable, forms)):
            rest.append(part)
            continue
        solved.append(part)
        for form in forms:
            k, others = form.atoms[loop.counter], form.without(loop.counter)
            limit = (others.times(-1) if k > 0 else others.shifted(-k - 1)).term()
            (highs if k > 0 else lows).append(
                limit if abs(k) == 1 else make(ops.EUCLID_DIV, limit, const(abs(k)))
            )
    if not solved:
        return None
    facts = guard.context.facts.near(variables(*solved), len(lets) + 1)
    inner = [fact.condition for fact in facts if fact.defines and is_inner(fact.defines)]
    return _Trim(
        statement, guard, solved, rest, inner, _bounds(statement, loop, lows, highs, analysis.loop_bound)
    )


def _bounds(
    statement: Stmt, loop: Loop, lows: list[Term], highs: list[Term], loop_bound: LoopBound
) -> list[tuple[ExprSite, ExprSite]]:
    def sites(bits: int, first: Term, bound: Term, *more: Term) -> tuple[ExprSite, ExprSite]:
        a, b = [
            ExprSite(
                term, loop.outside, statement.line, bits, invented=(term, *more), node=node, frame=loop.frame
            )
            for term, node in zip((first, bound), statement.exprs, strict=True)
        ]
        return a, b

    first = fold(ops.MAX, [loop.first, *lows])
    if loop_bound == "max":
        return [sites(32, first, fold(ops.MIN, [loop.bound, *highs]))]
    old_end = make(ops.ADD, loop.first, loop.bound)
    end = fold(ops.MIN, [old_end, *[make(ops.ADD, high, const(1)) for high in highs]])
    # Where 32 bits are not shown to be enough, the bounds are computed in 64 and clamped to the old ones.
    clamped = clamp(first, loop.first, old_end) if lows else first
    return [
        sites(32, first, make(ops.SUB, end, first), end),
        sites(64, clamped, make(ops.MAX, make(ops.SUB, end, clamped), const(0))),
    ]


def _apply(trim: _Trim, bounds: tuple[ExprSite, ExprSite], analysis: Analysis, rewriter: Rewriter) -> None:
    statement, loop = trim.statement, analysis.loops[trim.statement]

    def runs(first: Term, bound: Term) -> Term:
        last = last_iteration(first, bound, analysis.loop_bound)
        return make(ops.AND, make(ops.LE, first, loop.counter), make(ops.LE, loop.counter, last))

    before = fold(ops.AND, [runs(loop.first, loop.bound), *trim.solved])
    facts = Facts(trim.inner, loop.outside.facts)
    rewriter.confirm(before, runs(bounds[0].best, bounds[1].best), facts, statement.line)
    for site, old in zip(bounds, (loop.first, loop.bound), strict=True):
        if site.best is not old:
            written = site.written(site.best)
            site.node.become(written if site.bits == 32 else ir.cast(INT32, written))
    body = statement.blocks[0]
    if trim.rest:
        trim.guard.node.become(trim.guard.written(fold(ops.AND, trim.rest)))
    else:
        body[-1:] = body[-1].blocks[0]
