"""One call to Z3. Each has a context of its own, so threads and earlier calls cannot affect it."""

from __future__ import annotations

from decimal import Decimal
from typing import Literal, NamedTuple

from eqsat.smt.formula import smtlib
from eqsat.terms.term import FALSE, TRUE, Term
from eqsat.terms.types import BOOL

Point = dict[str, int]

# Budgets count Z3's own steps. The clock only stops the rare procedure of Z3's that does not count them.
_BACKSTOP_MILLISECONDS = 20_000

# A context takes 16 MB. glibc would return that to the system after every call, which makes a small call six
# times slower, unless it has once seen a larger block freed.
bytes(30 << 20)


class Solution(NamedTuple):
    status: Literal["sat", "unsat", "unknown"]
    point: Point
    method: str = ""  # the part of the portfolio that answered


UNSAT, UNKNOWN = Solution("unsat", {}), Solution("unknown", {})


def ask_z3(formula: Term, steps: int, **settings: int) -> Solution:
    """Whether `formula` can hold, and where, as far as Z3 finds in about this many steps."""
    if formula is FALSE or formula is TRUE:
        return Solution("sat", {}) if formula is TRUE else UNSAT
    import z3  # a cached proof needs no Z3

    text, symbols = smtlib(formula)
    solver = z3.SimpleSolver(ctx=z3.Context())
    solver.set(rlimit=steps, timeout=_BACKSTOP_MILLISECONDS, ctrl_c=False, **settings)
    solver.from_string(text)
    status = solver.check()
    if status != z3.sat:
        return UNSAT if status == z3.unsat else UNKNOWN
    model = solver.model()
    point: Point = {variable.value: False if variable.type is BOOL else 0 for variable in symbols.values()}
    for declaration in model.decls():
        if variable := symbols.get(declaration.name()):
            value = model[declaration]
            # Python's `int` refuses more than 4,300 digits.
            point[variable.value] = (
                z3.is_true(value) if variable.type is BOOL else int(Decimal(value.as_string()))
            )
    return Solution("sat", point)


class Budget:
    """How many more times one proof may call Z3."""

    def __init__(self, calls: int) -> None:
        self.calls = calls

    def ask(self, formula: Term, steps: int) -> Solution:
        self.calls -= 1
        return ask_z3(formula, steps) if self.calls >= 0 else UNKNOWN
