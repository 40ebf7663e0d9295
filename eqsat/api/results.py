"""What `simplify` and `prove` return."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from eqsat.engine.query import Query, Stop
from eqsat.terms.term import Term

Verdict = Literal["true", "false", "contingent", "unknown"]
# What Z3 made of an answer under `check`: "unknown" is not a confirmation.
Checked = Literal["confirmed", "unknown"] | None


@dataclass(slots=True)
class _Result:
    query: Query
    stop: Stop
    checked: Checked

    @property
    def contradictory(self) -> bool:
        """Whether eqsat saw that the facts cannot all hold."""
        return self.stop == "contradictory"

    def _remarks(self) -> dict[str, Any]:
        remarks = {
            "contradictory": self.contradictory,
            "stop": self.stop == "budget" and self.stop,
            "checked": self.checked,
        }
        return {key: value for key, value in remarks.items() if value}


@dataclass(slots=True)
class Simplification(_Result):
    term: Term
    result: str

    def __str__(self) -> str:
        return self.result

    def __repr__(self) -> str:
        return f"Simplification({self.result!r})"

    def answer(self) -> dict[str, Any]:
        """The fields of this result's line in an answer file."""
        return {"result": self.result, **self._remarks()}


@dataclass(slots=True)
class Proof(_Result):
    verdict: Verdict
    # For a contingent goal: under "true" and "false", a point at which the facts hold and it has that value.
    witnesses: Mapping[str, Mapping[str, int]] | None = None

    def __str__(self) -> str:
        return self.verdict

    def __repr__(self) -> str:
        return f"Proof({self.verdict!r})"

    def __bool__(self) -> bool:
        return self.verdict == "true"

    def answer(self) -> dict[str, Any]:
        """The fields of this result's line in an answer file."""
        witnesses = {"witnesses": self.witnesses} if self.witnesses else {}
        return {"verdict": self.verdict, **witnesses, **self._remarks()}
