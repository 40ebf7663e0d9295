"""Finds the matches of rewrites, with egglog. A match depends on structure alone, so queries share it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from eqsat.engine import monotone
from eqsat.engine.constants import evaluator, is_constant
from eqsat.engine.database import Command, Database, Scratch, egglog_rule, label
from eqsat.engine.definedness import fragile_parts, is_defined
from eqsat.engine.nodes import AS_FLOOR, Atom, Store, Sum
from eqsat.engine.normal import Normaliser, Special
from eqsat.engine.patterns import MOST_CHOICES, Unmatchable, compile_pattern, kind, views
from eqsat.engine.polynomials import Polynomials
from eqsat.engine.query import Profile
from eqsat.errors import EqsatError
from eqsat.language import marks
from eqsat.language.rule import DEFAULT_STAGE, STAGES, Rule, conjuncts
from eqsat.terms import ops
from eqsat.terms.ops import Op
from eqsat.terms.term import Term, variables, walk
from eqsat.terms.types import BOOL

_CHOICE_BASE = 1 << 10  # a match's choices are the digits of one number
_MOST_SUMMANDS = 24  # that a pattern can pick from one sum; each match copies the rest of it
_LITERAL, _SUMMAND, _WITHIN = 0, 1, 2
_BY_LITERAL = {floor: f"{euclid.name}_int_2_by_literal" for euclid, floor in AS_FLOOR.items()}
assert _CHOICE_BASE**MOST_CHOICES < 1 << 63


class Rewrite:
    """A rewrite rule, with its guard sorted by when each part can be decided."""

    def __init__(self, rule: Rule) -> None:
        self.rule = rule
        try:
            self.pattern = compile_pattern(rule.lhs)
        except Unmatchable as error:
            raise EqsatError(f"{rule.place}: {rule.name}: {error}") from None
        self.checks = []  # conditions on the matched literals
        self.early_checks = []  # those on `pattern.scales` alone, which spare most pairs of terms a reading
        # The rest, in order. With a name: the literal that takes the term's only value, as in `x == c0`.
        self.conditions: list[tuple[Term, Term | None]] = []
        matched = set(variables(rule.lhs))
        known = set(matched)
        # y, t and c0 of `given(y % t == c0)`, which each such fact binds.
        self.congruence: tuple[Term, ...] = ()
        for part in conjuncts(rule.guard):
            if part.op is marks.GIVEN:
                part = part.args[0]
                names = (*part.args[0].args, part.args[1]) if part.op is ops.EQ else ()
                if (
                    self.congruence
                    or len(names) != 3
                    or part.args[0].op is not ops.FLOOR_MOD
                    or known & {*names}
                ):
                    shape = "one `given(y % t == c0)`, with new names"
                    raise EqsatError(f"{rule.place}: {rule.name}: a rewrite can have only {shape}")
                self.congruence = names
                known.update(names)
            if is_constant(part) and matched.issuperset(variables(part)):
                self.checks.append(check := evaluator(part))
                if len(scales := self.pattern.scales) > 1 and scales.keys() >= set(variables(part)):
                    self.early_checks.append(check)
                continue
            if unknown := [name for name in variables(part) if name not in known]:
                sides = [side for side in part.args if unknown[0] not in walk(side)]
                if part.op is not ops.EQ or len(unknown) > 1 or unknown[0] not in part.args or not sides:
                    name = unknown[0].value
                    raise EqsatError(f"{rule.place}: {rule.name}: say what {name} is, as in `x == {name}`")
                known.add(unknown[0])
                is_hint = sides[0].op is marks.LIKELY
                self.conditions.append((sides[0].args[0] if is_hint else sides[0], unknown[0]))
                if is_hint:
                    continue
            self.conditions.append((part, None))

    def has_right_scales(self, store: Store, root: Sum, choices: list[int]) -> bool:
        terms = root.items  # a false match may choose a term that is not there, and `read` then refuses it
        scales = {
            n: store.constant(terms[choices[i] % len(terms)][1]) for n, i in self.pattern.scales.items()
        }
        return all([check(scales) for check in self.early_checks])

    @cached_property
    def fragile(self) -> list[Term]:
        return fragile_parts(self.rule.lhs)


class Match(Normaliser):
    """A rule whose left side matched, and so the normal form of any part of that rule."""

    __slots__ = ("rewrite", "root")

    rewrite: Rewrite
    root: Sum

    def rebound(self, known: dict[Term, Sum]) -> Match:
        twin = Match(self.store, known, self.special)
        twin.rewrite, twin.root = self.rewrite, self.root
        return twin


class MatchProgram:
    """The rewrites, compiled into one egglog database."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self.rewrites = [Rewrite(rule) for rule in rules]
        self.next_id = 0
        names = sorted({table for rewrite in self.rewrites for table in rewrite.pattern.tables} - {"Within"})
        self.tables = {name: code for code, name in enumerate(names, start=_WITHIN + 1)}
        roots = sorted({(rewrite.rule.stage, rewrite.pattern.root) for rewrite in self.rewrites})
        self.roots: dict[str, dict[str, int]] = {stage: {} for stage in STAGES}
        for code, (stage, root) in enumerate(roots, start=_WITHIN + 1 + len(names)):
            self.roots[stage][root] = code
        self.stages_with_holes = {r.rule.stage for r in self.rewrites if "Within" in r.pattern.tables}
        self._database: Database | None = None

    @property
    def database(self) -> Database:
        if self._database is None:
            self._database = Database(self._program(), "Match", lifetime=20_000, seminaive=False)
        return self._database

    def _program(self) -> Iterator[Command]:
        yield "(relation Row (i64 i64 i64 i64 i64 i64))"
        yield "(function Match (i64 i64) i64 :merge old)"
        yield egglog_rule(["(= x (Match a b))"], ["(delete (Match a b))"], "spread")
        yield egglog_rule(["(Row k a b c d e)"], ["(delete (Row k a b c d e))"], "forget")
        # All rows arrive in one table, and stay there for one run. Those about structure are kept elsewhere.
        widths = {"Literal": (_LITERAL, 1), "Summand": (_SUMMAND, 3), "Within": (_WITHIN, 4)}
        widths |= {
            name: (code, 2 + int(name.removesuffix("_by_literal")[-1])) for name, code in self.tables.items()
        }
        for name, (code, width) in widths.items():
            yield f"(relation {name} ({'i64 ' * width}))"
            yield egglog_rule(
                [f"(Row {code} a b c d e)"], [f"({name} {' '.join('abcde'[:width])})"], "spread"
            )
        # A rule runs only when a root of its kind is asked about, and never sees the same root twice.
        for number, rewrite in enumerate(self.rewrites):
            rule, pattern = rewrite.rule, rewrite.pattern
            packed = "0"
            for choice in reversed(pattern.choices):
                packed = choice if packed == "0" else f"(+ {choice} (* {packed} {_CHOICE_BASE}))"
            code = self.roots[rule.stage][pattern.root]
            body = [f"(Row {code} s0 a b c d)", *pattern.query]
            head = f"(set (Match (+ {number} (* s0 {len(self.rewrites)})) {packed}) 0)"
            yield egglog_rule(body, [head], f"match{code}", label(rule.name, number))


