"""The calls that only rules may use. None of them has a meaning that a proof can rely on."""

from __future__ import annotations

from eqsat.terms.calls import CALLS, Call
from eqsat.terms.ops import ANY, Op
from eqsat.terms.types import BOOL, INT

# `given(p)` is p. It makes a lemma look p up among the facts instead of proving it.
GIVEN = Op("given", (BOOL, BOOL))

# `total(x)` says that x is defined, so that it may leave the arm that it stands in.
TOTAL = Op("total", (ANY, BOOL))

# `rising(x)` is any term that never falls as x grows, and `falling(x)` any that never rises.
# Each stands for the same function throughout one rule, and is defined wherever x is.
RISING = Op("rising", (INT, INT))
FALLING = Op("falling", (INT, INT))

# A hint is a value that the engine picks. A proof takes it for an arbitrary function of its operands,
# so a poor pick can cost a simplification and never soundness. `engine/hints.py` describes each.
_HINT_ARITIES = {
    "quotient": 2,
    "nearest": 2,
    "straight": 2,
    "common": 2,
    "shared": 2,
    "positives": 1,
    "alike": 2,
    "offset": 2,
    "gcd": 2,
}
LIKELY = Op("likely", (INT, INT))  # in `likely(x) == c0`: the one value that x took where it was tried
HINTS = (LIKELY, *(Op(name, (INT,) * (arity + 1)) for name, arity in _HINT_ARITIES.items()))

RULE_CALLS = CALLS | {op.name: Call.of(op) for op in (GIVEN, TOTAL, RISING, FALLING, *HINTS)}
