"""eqsat simplifies and proves the integer arithmetic inside compilers, under the facts in scope."""

from eqsat.api.expr import Expr, boolean, integer, integers, maximum, minimum, select
from eqsat.api.fixed_point import lift, lift_many, lower, lower_many
from eqsat.api.iterators import is_one_to_one
from eqsat.api.results import Proof, Simplification
from eqsat.api.scope import Scope, bounds, divisible, prove, prove_many, simplify, simplify_many
from eqsat.errors import EqsatError
from eqsat.workbench.explain import explain

__all__ = [
    "EqsatError",
    "Expr",
    "Proof",
    "Scope",
    "Simplification",
    "boolean",
    "bounds",
    "divisible",
    "explain",
    "integer",
    "integers",
    "is_one_to_one",
    "lift",
    "lift_many",
    "lower",
    "lower_many",
    "maximum",
    "minimum",
    "prove",
    "prove_many",
    "select",
    "simplify",
    "simplify_many",
]
