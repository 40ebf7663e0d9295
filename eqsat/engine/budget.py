"""How much work a query may take at each effort. Work is counted, so that no answer depends on the clock."""

from __future__ import annotations

import os
from typing import NamedTuple

from eqsat.engine.relevance import Reach


class Budget(NamedTuple):
    """Those marked * grow with the size of the query."""

    rounds: int
    roots: int  # * sums and atoms that the rules are matched against
    arms: int  # * contexts
    facts: int  # that are read, lets aside
    reach: Reach  # of the second try at a claim
    forms: int  # that the prover looks at in one problem
    branches: int  # cases that claims are split into


BUDGETS = (
    Budget(rounds=2, roots=200, arms=8, facts=6, reach=Reach(6, 2), forms=100, branches=0),
    Budget(rounds=8, roots=400, arms=16, facts=12, reach=Reach(12, 3), forms=300, branches=4),
    Budget(rounds=24, roots=1_000, arms=48, facts=24, reach=Reach(int(os.environ.get("A2",32)), int(os.environ.get("D2",5))), forms=1_000, branches=24),
    Budget(rounds=48, roots=4_000, arms=128, facts=48, reach=Reach(64, 8), forms=2_500, branches=64),
    Budget(rounds=96, roots=16_000, arms=512, facts=96, reach=Reach(128, 16), forms=5_000, branches=256),
)
