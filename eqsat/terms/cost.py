"""Cost models: what extraction minimises."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from math import isfinite
from os import PathLike
from pathlib import Path

from eqsat.errors import EqsatError
from eqsat.terms import ops
from eqsat.terms.ops import Op
from eqsat.terms.term import Term, tree_total, walk

TIE = 1 / 1024  # what a costly operator adds under `ops`: it decides ties only, and is exact in binary
_GROUPS = {
    "div": [dialect.div for dialect in ops.DIALECTS.values()],
    "mod": [dialect.mod for dialect in ops.DIALECTS.values()],
    "compare": [ops.LT, ops.LE, ops.GT, ops.GE, ops.EQ, ops.NE],
}
_SUFFIXES = ("", "_by_constant", "_by_power_of_two")


@dataclass(frozen=True)
class CostModel:
    """A weight for each operator.

    A key is an operator's name or a group (`div`, `mod`, `compare`), alone or followed by
    `_by_constant` or `_by_power_of_two` for a literal right operand. The most specific key wins,
    and an operator with no key costs `default`.
    """

    weights: Mapping[str, float]

    def __post_init__(self) -> None:
        names = [*(op.name for op in ops.OPS.values() if op.meaning), *_GROUPS]
        known = {"default", *(name + suffix for name in names for suffix in _SUFFIXES)}
        for key, weight in self.weights.items():
            if key not in known:
                raise EqsatError(f"unknown cost key {key!r}; the keys are default, {', '.join(names)}")
            if type(weight) not in (int, float) or not isfinite(weight) or weight <= 0:
                raise EqsatError(f"the cost of {key} must be a positive number, not {weight!r}")

    @cached_property
    def _table(self) -> dict[Op, tuple[float, ...]]:
        """For each operator: its weight in general, by a constant, and by a power of two."""
        table = {}
        for op in ops.OPS.values():
            names = [*(group for group, members in _GROUPS.items() if op in members), op.name]
            weight, row = self.weights.get("default", 1), []
            for suffix in _SUFFIXES:
                for name in names:
                    weight = self.weights.get(name + suffix, weight)
                row.append(weight)
            table[op] = tuple(row)
        return table

    def weight(self, op: Op, literal: int | None = None) -> float:
        """What one use of `op` costs, given its right operand's value if that is a literal."""
        row = self._table.get(op) or self._table.get(op.plain)
        if row is None:  # a cast, a shift or an intrinsic
            return self.weights.get("default", 1)
        if literal is None:
            return row[0]
        return row[2 if literal > 0 and literal & (literal - 1) == 0 else 1]

    def of_node(self, term: Term) -> float:
        """What the top operator of `term` costs."""
        if not term.args:
            return 0
        last = term.args[0] if term.op.commutes and term.args[0].op is ops.CONST else term.args[-1]
        return self.weight(term.op, last.value if last.op is ops.CONST else None)

    def of_tree(self, term: Term) -> float:
        return tree_total(term, self.of_node)

    def of_dag(self, term: Term) -> float:
        """The cost when a shared sub-term is paid for once."""
        return sum(map(self.of_node, walk(term)))


MODELS = {
    "ops": CostModel({op.name: 1 + TIE for op in ops.OPS.values() if op.costly}),
    "latency": CostModel(
        {op.name: op.latency for op in ops.OPS.values() if op.meaning}
        | {"mul_by_power_of_two": 1, "div_by_power_of_two": 1, "mod_by_power_of_two": 1}
        | {"div_by_constant": 6, "mod_by_constant": 9}
    ),
}

CostChoice = str | PathLike[str] | Mapping[str, float] | CostModel


def cost_model(choice: CostChoice) -> CostModel:
    """A model from its name, a TOML file of weights, or the weights themselves."""
    if isinstance(choice, CostModel):
        return choice
    if isinstance(choice, Mapping):
        return CostModel(dict(choice))
    if choice in MODELS:
        return MODELS[str(choice)]
    try:
        return CostModel(tomllib.loads(Path(choice).read_text(encoding="utf-8-sig")))
    except OSError as error:
        models = ", ".join(MODELS)
        raise EqsatError(f"{choice}: {error.strerror}; a cost model is {models} or a TOML file") from None
    except ValueError as error:
        raise EqsatError(f"{choice}: {error}") from None
