"""How much work a query may take at each effort. Work is counted, so that no answer depends on the clock."""

from __future__ import annotations

from typing import NamedTuple


class Budget(NamedTuple):
    """Those marked * grow with the size of the query."""

    rounds: int
    roots: int  # * sums and atoms that the rules are matched against
    arms: int  # * contexts
    facts: int  # that are read, lets aside
    atoms: int  # that facts may add to a problem
    forms: int  # that the prover looks at in one problem
    branches: int  # cases that claims are split into


BUDGETS = (
    Budget(rounds=2, roots=200, arms=8, facts=6, atoms=6, forms=100, branches=0),
    Budget(rounds=8, roots=400, arms=16, facts=12, atoms=12, forms=300, branches=4),
    Budget(rounds=24, roots=1_000, arms=48, facts=24, atoms=32, forms=1_000, branches=24),
    Budget(rounds=48, roots=4_000, arms=128, facts=48, atoms=64, forms=2_500, branches=64),
    Budget(rounds=96, roots=16_000, arms=512, facts=96, atoms=128, forms=5_000, branches=256),
)
