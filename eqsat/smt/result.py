"""What a proof attempt returns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from eqsat.smt.encode import Encoded
from eqsat.terms.evaluate import evaluate
from eqsat.terms.printer import digits
from eqsat.terms.types import BOOL

Status = Literal["proved", "refuted", "unknown"]
Value = int | None  # None where undefined


def value_at(encoded: Encoded, point: Mapping[str, int]) -> Value:
    """A variable that the solution leaves out did not matter to it, and is taken as zero."""
    point = defaultdict(int, point)
    if not evaluate(encoded.defined, point):
        return None
    value = evaluate(encoded.value, point)
    return bool(value) if encoded.value.type is BOOL else value


def _shown(value: Value) -> str:
    return "undefined" if value is None else str(value).lower() if isinstance(value, bool) else digits(value)


@dataclass(frozen=True)
class Counterexample:
    point: Mapping[str, Value]
    sides: tuple[Value, Value] | None = None  # left and right, if the claim was an equality

    def __str__(self) -> str:
        where = ", ".join(f"{name} = {_shown(value)}" for name, value in self.point.items())
        where = f"at {where}" if where else "everywhere"
        if self.sides is None:
            return where
        return (
            f"{where} the left side is {_shown(self.sides[0])} and the right side is {_shown(self.sides[1])}"
        )


@dataclass(frozen=True)
class Check:
    status: Status
    counterexample: Counterexample | None = None  # if refuted
    method: str = ""  # the part of the portfolio that answered