class Matcher:
    """The matches found in one run."""

    def __init__(self, program: MatchProgram, polynomials: Polynomials, hints: dict[Op, Special]) -> None:
        self.program = program
        self.polynomials = polynomials
        self.hints = hints
        # An atom's matches are under the sum that is just that atom.
        self.found: dict[str, dict[Sum, list[Match]]] = {stage: {} for stage in STAGES}
        self._ids: dict[Sum, int] = {}
        self._opened: set[Sum] = set()
        self._asked: dict[int, Sum] = {}
        self.pending: set[Sum] = set()
        self._codes: set[int] = set()
        self._rows: list[str] = []
        self._is_first_run = True
        self._kinds: dict[tuple[object, ...], str] = {}

    def request_all(self, stages: Iterable[str], roots: Sequence[Sum]) -> bool:
        """Queues the roots that are new. Returns whether `found` has them all already."""
        for stage in stages:
            found = self.found[stage]
            for root in roots:
                if root not in found:
                    self.request(stage, root)
        return self.pending.isdisjoint(roots)

    def request(self, stage: str, root: Sum) -> None:
        """Queues a root; `run` then fills in `found[stage][root]`."""
        self.found[stage][root] = []
        roots, atom = self.program.roots[stage], root.atom
        if atom is None:
            names = ["sum", "any_int"] if len(root.items) > 1 else ["sum"]
        else:
            names = [f"any_{atom.type}", *self._tables(atom)]
            if atom.args and atom.type is not BOOL and (stage == DEFAULT_STAGE or atom.op is ops.MUL):
                names.append("sum")
            if monotone.monotone_operands(atom):
                names.append("monotone")
        for name in names:
            if name in roots:
                number = self._id(root)
                self._asked[number] = root
                self.pending.add(root)
                self._codes.add(roots[name])
                self._rows.append(f"{roots[name]}\t{number}\t0\t0\t0\t0")
                if stage in self.program.stages_with_holes:
                    self._open_holes(root)

    def run(self, scratch: Scratch, profile: Profile | None) -> None:
        program = self.program
        if self._is_first_run:  # later runs refer to the rows of earlier ones
            program.database.clear_if_stale()
            self._is_first_run = False
        schedule = ((1, ("spread", *[f"match{code}" for code in sorted(self._codes)], "forget")),)
        lines = program.database.exchange(scratch, self._rows, schedule, profile)
        rewrites, store = program.rewrites, self.polynomials.store
        # Sorted, because egglog's order depends on what else is in the batch.
        for key, packed in sorted([(int(row[1]), int(row[2])) for line in lines if (row := line.split(","))]):
            number, index = divmod(key, len(rewrites))
            rewrite, root = rewrites[index], self._asked[number]
            choices = []
            for _ in rewrite.pattern.choices:
                packed, choice = divmod(packed, _CHOICE_BASE)
                choices.append(choice)
            if rewrite.early_checks and not rewrite.has_right_scales(store, root, choices):
                continue
            reading = rewrite.pattern.read(self.polynomials, root, choices)
            if reading is None:
                continue
            for check in rewrite.checks:
                if not check(reading.bindings):
                    break
            else:
                match = Match(
                    store, reading.bindings, self.hints | reading.holes if reading.holes else self.hints
                )
                match.rewrite, match.root = rewrite, root
                if not rewrite.fragile or all(is_defined(match.form(part), root) for part in rewrite.fragile):
                    self.found[rewrite.rule.stage][root].append(match)
        self._rows, self._asked, self.pending, self._codes = [], {}, set(), set()

    def _tables(self, atom: Atom) -> list[str]:
        key = (atom.op, atom.type, len(atom.args))
        name = self._kinds.get(key) or self._kinds.setdefault(key, kind(atom))
        if atom.op in _BY_LITERAL or atom.op in AS_FLOOR:
            divisor = atom.args[1]
            if not divisor.items and (divisor.const > 0 or atom.op in AS_FLOOR):
                return [name, _BY_LITERAL[AS_FLOOR.get(atom.op, atom.op)]]
        return [name]

    def _id(self, value: Sum) -> int:
        """The number of a sum in egglog, whose rows and those of all below it are queued if it is new."""
        number = self._ids.get(value)
        if number is not None:
            return number
        number = self._ids[value] = self.program.next_id
        self.program.next_id += 1
        rows, atom = self._rows, value.atom
        if not value.items:
            rows.append(f"{_LITERAL}\t{number}\t0\t0\t0\t0")
        summands = list(enumerate(value.items[:_CHOICE_BASE]))
        if len(summands) > _MOST_SUMMANDS:
            summands = sorted(summands, key=lambda summand: not summand[1][0].args)[:_MOST_SUMMANDS]
        for index, (inner, _) in summands:
            rows.append(f"{_SUMMAND}\t{number}\t{index}\t{self._id(inner.alone)}\t0\t0")
        if atom and atom.args:
            for name in self._tables(atom):
                if code := self.program.tables.get(name):
                    for view, operands in enumerate(views(self.polynomials.store, atom)):
                        a, b, c, *_ = *[self._id(operand) for operand in operands], 0, 0
                        rows.append(f"{code}\t{number}\t{view}\t{a}\t{b}\t{c}")
        return number

    def _open_holes(self, root: Sum) -> None:
        atom = root.atom
        for value in (
            (root, *[v for view in views(self.polynomials.store, atom) for v in view]) if atom else [root]
        ):
            if value not in self._opened:
                self._opened.add(value)
                for index, (inner, rises) in enumerate(monotone.choices(value)):
                    self._rows.append(
                        f"{_WITHIN}\t{self._id(value)}\t{index}\t{self._id(inner.alone)}\t{int(rises)}\t0"
                    )
