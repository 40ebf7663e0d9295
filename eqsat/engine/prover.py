"""The egglog program that bounds linear forms under facts, many problems at once.

It has no arithmetic of its own. It picks the term of a form that the lemmas work on, and counts the work.
That term is the newest atom, so that each step leaves older atoms only and the search ends. When the newest
is a choice between operands, an older atom that splits into cases is tried too: cases must come first.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import IntEnum

from eqsat.engine.arithmetic import ZERO
from eqsat.engine.database import Database, Scratch, rule_text
from eqsat.engine.lemmas import AtomTable, compile_lemma, leading_slot
from eqsat.engine.query import Profile
from eqsat.language.rule import Rule
from eqsat.terms import ops

COLUMNS = 10

_LETTERS = "abcdefghij"
_ONE = "(bigint 1)"
_SIGNS = {1: ">", -1: "<"}
_SLOT = "(Slot index shift half bias high signs)"
_MOST_STEPS = 96
_SCHEDULE = ((_MOST_STEPS, ("derive", "close")), (1, ("report",)))

# Every table starts with the problem's number. A slot is named by its shift.
_TABLES = f"""
(ruleset spread)
(ruleset derive)
(ruleset close)
(ruleset report)
(ruleset forget)
(relation Row (i64 i64 i64{" String" * COLUMNS}))
(relation Slot (BigInt i64 BigInt BigInt BigInt BigInt))
(relation Splits (i64 BigInt BigInt))
(relation Links (i64 i64 BigInt))
(relation Points (i64 BigInt BigInt))
(relation Zero (i64 BigInt))
(relation Open (i64 i64))
(relation Budget (i64 i64 i64))
(function Spent (i64 i64) i64 :merge (+ old new))
(relation Divisor (i64 BigInt))
(relation Modulus (i64 BigInt))
(relation Congruent (i64 i64 i64 BigInt BigInt BigInt BigInt))
(relation Learnt (i64 BigInt BigInt))
(relation Fact (i64 i64 i64 i64 BigInt BigInt BigInt))
(relation Linking (i64 i64 i64 BigInt BigInt BigInt))
(function Known (i64 BigInt) BigInt :merge (max old new))
(function Sampled (i64 BigInt) BigInt :merge (max old new))
(relation Ask (i64 i64 BigInt BigInt))
(relation Questions (i64 i64))
(relation Settled (i64 i64))
(relation Want (i64 BigInt BigInt))
(relation Goal (i64 i64 i64 i64 BigInt BigInt BigInt))
(function Slack (i64 BigInt) BigInt :merge (max old new))
(function Lower (i64 BigInt) BigInt :merge (max old new))
(relation AskResidue (i64 i64 BigInt BigInt))
(relation WantResidue (i64 BigInt BigInt BigInt))
(relation ResidueGoal (i64 i64 i64 i64 BigInt BigInt BigInt BigInt))
(function Residue (i64 BigInt BigInt) BigInt :merge (max old new))
(function Answer (i64) String :merge old)
"""


class Row(IntEnum):
    """The kinds of input row. Each has a problem, a number, and `COLUMNS` big integers as text."""

    SLOT = 0
    PROBLEM = 1
    FACT = 2
    CONGRUENCE = 3
    NEGATED_CONGRUENCE = 4
    DIVISOR = 5
    ASK = 6
    ASK_RESIDUE = 7
    QUESTIONS = 8
    FIRST_ATOM = 9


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

    def run(self, rows: list[str], slots: int, scratch: Scratch, profile: Profile | None) -> dict[int, int]:
        """The answers, by their questions' numbers. A contradictory problem answers under its own number."""
        if self._database is None:
            self._database = Database(self._program(), "Answer", lifetime=12_000)
        if self._database.clear_if_stale():
            self._slots_loaded = 0
        for index in range(self._slots_loaded, slots):
            rows.append(f"{Row.SLOT:d}\t0\t{index * self.width}" + "\t0" * COLUMNS)
        self._slots_loaded = max(slots, self._slots_loaded)
        lines = self._database.exchange(scratch, rows, _SCHEDULE, profile)
        return {int(row[1]): int(Decimal(row[2].strip('"'))) for line in lines if (row := line.split(","))}

    def _program(self) -> Iterator[str]:
        yield from _TABLES.strip().splitlines()
        yield from self._spreading()
        yield from self._leading_terms()
        yield from self._linking()
        for table, values in (("Goal", "Lower"), ("Fact", "Known")):
            yield from self._cases_first(table)
            yield from self._common_factors(table, values)
        for lemma in self._compiled:
            yield from lemma.commands
        answer = "(set (Answer n) (to-string x))"
        for ruleset, head, *body in (
            # A problem closes when its budget is gone, before any more is spent, or when it has its answers.
            (
                "close",
                "(delete (Open p meter))",
                "(= x (Spent p meter))",
                "(Budget p meter most)",
                "(> x most)",
            ),
            ("close", "(Settled p n)", "(Ask n p form enough)", "(= x (Lower p form))", "(>= x enough)"),
            ("close", "(Settled p n)", "(AskResidue n p form m)", "(= x (Residue p form m))"),
            ("close", "(set (Spent p 2) 1)", "(Settled p n)"),
            ("close", "(delete (Open p 0)) (delete (Open p 1))", "(Questions p n)", "(= n (Spent p 2))"),
            ("derive", "(set (Residue p form m) form)", "(WantResidue p form index m)", "(Zero p form)"),
            ("report", answer, "(Ask n p form enough)", "(= x (Lower p form))"),
            ("report", answer, "(AskResidue n p form m)", "(= x (Residue p form m))"),
            ("report", answer, "(Zero n form)", "(= x (Known n form))", "(> x form)"),
            ("forget", "(delete (Answer n))", "(= x (Answer n))"),
        ):
            yield rule_text(body, [head], ruleset)

    def _spreading(self) -> Iterator[str]:
        """Rules that turn input rows into rows of the tables."""
        width, limit, lead = self.width, largest_coefficient(self.width), leading_slot("a", self.width)
        heads: dict[int, tuple[int, str]] = {
            Row.SLOT: (
                0,
                f"(let ones (/ (- (<< {_ONE} (+ n {width})) {_ONE}) {_big((1 << width) - 1)}))"
                f" (Slot (bigint (/ n {width})) n (>> (<< {_ONE} n) 1) (* ones {_big(limit)})"
                f" (not-Z (* ones {_big(2 * limit - 1)})) (<< ones {width - 1}))",
            ),
            Row.PROBLEM: (
                6,
                f"(Splits p a b) (Links p 1 c) (Links p -1 d) (Points p e f) (Zero p {ZERO})"
                f" (set (Lower p {ZERO}) {ZERO}) (Open p 0) (Open p 1) (Budget p 0 n) (Budget p 1 (/ n 4))",
            ),
            Row.FACT: (3, f"(set (Known p a) b) (set (Sampled p a) c) (Learnt p a {lead})"),
            Row.CONGRUENCE: (4, "(Congruent p n 1 a b c d) (Modulus p c)"),
            Row.NEGATED_CONGRUENCE: (4, "(Congruent p n -1 a b c d) (Modulus p c)"),
            Row.DIVISOR: (1, "(Divisor p a)"),
            Row.QUESTIONS: (0, "(Questions p n)"),
            Row.ASK: (3, f"(Ask n p a c) (set (Slack p a) b) (Want p a {lead})"),
            Row.ASK_RESIDUE: (2, f"(AskResidue n p a b) (WantResidue p a {lead} b)"),
        }
        for code, table in (entry for entries in self.tables.values() for entry in entries):
            yield f"(relation {table.name} (i64 i64 i64{' BigInt' * len(table.columns)}))"
            head = f"({table.name} p n 0 {' '.join(table.columns)})"
            if table.op.commutes and not any(table.literals):
                head += f" ({table.name} p n 1 a e f g b c d)"
            heads[code] = len(table.columns), head
        for code, (used, head) in heads.items():
            row = f"(Row {code:d} p n {' '.join('t' + letter for letter in _LETTERS)})"
            yield rule_text(
                [row, *(f"(= {x} (from-string t{x}))" for x in _LETTERS[:used])], [head], "spread"
            )

    def _leading_terms(self) -> Iterator[str]:
        """Splits off each form's newest term. A large coefficient stops here, so no slot overflows."""
        for source, target, modulus, meter in (
            ("Want", "Goal", "", 0),
            ("Learnt", "Fact", "", 1),
            ("WantResidue", "ResidueGoal", "modulus", 0),
        ):
            for sign, test in _SIGNS.items():
                body = [f"({source} p form index {modulus})", f"(Open p {meter})", _SLOT]
                body += [f"({test} form {ZERO})", f"(= (& (+ form bias) high) {ZERO})"]
                row = f"({target} p shift 1 {sign} form {modulus} lead (- form (<< lead shift)))"
                yield rule_text(body, ["(let lead (>> (+ form half) shift))", row], "derive")

    def _linking(self) -> Iterator[str]:
        """Marks the facts that goals and other facts may cancel against.

        A fact that the lemmas can take apart without loss is left out: its parts say the same.
        """
        fact, link = "(Fact p shift 1 sign form lead rest)", ["(Linking p shift sign form lead rest)"]
        yield rule_text(
            [fact, "(Links p sign mask)", f"(= (& (>> mask shift) {_ONE}) {_ONE})"], link, "derive"
        )
        for _, atoms in self.tables.get(ops.FLOOR_DIV, ())[:1]:
            quotient = f"({atoms.name} p shift 0 {' '.join(atoms.columns)})"
            yield rule_text([fact, quotient, f"(> (* lead lead) {_ONE})"], link, "derive")

    def _common_factors(self, table: str, values: str) -> Iterator[str]:
        """Finds the divisors of a bounded form. Each slot divides if the quotient's are all small."""
        yield f"(relation Scaled{table} (i64 i64 BigInt BigInt))"
        yield f"(relation Multiple{table} (i64 BigInt BigInt BigInt))"
        scaled = f"(Scaled{table} p shift form lead)"
        body = [
            f"({table} p shift 1 sign form lead rest)",
            f"(= x ({values} p form))",
            f"(> (bits lead) {_ONE})",
        ]
        yield rule_text(body, [scaled], "derive")
        body = [scaled, "(Divisor p d)", _SLOT, f"(= (% lead d) {ZERO})", "(= quotient (/ form d))"]
        body += [f"(= (& (+ quotient bias) high) {ZERO})", "(= (* quotient d) form)"]
        yield rule_text(body, [f"(Multiple{table} p form d quotient)"], "derive")

    def _cases_first(self, table: str) -> Iterator[str]:
        """When a form leads with a choice, also picks its newest atom that splits into cases."""
        width = self.width
        yield f"(relation Inner{table} (i64 i64 BigInt BigInt))"
        for op, sign in ((ops.MIN, -1), (ops.MAX, 1)):
            for _, atoms in self.tables.get(op, ())[:1]:
                body = [f"({table} p shift 1 {sign} form lead rest)", "(Splits p rising falling)", _SLOT]
                body += [f"({atoms.name} p shift 0 {' '.join(atoms.columns)})"]
                # The top bit of a slot of `signs - form` is clear where the coefficient is positive.
                body += ["(= up (& (& signs rising) (not-Z (- signs rest))))"]
                body += ["(= down (& (& signs falling) (not-Z (+ signs rest))))"]
                for inner_sign, newer, older in ((1, "up", "down"), (-1, "down", "up")):
                    head = f"(Inner{table} p {inner_sign} form {leading_slot(f'(>> {newer} 1)', width)})"
                    yield rule_text([*body, f"(> {newer} {older})"], [head], "derive")
        middle, mask = _big(1 << width - 1), _big((1 << width) - 1)
        lead = f"(let lead (- (& (+ (>> (+ form half) shift) {middle}) {mask}) {middle}))"
        row = f"({table} p shift 0 sign form lead (- form (<< lead shift)))"
        yield rule_text([f"(Inner{table} p sign form index)", _SLOT], [lead, row], "derive")


def _big(value: int) -> str:
    return f"(bigint {value})" if value < 1 << 62 else f'(from-string "{value}")'
