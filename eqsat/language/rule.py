"""A rule, as both the verifier and the engine see it."""

from __future__ import annotations

import re
from dataclasses import dataclass

from eqsat.terms import ops
from eqsat.terms.printer import show
from eqsat.terms.term import TRUE, Term

_LITERAL_NAME = re.compile(r"c\d+")

# When a rewrite runs; see docs/rules.md. A stage never changes what a rule claims.
STAGES = ("reduce", "unfold", "explore", "prune", "regroup", "polish", "respell", "split")
TYPED_STAGES = ("select", "widen", "range")  # only queries with fixed-width types load these
DEFAULT_STAGE = "explore"


def is_literal_name(term: Term) -> bool:
    """Whether this is one of `c0`, `c1`, ..., which stand for literals."""
    return term.op is ops.VAR and _LITERAL_NAME.fullmatch(term.value) is not None


def conjuncts(condition: Term) -> list[Term]:
    """The operands of a nest of `&&`, left to right."""
    found, stack = [], [condition]
    while stack:
        term = stack.pop()
        if term.op is ops.AND:
            stack += reversed(term.args)
        elif term is not TRUE:
            found.append(term)
    return found


@dataclass(frozen=True)
class Rule:
    """A rewrite, `lhs => rhs if guard`, or a lemma, `lhs if guard`, which has no `rhs`.

    A rewrite claims: wherever `lhs` is defined and `guard` holds, `rhs` is defined and equal to it.
    Its variables stand for terms, which may themselves be undefined.
    A lemma claims that `lhs` holds wherever `guard` does.
    In guards and lemmas every operator is total: dividing by zero gives zero.
    """

    name: str
    lhs: Term
    rhs: Term | None
    guard: Term = TRUE
    trigger: Term | None = None  # `for x / y`: the lemma is stated once for each such term
    dialect: str = ops.DEFAULT_DIALECT
    stage: str = DEFAULT_STAGE
    file: str = ""
    line: int = 0

    @property
    def is_typed(self) -> bool:
        return self.stage in TYPED_STAGES

    @property
    def family(self) -> str:
        """The name as written, without the types that were chosen for its type variables."""
        return self.name.partition("[")[0]

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}"

    def __str__(self) -> str:
        parts = [("", self.lhs), (" => ", self.rhs), (" if ", self.guard), (" for ", self.trigger)]
        shown = [
            keyword + show(term, self.dialect)
            for keyword, term in parts
            if term is not None and (keyword, term) != (" if ", TRUE)
        ]
        return f"{self.name}: {''.join(shown)}"
