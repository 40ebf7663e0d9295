"""Finds the call site of each parallel task, which Halide has moved into a function of its own.

The caller packs what the task needs into a struct, and the task unpacks it:

    let parallel_closure = (void *)make_struct(in, t1)
    let closure_result = halide_do_par_for((halide_task_t)::task, 0, n, (uint8_t *)(parallel_closure))
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from eqsat.programs.stmt import ir
from eqsat.programs.stmt.ir import UNPACK, Expr, Function, Module, Stmt, Symbol
from eqsat.programs.stmt.types import HANDLE, INT32, Type

_TASK_FIELDS = 9  # in a halide_parallel_task_t


@dataclass(eq=False)
class Task:
    function: Function
    first: Expr  # its first iteration, in the caller
    extent: Expr
    sliced: bool  # it is passed a range of iterations and not just one
    prototype: Stmt
    unpacked: list[tuple[Stmt, Expr]]  # each let that unpacks a member, and what the caller packed there

    @property
    def argument(self) -> Symbol:
        return self.function.parameters[3 if self.sliced else 2]


@dataclass(eq=False)
class Closure:
    pack: Expr
    tasks: list[Task] = field(default_factory=list)

    def add(self, task: Task, outside: Symbol, module: Module) -> Symbol:
        """Passes one more of the caller's names to `task`. `repack` gives it its place."""
        packed = next((member for member in self.pack.args if member.symbol is outside), None)
        if packed is None:
            packed = ir.name(outside)
            self.pack.args.append(packed)
        inside = Symbol(outside.spelling, outside.type)
        argument = ir.name(task.argument)
        argument.prefix = "(void *)"
        operands = [argument, ir.name(task.prototype.symbol), module.literal(0)]
        unpack = Stmt("let", task.prototype.line, [ir.call(UNPACK, inside.type, operands)], bound=inside)
        task.function.body.insert(1 + len(task.unpacked), unpack)
        task.unpacked.append((unpack, packed))
        for other in self.tasks:
            zeros = other.prototype.exprs[0].args
            zeros += [module.literal(0, outside.type)] * (len(self.pack.args) - len(zeros))
        return inside

    def repack(self, module: Module) -> None:
        """Drops the members that no task unpacks any more, and numbers the rest, largest first."""
        unpacked = []
        for task in self.tasks:
            remaining = set(task.function.body)
            unpacked += [(let, member) for let, member in task.unpacked if let in remaining]
        used = {member for _, member in unpacked}
        members = self.pack.args
        kept = [index for index, member in enumerate(members) if member in used] or [0][: len(members)]
        kept.sort(key=lambda index: -_size(members[index].type))
        for struct in (self.pack, *[task.prototype.exprs[0] for task in self.tasks]):
            struct.args = [struct.args[index] for index in kept]
        places = {member: index for index, member in enumerate(self.pack.args)}
        for let, member in unpacked:
            let.exprs[0].args[2] = module.literal(places[member])


def _size(type_: Type) -> int:
    return ((type_.bits or HANDLE.bits) + 7) // 8 * type_.lanes


def find_closures(module: Module) -> dict[Stmt, Closure]:
    """For each statement that starts tasks, its closure. One of another shape than Halide's is left out."""
    functions = {f"::{f.name}": f for f in module.functions if f.linkage == "internal"}
    found: dict[Stmt, Closure] = {}
    if not functions:
        return found
    references: Counter[str] = Counter()
    for function in module.functions:
        references.update({s.spelling: s.mentions for s in function.free if s.spelling in functions})
    functions = {name: function for name, function in functions.items() if references[name] == 1}
    for function in module.functions:
        for block in [function.body, *[inner for s in ir.statements(function.body) for inner in s.blocks]]:
            for pack, start in pairwise(block):
                if pack.kind == start.kind == "let" and (
                    closure := _closure(pack, start.exprs[0], functions)
                ):
                    found[start] = closure
    return found


def _closure(pack: Stmt, start: Expr, functions: dict[str, Function]) -> Closure | None:
    members, args = pack.exprs[0], start.args
    if not members.calls("make_struct") or any(member.kind != "name" for member in members.args):
        return None
    if start.calls("halide_do_par_for") and len(args) == 4:
        calls = [(args[0], args[3], args[1], args[2])]
    elif start.calls("halide_do_parallel_tasks") and len(args) == 4 and args[2].calls("make_struct"):
        fields = args[2].args
        calls = list(zip(*[fields[index::_TASK_FIELDS] for index in (0, 1, 5, 6)], strict=False))
    else:
        return None
    closure = Closure(members)
    for callee, passed, first, extent in calls:
        function = functions.get(callee.symbol.spelling) if callee.kind == "name" else None
        passed = passed.args[0] if passed.kind == "cast" else passed
        if not function or passed.kind != "name" or passed.symbol is not pack.symbol:
            return None
        sliced = start.text != "halide_do_par_for"
        if len(function.parameters) != (5 if sliced else 3) or not function.body:
            return None
        task = Task(function, first, extent, sliced, function.body[0], [])
        counters = function.parameters[1 : 3 if sliced else 2]
        if any(counter.type != INT32 for counter in counters) or not _unpacks(task, members.args):
            return None
        closure.tasks.append(task)
    return closure if closure.tasks and pack.symbol.mentions == len(closure.tasks) else None


def _unpacks(task: Task, members: list[Expr]) -> bool:
    """Fills in `task.unpacked`, and says whether that is the task's only use of its closure."""
    prototype = task.prototype
    if prototype.kind != "let" or not prototype.exprs[0].calls("make_struct"):
        return False
    for let in task.function.body[1:]:
        if let.kind != "let" or not let.exprs[0].calls(UNPACK):
            break
        match let.exprs[0].args:
            case [Expr(kind="name") as source, Expr(kind="name") as shape, Expr(kind="int") as index] if (
                source.symbol is task.argument
                and shape.symbol is prototype.symbol
                and 0 <= index.value < len(members)
            ):
                task.unpacked.append((let, members[index.value]))
            case _:
                return False
    uses = len(task.unpacked)
    return (
        len(prototype.exprs[0].args) == len(members)
        and task.argument.mentions == uses == prototype.symbol.mentions
    )
