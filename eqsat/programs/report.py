"""What `opt` did to a program."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from eqsat.errors import EXCERPT_REACH
from eqsat.programs.program import COUNTED
from eqsat.programs.site import Site
from eqsat.terms.printer import show
from eqsat.terms.term import Term, count_operators

MOST_WINS = 10


class Win(NamedTuple):
    line: int  # in the input
    depth: int  # the number of loops around it
    saved: int  # operators
    before: Term
    after: Term


def wins_of(sites: Iterable[Site]) -> list[Win]:
    """Inner loops first, and among equals the largest."""
    wins = [
        Win(s.line, s.context.depth, count_operators(s.term) - count_operators(s.best), s.term, s.best)
        for s in sites
    ]
    return sorted(wins, key=lambda win: (-win.depth, -win.saved, win.line))


@dataclass(frozen=True)
class Optimised:
    text: str
    dialect: str
    before: Counter[str]  # operators, by the kinds in `COUNTED`
    after: Counter[str]
    changes: Counter[str]  # to the structure, such as "ifs removed"
    wins: list[Win]  # one for each rewritten expression
    checked: Counter[str]  # under `check`: how many rewrites Z3 "confirmed", and how many stayed "unknown"
    seconds: float  # of CPU time
    notes: list[str]

    def report(self, most_wins: int = MOST_WINS) -> str:
        lines = ["      " + "".join(f"{kind:>8}" for kind in COUNTED)]
        for label, counts in (("before", self.before), ("after", self.after)):
            lines.append(f"{label:6}" + "".join(f"{counts[kind]:8}" for kind in COUNTED))
        changes = {"expressions rewritten": len(self.wins), **+self.changes, "seconds": f"{self.seconds:.2f}"}
        lines.append(", ".join(f"{kind}: {count}" for kind, count in changes.items()))
        if self.checked:
            lines.append(f"Z3 confirmed {self.checked['confirmed']} of {self.checked.total()} rewrites")
        if wins := [win for win in self.wins if win.saved > 0][:most_wins]:
            lines.append("largest wins, inner loops first:")
        for win in wins:
            change = f"{self._excerpt(win.before)}  ->  {self._excerpt(win.after)}"
            lines.append(f"  line {win.line}, depth {win.depth}, {win.saved} fewer: {change}")
        return "\n".join(lines)

    def _excerpt(self, term: Term) -> str:
        text = show(term, self.dialect)
        return text if len(text) <= EXCERPT_REACH else text[:EXCERPT_REACH] + "..."
