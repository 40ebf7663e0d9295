"""The egglog program that bounds linear forms under facts, many problems at once.

It has no arithmetic of its own. It picks the term of a form that the lemmas work on, and counts the work.
That term is the newest atom, so that each step leaves older atoms only and the search ends. When the newest
is a choice between operands, an older atom that splits into cases is tried too: cases must come first.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from decimal import Decimal
from enum import IntEnum
from itertools import count

from eqsat.engine.arithmetic import ZERO
from eqsat.engine.database import Command, Database, Scratch, egglog_rule
from eqsat.engine.lemmas import compile_lemma
from eqsat.engine.query import Profile
from eqsat.engine.tables import (
    DECLARATIONS,
    PROBLEM,
    PROBLEM_STRIDE,
    SIGNS,
    SLOT,
    form_id,
    is_small,
    leading_slot,
    split_form,
)
from eqsat.language.rule import Rule
from eqsat.terms import ops

COLUMNS = 10

_LETTERS = "abcdefghij"
_ONE = "(bigint 1)"
_REST = "(let rest (- form (<< lead shift)))"
_MOST_STEPS = 96
# A problem closes when its budget is gone, before any more is spent, or when it has its answers.
_STEP = ("split", "derive", "conclude", "close")
_SCHEDULE = ((1, ("spread",)), (_MOST_STEPS, _STEP), (1, ("report",)))
# For each kind of work: the table that it arrives in, and what its rows carry besides the form.
_WORK = {"Goal": ("Want", "id"), "Fact": ("Known", "samples")}


class Row(IntEnum):
    """The kinds of input row. Each has a problem, a number, and `COLUMNS` big integers as text."""

    SLOT = 0
    PROBLEM = 1
    FACT = 2
    CONGRUENCE = 3
    SIZE = 4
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
        self._atom_tables = sorted(
            {t for lemma in self._compiled for t in lemma.tables}, key=lambda t: t.name
        )
        shapes = dict.fromkeys([(table.op, table.literals) for table in self._atom_tables])
        # For each operator: the kinds of row that describe its atoms, and which operands are literals.
        self.shapes: dict[ops.Op, list[tuple[int, tuple[bool, ...]]]] = {}
        for code, (op, literals) in enumerate(shapes, start=Row.FIRST_ATOM):
            self.shapes.setdefault(op, []).append((code, literals))
        self.numbers = count(PROBLEM_STRIDE, PROBLEM_STRIDE)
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

    def _program(self) -> Iterator[Command]:
        yield f"(relation Row (i64 i64 i64{' String' * COLUMNS}))"
        yield from DECLARATIONS
        yield from self._spreading()
        yield from self._leading_terms()
        yield from self._linking()
        for work in _WORK:
            yield from self._cases_first(work)
        for lemma in self._compiled:
            yield from lemma.commands
        answer, close = "(set (Answer n) (to-string x))", "(delete (OpenGoal p)) (delete (OpenFact p))"
        settle = "(set (QuestionsLeft p) -1) (delete {})"
        bound, residue = "(Unsettled n p id enough)", "(UnsettledResidue n p id m)"
        for ruleset, head, *body in (
            ("close", "(delete (OpenGoal p))", "(= x (GoalsLeft p))", "(< x 0)"),
            ("close", "(delete (OpenFact p))", "(= x (FactsLeft p))", "(< x 0)"),
            ("close", settle.format(bound), bound, "(= x (Lower id q form))", "(>= x enough)"),
            ("close", settle.format(residue), residue, "(= x (Residue id m))"),
            ("split", close, "(= x (QuestionsLeft p))", "(<= x 0)"),
            (
                "close",
                f'{close} (set (Answer p) "1")',
                "(= x (Known p index form samples))",
                f"(= form {ZERO})",
                "(> x form)",
            ),
            ("split", "(set (Residue id m) form)", "(WantResidue p index form id m)", f"(= form {ZERO})"),
            ("report", answer, "(Ask n id)", "(= x (Lower id p form))"),
            ("report", answer, "(AskResidue n id m)", "(= x (Residue id m))"),
            ("spread", "(delete (Answer n))", "(= x (Answer n))"),
        ):
            yield egglog_rule(body, [head], ruleset)

    def _spreading(self) -> Iterator[Command]:
        """Rules that turn input rows into rows of the tables."""
        width, limit, lead = self.width, largest_coefficient(self.width), leading_slot("a", self.width)
        ones = f"(let ones (/ (- (<< {_ONE} (+ n {width})) {_ONE}) {_big((1 << width) - 1)}))"
        masks = f"(* ones {_big(limit)}) (not-Z (* ones {_big(2 * limit - 1)}))"
        tag = "(let tag (bigint p))"
        asked = f"{tag} (let id {form_id('a')})"
        heads: dict[int, tuple[int, str]] = {
            Row.SLOT: (
                0,
                f"{ones} (Slot (bigint (/ n {width})) n (>> (<< {_ONE} n) 1) {masks})",
            ),
            Row.SIZE: (2, f"{ones} (Masks p {masks}) (Splits p a b (<< ones {width - 1}))"),
            Row.PROBLEM: (
                4,
                f"{tag} (Problem p tag c d) (LinksUp p a) (LinksDown p b)"
                f" (set (Lower {form_id(ZERO)} p {ZERO}) {ZERO})"
                " (OpenGoal p) (OpenFact p) (set (GoalsLeft p) n) (set (FactsLeft p) (/ n 4))",
            ),
            Row.FACT: (3, f"(set (Known p {lead} a c) b)"),
            Row.CONGRUENCE: (4, "(Congruent (+ p n) a b c d) (Modulus p c)"),
            Row.DIVISOR: (1, "(Divisor p a)"),
            Row.QUESTIONS: (0, "(set (QuestionsLeft p) n)"),
            Row.ASK: (
                3,
                f"{asked} (Ask n id) (Unsettled n p id c) (set (Want p {lead} a id) b)",
            ),
            Row.ASK_RESIDUE: (
                2,
                f"{asked} (AskResidue n id b) (UnsettledResidue n p id b) (WantResidue p {lead} a id b)",
            ),
        }
        for table in self._atom_tables:
            yield f"(relation {table.name} (i64{' BigInt' * len(table.columns)}))"
            [code] = [code for code, literals in self.shapes[table.op] if literals == table.literals]
            head = f"{heads.get(code, (0, ''))[1]} ({table.name} (+ p n) {' '.join(table.columns)})"
            if table.both_ways:
                head += f" ({table.name} (+ p n) a e f g b c d)"
            heads[code] = len(table.columns), head
        for code, (used, head) in heads.items():
            row = f"(Row {code:d} p n {' '.join('t' + letter for letter in _LETTERS)})"
            yield egglog_rule(
                [row, *(f"(= {x} (from-string t{x}))" for x in _LETTERS[:used])], [head], "spread"
            )

    def _leading_terms(self) -> Iterator[Command]:
        """Splits off each form's newest term. A large coefficient stops here, so no slot overflows."""
        lets = ["(let key (+ p shift))", "(let lead (>> (+ form half) shift))", _REST]
        for work, (source, extra) in _WORK.items():
            for sign, test in SIGNS.items():
                body = [f"(= x ({source} p index form {extra}))", f"(Open{work} p)", PROBLEM, SLOT]
                row = split_form(work + sign, extra, "lead", "rest", newest="key")
                yield egglog_rule(
                    [*body, f"({test} form {ZERO})", is_small("form")], [*lets, f"(set {row} x)"], "split"
                )
        body = ["(WantResidue p index form id m)", "(OpenGoal p)", PROBLEM, SLOT, f"(!= form {ZERO})"]
        row = split_form("ResidueGoal", "id m", "lead", "rest", newest="key")
        yield egglog_rule([*body, is_small("form")], [*lets, row], "split")

    def _linking(self) -> Iterator[Command]:
        """Marks the facts that goals and other facts may cancel against.

        A fact that the lemmas can take apart without loss is left out: its parts say the same.
        """
        for sign in SIGNS:
            fact = f"(= x {split_form('Fact' + sign, 'samples', 'lead', 'rest')})"
            link = [f"(set (Linking{sign} newest p samples lead rest) x)"]
            is_marked = f"(= (& (>> mask (- key p)) {_ONE}) {_ONE})"
            yield egglog_rule([fact, f"(Links{sign} p mask)", "(> newest 0)", is_marked], link, "split")
            for atom in self._newest_atom(ops.FLOOR_DIV):
                yield egglog_rule([fact, atom, f"(> (bits lead) {_ONE})"], link, "split")

    def _cases_first(self, work: str) -> Iterator[Command]:
        """When a form leads with a choice, also picks its newest atom that splits into cases."""
        width, extra = self.width, _WORK[work][1]
        middle, mask = _big(1 << width - 1), _big((1 << width) - 1)
        lead = f"(let lead (- (& (+ (>> (+ form half) shift) {middle}) {mask}) {middle}))"
        for sign in SIGNS:
            yield f"(function Inner{work}{sign} (BigInt i64{' BigInt' * 5}) BigInt :merge (max old new))"
            body = [f"(= x (Inner{work}{sign} index p tag ones tops form {extra}))", SLOT]
            row = split_form(work + sign, extra, "lead", "rest", key="(+ p shift)", newest="0")
            yield egglog_rule(body, [lead, _REST, f"(set {row} x)"], "split")
        for op, sign in ((ops.MIN, "Down"), (ops.MAX, "Up")):
            for atom in self._newest_atom(op):
                body = [f"(= x {split_form(work + sign, extra, 'lead', 'rest')})", atom]
                body += ["(Splits p rising falling signs)"]
                # The top bit of a slot of `signs - form` is clear where the coefficient is positive.
                body += ["(= up (& rising (not-Z (- signs rest))))"]
                body += ["(= down (& falling (not-Z (+ signs rest))))"]
                for inner, newer, older in (("Up", "up", "down"), ("Down", "down", "up")):
                    index = leading_slot(f"(>> {newer} 1)", width)
                    head = f"(set (Inner{work}{inner} {index} p tag ones tops form {extra}) x)"
                    yield egglog_rule([*body, f"(> {newer} {older})"], [head], "split")

    def _newest_atom(self, op: ops.Op) -> list[str]:
        """The query for an atom of this operator at `newest`, if any lemma is about one."""
        tables = [table for table in self._atom_tables if table.op is op]
        return [f"({table.name} newest {' '.join(table.columns)})" for table in tables[:1]]


def _big(value: int) -> str:
    return f"(bigint {value})" if value < 1 << 62 else f'(from-string "{value}")'
