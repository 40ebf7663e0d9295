"""MLIR's `canonicalize` and `affine-simplify-structures`, on each largest affine part of an expression.

A variable with a constant start and a known end becomes a loop, which is how MLIR comes by its facts.
"""

from __future__ import annotations

from importlib.metadata import version
from typing import Any

from iree.compiler import ir, passmanager

from eqsat.bench.engine import Unsupported
from eqsat.engine.query import Query
from eqsat.terms import ops
from eqsat.terms.calls import CALLS
from eqsat.terms.parser import parse
from eqsat.terms.term import Term, const, substitute, var, variables, walk
from eqsat.terms.types import INT
from experiments.peers.peer import Peer
from experiments.peers.translate import ZERO, restate, variable_bounds

_PASSES = "builtin.module(func.func(canonicalize,affine-simplify-structures,canonicalize))"
_SPELLING = {ops.ADD: "+", ops.SUB: "-", ops.MUL: "*", ops.FLOOR_DIV: "floordiv", ops.FLOOR_MOD: "mod"}


class Engine(Peer):
    version = f"iree-base-compiler {version('iree-base-compiler')}"

    def __init__(self) -> None:
        self._context = ir.Context()
        self._context.enable_multithreading(False)
        self._passes = passmanager.PassManager.parse(_PASSES, self._context)
        self._passes.enable_verifier(False)

    def prove(self, query: Query) -> Term:
        raise Unsupported("MLIR proves no goals")

    def simplify(self, query: Query) -> Term:
        term, facts = restate(query, "floor")
        loops = _loops(facts, variables(term))
        symbols = [each for each in variables(term) if each not in loops and each.type is INT]
        texts = _affine_texts(term, [*loops], symbols)
        parts = _largest_parts(term, texts)
        if not parts:
            raise Unsupported("nothing affine")
        module = ir.Module.parse(_function(parts, texts, loops, symbols), self._context)
        with self.timed():
            self._passes.run(module.operation)
        block = module.body.operations[1].regions[0].blocks[0]
        values = dict(zip(block.arguments, symbols, strict=False))
        results: list[Term] = []
        _read(block, values, [*loops], results)
        return substitute(term, dict(zip(parts, results, strict=True)))


def _loops(facts: list[Term], used: list[Term]) -> dict[Term, str]:
    """For each variable that can be a loop's, the loop's bounds and step."""
    starts, ends = variable_bounds(facts)
    remainders = [fact.args[0] for fact in facts if fact.op is ops.EQ and fact.args[1] is ZERO]
    steps = {each.args[0]: each.args[1] for each in remainders if each.op is ops.FLOOR_MOD}
    loops = {}
    for variable in used:
        start, end, step = starts.get(variable), ends.get(variable), steps.get(variable, ZERO)
        if start and end and start.op is ops.CONST:
            stride = (
                step.value if step.op is ops.CONST and step.value > 0 and start.value % step.value == 0 else 1
            )
            # MLIR unrolls a loop of one trip, which would leave no loop to read back.
            if end.op is not ops.CONST or end.value > start.value + stride:
                loops[variable] = (
                    f"{start.value} to {end.value if end.op is ops.CONST else '%end'} step {stride}"
                )
    return loops


def _affine_texts(root: Term, dimensions: list[Term], symbols: list[Term]) -> dict[Term, str]:
    """The text of each sub-term that an affine map can hold."""
    texts = {
        each: f"{letter}{number}"
        for letter, group in (("d", dimensions), ("s", symbols))
        for number, each in enumerate(group)
    }
    for term in walk(root):
        args = [texts.get(arg, "") for arg in term.args]
        varies = [any(each in dimensions for each in variables(arg)) for arg in term.args]
        if term.op is ops.CONST and term.type is INT and abs(term.value) < 2**31:
            texts[term] = f"({term.value})"
        elif term.op is ops.NEG and all(args):
            texts[term] = f"(-{args[0]})"
        elif term.op in _SPELLING and all(args) and not (term.op is ops.MUL and all(varies)):
            divisor = term.args[1]
            if term.op not in ops.DIVISIONS or not (
                varies[1] or (divisor.op is ops.CONST and divisor.value <= 0)
            ):
                texts[term] = f"({args[0]} {_SPELLING[term.op]} {args[1]})"
    return texts


def _operands(term: Term, op: ops.Op) -> list[Term]:
    """The results of one `affine.min` or `affine.max`."""
    return [each for arg in term.args for each in _operands(arg, op)] if term.op is op else [term]


def _largest_parts(term: Term, texts: dict[Term, str]) -> dict[Term, list[Term]]:
    results = _operands(term, term.op) if term.op in (ops.MIN, ops.MAX) else [term]
    if all(each in texts for each in results):
        return {term: results} if term.args else {}
    return {part: each for arg in term.args for part, each in _largest_parts(arg, texts).items()}


def _function(
    parts: dict[Term, list[Term]], texts: dict[Term, str], loops: dict[Term, str], symbols: list[Term]
) -> str:
    def listed(group: Any, form: str) -> str:
        return ", ".join(form.format(texts[each]) for each in group)

    arguments = "".join(f"%{texts[each]}: index, " for each in symbols)
    lines = ["func.func private @use(index)", f"func.func @f({arguments}%end: index) {{"]
    lines += [f"affine.for %{texts[each]} = {bounds} {{" for each, bounds in loops.items()]
    for number, (part, results) in enumerate(parts.items()):
        name = part.op.name if len(results) > 1 else "apply"
        affine_map = (
            f"affine_map<({listed(loops, '{}')})[{listed(symbols, '{}')}] -> ({listed(results, '{}')})>"
        )
        lines.append(
            f"%r{number} = affine.{name} {affine_map}({listed(loops, '%{}')})[{listed(symbols, '%{}')}]"
        )
        lines.append(f"func.call @use(%r{number}) : (index) -> ()")
    return "\n".join([*lines, "}" * len(loops), "return }"])


def _read(block: Any, values: dict[Any, Term], loops: list[Term], results: list[Term]) -> None:
    for view in block.operations:
        operation = view.operation
        operands = [values.get(operand, ZERO) for operand in operation.operands]
        if operation.name == "affine.for":
            body = operation.regions[0].blocks[0]
            _read(body, values | {body.arguments[0]: loops[0]}, loops[1:], results)
        elif operation.name == "func.call":
            results += operands
        elif operation.name == "arith.constant":
            values[operation.result] = const(operation.attributes["value"].value)
        elif operation.name in ("affine.apply", "affine.min", "affine.max"):
            affine_map = operation.attributes["map"].value
            names = [f"d{i}" for i in range(affine_map.n_dims)] + [
                f"s{i}" for i in range(affine_map.n_symbols)
            ]
            whole = CALLS["Max" if operation.name == "affine.max" else "Min"].build(
                *(parse(str(each)) for each in affine_map.results)
            )
            values[operation.result] = substitute(whole, dict(zip(map(var, names), operands, strict=True)))
        elif operation.results:
            raise Unsupported(operation.name)
