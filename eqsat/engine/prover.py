"""The egglog program that bounds linear forms under facts, many problems at once.

It has no arithmetic of its own. It picks the term of a form that the lemmas work on, and counts the work.
That term is the newest atom, so that each step leaves older atoms only and the search ends. When the newest
is a choice between operands, an older atom that splits into cases is tried too: cases must come first.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import IntEnum

from eqsat.engine.database import Database, rule_text
from eqsat.engine.arithmetic import ZERO
from eqsat.engine.lemmas import AtomTable, compile_lemma, leading_slot
from eqsat.engine.query import Profile
from eqsat.language.rule import Rule
from eqsat.terms import ops

COLUMNS = 10
_LETTERS = "abcdefghij"
_MOST_STEPS = 96
_SCHEDULE = f"(run spread 1) (run derive {_MOST_STEPS}) (run report 1)"


class Row(IntEnum):
    """The kinds of input row. Each has a problem, a number, and `COLUMNS` big integers as text."""

    SLOT = 0
    PROBLEM = 1
    FACT = 2
    CONGRUENCE = 3
    DIVISOR = 4
    ASK = 5
    ASK_RESIDUE = 6
    FIRST_ATOM = 7


def largest_coefficient(width: int) -> int:
    """A sum of `lemmas.MOST_TERMS` products of two such numbers still fits a slot."""
    return 1 << width // 2 - 2


class Prover:
    """The lemmas, compiled for forms with `width` bits to an atom."""

    def __init__(self, lemmas: Sequence[Rule], width: int) -> None:
        self.width = width
        self._compiled = [compile_lemma(lemma, number, width) for number, lemma in enumerate(lemmas)]
        tables = sorted({table for lemma in self._compiled for table in lemma.tables}, key=lambda t: t.name)
        self.tables: dict[ops.Op, list[tuple[int, AtomTable]]] = {}
        for code, table in enumerate(tables, start=Row.FIRST_ATOM):
            self.tables.setdefault(table.op, []).append((code, table))
        self.next_id = 1
        self._database: Database | None = None
        self._slots_loaded = 0

    def run(self, rows: list[str], slots: int, folder: str, profile: Profile | None) -> dict[int, int]:
        """The answer to each question that has one, by its number. A contradictory problem answers under its own."""
        if self._database is None:
            self._database = Database(self._program(), "Answer")
        if self._database.clear_if_stale():
            self._slots_loaded = 0
        for index in range(self._slots_loaded, slots):
            rows.append(f"{Row.SLOT:d}\t0\t{index * self.width}" + "\t0" * COLUMNS)
        self._slots_loaded = max(slots, self._slots_loaded)
        lines = self._database.exchange(folder, {"Row": rows}, _SCHEDULE, profile)
        return {int(row[1]): int(Decimal(row[2].strip('"'))) for line in lines if (row := line.split(","))}

    def _program(self) -> Iterator[str]:
        yield from _TABLES.strip().splitlines()
        yield from self._spreading()
        for source, target, modulus, meter in (
            ("Want", "Goal", "", 0),
            ("Learnt", "Fact", "", 1),
            ("WantResidue", "ResidueGoal", "modulus", 0),
        ):
            # A form with a large coefficient gets no further, so that no slot ever overflows.
            body = [f"({source} p form index {modulus})", f"(Open p {meter})", f"(!= form {ZERO})"]
            body += ["(Slot index shift half bias high signs)", f"(= (& (+ form bias) high) {ZERO})"]
            row = f"({target} p shift 1 form {modulus} lead (- form (<< lead shift)))"
            yield rule_text(body, ["(let lead (>> (+ form half) shift))", row], "derive")
        yield from self._linking()
        for table in ("Goal", "Fact"):
            yield from self._cases_first(table)
        over = ["(= spent (Spent p meter))", "(Budget p meter most)", "(> spent most)"]
        yield rule_text(over, ["(delete (Open p meter))"], "derive")
        for lemma in self._compiled:
            yield from lemma.commands
        yield rule_text(
            ["(Ask n p form)", "(= x (Lower p form))"], ["(set (Answer n) (to-string x))"], "report"
        )
        asked = ["(AskResidue n p form m)", "(= x (Residue p form m))"]
        yield rule_text(asked, ["(set (Answer n) (to-string x))"], "report")
        absurd = ["(Zero p form)", "(= x (Known p form))", "(> x form)"]
        yield rule_text(absurd, ['(set (Answer p) "0")'], "report")
        yield rule_text(["(= x (Answer n))"], ["(delete (Answer n))"], "forget")
        yield rule_text(
            ["(WantResidue p form index m)", "(Zero p form)"], ["(set (Residue p form m) form)"], "derive"
        )

    def _spreading(self) -> Iterator[str]:
        """Rules that turn input rows into rows of the tables."""
        width, limit = self.width, largest_coefficient(self.width)
        lead = leading_slot("a", width)
        one = "(bigint 1)"
        heads = {
            Row.SLOT: (
                0,
                f"(let ones (/ (- (<< {one} (+ n {width})) {one}) {_big((1 << width) - 1)}))"
                f" (Slot (bigint (/ n {width})) n (>> (<< {one} n) 1) (* ones {_big(limit)})"
                f" (not-Z (* ones {_big(2 * limit - 1)})) (<< ones {width - 1}))",
            ),
            Row.PROBLEM: (
                6,
                f"(Splits p a b) (Links p c d) (Points p e f) (Zero p {ZERO}) (set (Lower p {ZERO}) {ZERO}) (Open p 0) (Open p 1)"
                " (Budget p 0 n) (Budget p 1 (/ n 2))",
            ),
            Row.FACT: (3, f"(set (Known p a) b) (set (Sampled p a) c) (Learnt p a {lead})"),
            Row.CONGRUENCE: (4, "(Congruent p n a b c d) (Modulus p c)"),
            Row.DIVISOR: (1, "(Divisor p a)"),
            Row.ASK: (2, f"(Ask n p a) (set (Slack p a) b) (Want p a {lead})"),
            Row.ASK_RESIDUE: (2, f"(AskResidue n p a b) (WantResidue p a {lead} b)"),
        }
        spread: dict[int, tuple[int, str]] = {int(code): head for code, head in heads.items()}
        for code, table in (entry for entries in self.tables.values() for entry in entries):
            yield f"(relation {table.name} (i64 i64 i64{' BigInt' * len(table.columns)}))"
            swapped = f" ({table.name} p n 1 a e f g b c d)" if table.op.commutes and not any(table.literals) else ""
            spread[code] = len(table.columns), f"({table.name} p n 0 {' '.join(table.columns)}){swapped}"
        for code, (used, head) in spread.items():
            body = [
                f"(Row {code} p n {' '.join('t' + x for x in _LETTERS)})",
                *(f"(= {x} (from-string t{x}))" for x in _LETTERS[:used]),
            ]
            yield rule_text(body, [head], "spread")

    def _linking(self) -> Iterator[str]:
        """Marks the facts that goals and other facts may cancel against.

        A fact that the lemmas can take apart without loss is left out: its parts say the same.
        """
        link = ["(Linking p shift form lead rest)"]
        for is_signed, mask in ((">", "positive"), ("<", "negative")):
            body = ["(Fact p shift 1 form lead rest)", "(Links p positive negative)", f"({is_signed} lead {ZERO})"]
            yield rule_text([*body, f"(!= (& (>> {mask} shift) (bigint 1)) {ZERO})"], link, "derive")
        for _, atoms in self.tables.get(ops.FLOOR_DIV, ())[:1]:
            body = ["(Fact p shift 1 form lead rest)", f"({atoms.name} p shift 0 {' '.join(atoms.columns)})"]
            yield rule_text([*body, "(> (* lead lead) (bigint 1))"], link, "derive")

    def _cases_first(self, table: str) -> Iterator[str]:
        """When a form leads with a choice, also picks its newest atom that splits into cases."""
        width = self.width
        yield f"(relation Inner{table} (i64 BigInt BigInt))"
        for op, is_choice in ((ops.MIN, "<"), (ops.MAX, ">")):
            for _, atoms in self.tables.get(op, ())[:1]:
                columns = " ".join(atoms.columns)
                body = [f"({table} p shift 1 form lead rest)", f"({atoms.name} p shift 0 {columns})"]
                body += ["(Splits p rising falling)", "(Slot index shift half bias high signs)"]
                # The top bit of a slot of `signs - form` is clear where the coefficient is positive.
                found = "(& signs (| (& rising (not-Z (- signs rest))) (& falling (not-Z (+ signs rest)))))"
                body += [f"({is_choice} lead {ZERO})", f"(= found {found})", f"(!= found {ZERO})"]
                yield rule_text(
                    body, [f"(Inner{table} p form {leading_slot('(>> found 1)', width)})"], "derive"
                )
        middle, mask = _big(1 << width - 1), _big((1 << width) - 1)
        head = [f"(let lead (- (& (+ (>> (+ form half) shift) {middle}) {mask}) {middle}))"]
        head += [f"({table} p shift 0 form lead (- form (<< lead shift)))"]
        yield rule_text(
            [f"(Inner{table} p form index)", "(Slot index shift half bias high signs)"], head, "derive"
        )


def _big(value: int) -> str:
    return f"(bigint {value})" if value < 1 << 62 else f'(from-string "{value}")'


_TABLES = """
(ruleset spread)
(ruleset derive)
(ruleset report)
(ruleset forget)
(relation Row (i64 i64 i64 String String String String String String String String String String))
(relation Slot (BigInt i64 BigInt BigInt BigInt BigInt))
(relation Splits (i64 BigInt BigInt))
(relation Links (i64 BigInt BigInt))
(relation Linking (i64 i64 BigInt BigInt BigInt))
(relation Points (i64 BigInt BigInt))
(function Sampled (i64 BigInt) BigInt :merge (max old new))
(function Slack (i64 BigInt) BigInt :merge (max old new))
(relation Zero (i64 BigInt))
(relation Open (i64 i64))
(relation Budget (i64 i64 i64))
(function Spent (i64 i64) i64 :merge (+ old new))
(relation Divisor (i64 BigInt))
(relation Modulus (i64 BigInt))
(relation Congruent (i64 i64 BigInt BigInt BigInt BigInt))
(relation Learnt (i64 BigInt BigInt))
(relation Fact (i64 i64 i64 BigInt BigInt BigInt))
(function Known (i64 BigInt) BigInt :merge (max old new))
(relation Ask (i64 i64 BigInt))
(relation Want (i64 BigInt BigInt))
(relation Goal (i64 i64 i64 BigInt BigInt BigInt))
(function Lower (i64 BigInt) BigInt :merge (max old new))
(relation AskResidue (i64 i64 BigInt BigInt))
(relation WantResidue (i64 BigInt BigInt BigInt))
(relation ResidueGoal (i64 i64 i64 BigInt BigInt BigInt BigInt))
(function Residue (i64 BigInt BigInt) BigInt :merge (max old new))
(function Answer (i64) String :merge old)
"""
