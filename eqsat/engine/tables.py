"""The prover's tables, which `prover.py` fills and the compiled lemmas read.

egglog keeps an index only for a join on one column, with no constant in the query; any other join builds its
index again at every step. So each join has one key, and what a rule needs besides rides along in the row.

- `p` is a problem's number, and `tag` the same as a big integer. A slot is named by its shift.
- `key` is `p + shift`: the atom that a goal or a fact is being worked on at.
- `newest` is the key too if that atom is the form's newest, and otherwise matches nothing.
- `id` is a form together with its problem.
"""

from __future__ import annotations

from dataclasses import dataclass

from eqsat.terms.ops import Op

PROBLEM_STRIDE = 1 << 17  # between problems' numbers: more than any shift, or count of questions
SIGNS = {"Up": ">", "Down": "<"}  # a table for each sign of the leading coefficient

SLOT = "(Slot index shift half bias high)"
PROBLEM = "(Problem p tag ones tops)"

DECLARATIONS = (
    "(relation Slot (BigInt i64 BigInt BigInt BigInt))",
    "(relation Problem (i64 BigInt BigInt BigInt))",
    "(relation Masks (i64 BigInt BigInt))",
    "(relation Splits (i64 BigInt BigInt BigInt))",
    "(relation Divisor (i64 BigInt))",
    "(relation Modulus (i64 BigInt))",
    "(relation Congruent (i64 BigInt BigInt BigInt BigInt))",
    "(relation Ask (i64 BigInt))",
    "(relation AskResidue (i64 BigInt BigInt))",
    "(relation Unsettled (i64 i64 BigInt BigInt))",
    "(relation UnsettledResidue (i64 i64 BigInt BigInt))",
    "(function Answer (i64) String :merge old)",
    *(f"(relation Open{work} (i64))" for work in ("Goal", "Fact")),
    *(f"(function {work}sLeft (i64) i64 :merge (+ old new))" for work in ("Goal", "Fact", "Question")),
    # The slack of each form that is wanted, the bound found for it, and the bound that facts give a form.
    "(function Want (i64 BigInt BigInt BigInt) BigInt :merge (max old new))",
    "(function Lower (BigInt i64 BigInt) BigInt :merge (max old new))",
    "(function Known (i64 BigInt BigInt BigInt) BigInt :merge (max old new))",
    "(relation WantResidue (i64 BigInt BigInt BigInt BigInt))",
    "(function Residue (BigInt BigInt) BigInt :merge (max old new))",
    *(
        f"(function {work}{sign} (i64 i64 i64{' BigInt' * 7}) BigInt :merge (max old new))"
        for work in ("Goal", "Fact")
        for sign in SIGNS
    ),
    *(
        f"(function Linking{sign} (i64 i64 BigInt BigInt BigInt) BigInt :merge (max old new))"
        for sign in SIGNS
    ),
    *(f"(relation Links{sign} (i64 BigInt))" for sign in SIGNS),
    f"(relation ResidueGoal (i64 i64 i64{' BigInt' * 8}))",
)


@dataclass(frozen=True)
class AtomTable:
    """The atoms of one operator, with the operands that must be literals."""

    op: Op
    literals: tuple[bool, ...]
    both_ways: bool  # whether it also has each atom with its operands swapped

    @property
    def name(self) -> str:
        kinds = "".join("c" if literal else "x" for literal in self.literals)
        return f"Atom_{self.op.name}_{kinds}{'_both' if self.both_ways else ''}"

    @property
    def columns(self) -> str:
        """One letter each, after the key: the atom's samples, then each operand."""
        return "abcdefghij"[: 1 + sum(1 if literal else 3 for literal in self.literals)]


def split_form(table: str, extra: str, lead: str, rest: str, key: str = "key", newest: str = "newest") -> str:
    """A form as `lead * atom + rest`. The extra column is a goal's id or a fact's samples."""
    return f"({table} {key} {newest} p tag ones tops form {extra} {lead} {rest})"


def form_id(form: str) -> str:
    return f"(+ (<< {form} 64) tag)"


def leading_slot(form: str, width: int) -> str:
    return f"(/ (bits {form}) (bigint {width}))"


def is_small(form: str) -> str:
    """Whether every coefficient may be scaled without outgrowing its slot. Needs `bias` and `high`."""
    return f"(= (& (+ {form} bias) high) (bigint 0))"
