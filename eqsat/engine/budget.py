"""How much work a query may take at each effort. Work is counted, so that no answer depends on the clock."""

from __future__ import annotations

from typing import NamedTuple

from eqsat.engine.relevance import Reach


class Budget(NamedTuple):
    rounds: int  # of rules and extraction
    roots: int  # sums and atoms that the rules are matched against
    moves: int  # terms of the sums that extraction tries
    arms: int  # contexts
    facts: int  # that are read, lets aside
    lets: int  # with a min, max, select or division, that are opened one inside another
    reach: Reach  # of the second try at a claim
    forms: int  # that the prover looks at in one problem
    problems: int
    branches: int  # cases that claims are split into

    def grown(self, size: int) -> Budget:
        """The budget of a query with this many distinct terms."""
        if size < 64:
            return self
        return self._replace(
            roots=self.roots + 12 * size,
            moves=self.moves + 64 * size,
            arms=self.arms + size // 4,
            problems=self.problems + size // 8,
        )


BUDGETS = (
    Budget(3, 400, 2_000, 8, 6, 4, Reach(6, 2), 100, 4, 0),
    Budget(12, 800, 5_000, 16, 12, 8, Reach(12, 3), 300, 12, 0),
    Budget(40, 2_000, 20_000, 48, 24, 16, Reach(32, 5), 1000, 64, 12),
    Budget(64, 4_000, 60_000, 128, 48, 32, Reach(64, 8), 2_000, 128, 48),
    Budget(96, 8_000, 200_000, 512, 96, 64, Reach(128, 12), 4_000, 256, 128),
)
