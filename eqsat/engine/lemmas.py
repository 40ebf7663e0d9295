"""Compiles lemmas about bounds and congruences to egglog rules over packed linear forms.

A sum is three big integers: its coefficients, packed one slot an atom; its constant; and its values at a few
sample points. A lemma names one term of a form, `r + c0 * t`, and `prover.py` decides which term that is.

A lemma whose first premise is `given(...)` runs forwards and adds a fact. Any other runs backwards: it asks
for what its premises need, and concludes when the answers are in. It asks nothing that the samples refute.
For that, a goal carries its slack: by how much it exceeds, at each point, the least bound that is of use.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from eqsat.engine.arithmetic import MINUS_ONE, NOTHING, ONE, Body, Unsupported, times
from eqsat.engine.constants import is_constant
from eqsat.engine.database import Command, egglog_rule, label
from eqsat.engine.tables import PROBLEM, SIGNS, AtomTable, form_id, is_small, leading_slot, split_form
from eqsat.errors import EqsatError
from eqsat.language.marks import GIVEN
from eqsat.language.rule import Rule, conjuncts, is_literal_name
from eqsat.terms import ops
from eqsat.terms.calls import negate
from eqsat.terms.term import Term, make, var, variables

MOST_TERMS = 4  # in a form that a lemma builds; with the size of a slot, this rules out overflow

_LOCAL = re.compile(r"\b(?:v\d+|id|form|found|samples|tag)\b")
_EITHER = "<sign>"  # in a table's name: the rule is made once for each sign

Linear = dict[Term, Term]  # the coefficient of each variable, and under `ONE` the constant part


@dataclass
class CompiledLemma:
    commands: list[Command] = field(default_factory=list)
    tables: set[AtomTable] = field(default_factory=set)


def compile_lemma(rule: Rule, number: int, width: int) -> CompiledLemma:
    try:
        return _Compiler(rule, number, width).compiled
    except Unsupported as error:
        raise EqsatError(f"{rule.place}: {rule.name}: the engine cannot run this lemma: {error}") from None


def _linear(term: Term, scale: Term = ONE, into: Linear | None = None) -> Linear:
    into = {} if into is None else into
    op, args = term.op, term.args
    if op in (ops.ADD, ops.SUB):
        _linear(args[1], scale if op is ops.ADD else times(MINUS_ONE, scale), _linear(args[0], scale, into))
    elif op is ops.NEG:
        _linear(args[0], times(MINUS_ONE, scale), into)
    elif op is ops.MUL and not is_constant(term) and any(map(is_constant, args)):
        factor, scaled = args if is_constant(args[0]) else args[::-1]
        _linear(scaled, times(scale, factor), into)
    elif term is not NOTHING:
        key, value = (ONE, times(scale, term)) if is_constant(term) else (term, scale)
        into[key] = make(ops.ADD, into[key], value) if key in into else value
    return into


def _margin(condition: Term) -> Term:
    """A term that is not negative exactly when the condition holds. A boolean's form is its own margin."""
    op, args = condition.op, condition.args
    if op is ops.VAR:
        return var(condition.value)
    if op is ops.NOT:
        return make(ops.SUB, MINUS_ONE, _margin(args[0]))
    if op not in (ops.LE, ops.LT, ops.GE, ops.GT):
        raise Unsupported("a premise is an inequality, `x % c0 == c1`, or a condition on literals")
    low, high = args if op in (ops.LE, ops.LT) else args[::-1]
    difference = make(ops.SUB, high, low)
    return difference if op in (ops.LE, ops.GE) else make(ops.SUB, difference, ONE)


def _is_congruence(condition: Term) -> bool:
    return condition.op is ops.EQ and condition.args[0].op is ops.FLOOR_MOD


def _is_small(coefficient: Term) -> bool:
    """Whether a coefficient is no larger than the literals that the prover has checked the size of."""
    if coefficient.op is ops.NEG or coefficient.op is ops.FLOOR_DIV:
        return _is_small(coefficient.args[0])
    return abs(coefficient.value) <= 16 if coefficient.op is ops.CONST else is_literal_name(coefficient)


def _least_useful(bound: Term, answer: Term, least: Term) -> Term:
    """How large `answer` must be for `bound` to reach `least`. This only steers the search."""
    if bound is answer or not bound.args:
        return least
    inner, other = bound.args if answer in variables(bound.args[0]) else bound.args[::-1]
    undo = {ops.ADD: ops.SUB, ops.SUB: ops.ADD, ops.FLOOR_DIV: ops.MUL}.get(bound.op)
    return _least_useful(inner, answer, make(undo, least, other) if undo else least)


class _Form(NamedTuple):
    """The locals that hold a pattern variable."""

    packed: str
    offset: str | None
    samples: str | None  # an expression, computed only if it is needed


class _Question(NamedTuple):
    """A premise that has been asked for."""

    lookup: str  # the row that answers it
    offset: str | None  # what to add to the answer
    binds: Term | None  # the literal that takes the answer; without one, the answer is checked
    modulus: str | None = None


class _Compiler:
    def __init__(self, rule: Rule, number: int, width: int) -> None:
        self.compiled = CompiledLemma()
        self.rule, self.width = rule, width
        self.body = body = Body()
        self.forms: dict[Term, _Form] = {}
        self.own: Linear = {}  # the form that the lemma starts from
        self.pivot: Term | None = None
        self.wants: list[str] = []
        self.has_own_bound = False

        premises = conjuncts(rule.guard)
        self.tests = [premise for premise in premises if is_constant(premise)]
        givens = [premise.args[0] for premise in premises if premise.op is GIVEN]
        demands = [premise for premise in premises if premise.op is not GIVEN and premise not in self.tests]
        self.is_forward = bool(premises) and premises[0].op is GIVEN
        self.demanded = set(variables(*demands))
        self._start(givens.pop(0) if self.is_forward else rule.lhs)
        for given in givens:
            self._join_fact(given)
        self._test()
        questions = [question for demand in demands if (question := self._ask(demand))]
        if self.is_whole and not self.is_forward and not self.has_own_bound:
            raise Unsupported("a lemma about a whole sum must have a bound on that sum as a premise")
        asking = body.take() if self.wants else []
        for question in questions:
            self._answer(question)
        self._test()
        if self.tests:
            raise Unsupported("a literal is never given a value")
        head = self._learn() if self.is_forward else self._conclusion()
        if self.wants or self.is_forward:
            (self.wants or head).append(f"(set ({'Fact' if self.is_forward else 'Goal'}sLeft p) -1)")
        self._emit(label(rule.name, number), f"Waiting{number}", asking, head)

    def _emit(self, name: str, table: str, asking: list[str], head: list[str]) -> None:
        facts = self.body.facts
        if self.wants:
            later = set(_LOCAL.findall(" ".join(facts + head)))
            carried = sorted(later.intersection(_LOCAL.findall(" ".join(asking))))
            row = f"({table} p {' '.join(carried)})"
            self.compiled.commands.append(f"(relation {table} (i64{' BigInt' * len(carried)}))")
            self._add_rule(asking, [*self.wants, row], "derive", name)
            facts.insert(0, row)
        is_step = self.is_forward and not self.wants
        self._add_rule(facts, head, "derive" if is_step else "conclude", name + "-conclude")

    def _add_rule(self, body: list[str], head: list[str], ruleset: str, name: str) -> None:
        for sign in SIGNS if any(_EITHER in fact for fact in body) else [""]:
            signed = [fact.replace(_EITHER, sign) for fact in body]
            self.compiled.commands.append(egglog_rule(signed, head, ruleset, name + sign))

    def _start(self, statement: Term) -> None:
        """Matches the goal that a backward lemma answers, or the fact that a forward one starts from."""
        is_residue = _is_congruence(statement) and not self.is_forward
        if not is_residue and (statement.op is not ops.LE or not is_constant(statement.args[0])):
            raise Unsupported("it must be about `bound <= pattern` or `pattern % c0 == value`, or have `for`")
        body = self.body
        self.own = parts = _linear(statement.args[0].args[0] if is_residue else statement.args[1])
        value = body.bind(statement.args[0]) if self.is_forward else "slack"
        self.is_whole = len(parts) == 1 and next(iter(parts)).op is ops.VAR
        if self.is_whole and not is_residue:
            return self._match_whole(value)
        name, self.pivot, coefficient = self._rest_and_pivot(parts)
        rest, is_bare = body.local(), self.pivot.op is ops.VAR
        samples = "samples" if self.is_forward else "slack"
        if is_residue:
            modulus = body.bind(statement.args[0].args[1])
            body.facts.append(split_form("ResidueGoal", f"id {modulus}", coefficient, rest))
        elif is_bare and self.is_forward:
            table = "Linking" + self._sign(parts[self.pivot])
            body.facts += [f"(= {value} ({table} newest p samples {coefficient} {rest}))", PROBLEM]
        else:
            table = ("Fact" if self.is_forward else "Goal") + self._sign(parts[self.pivot])
            row = split_form(table, "samples" if self.is_forward else "id", coefficient, rest)
            body.facts.append(f"(= {value} {row})")
        if not is_bare:
            samples = f"(- {samples} (* {coefficient} {self._join_atom(self.pivot)}))"
        self.forms[name] = _Form(rest, None, samples)  # a bare t cancels, so its samples can stay in

    def _match_whole(self, bound: str) -> None:
        """Matches `x` or `c0 * x` against a form that has a bound already."""
        body, [(name, scale)] = self.body, self.own.items()
        row = (
            f"(= {bound} (Known p index form samples))" if self.is_forward else "(= found (Lower id p form))"
        )
        body.facts += [row, PROBLEM, "(Masks p bias high)"]
        packed, samples = "form", "samples" if self.is_forward else None
        if scale is not ONE:  # each slot divides if the form does and the quotient's are all small
            divisor = body.bind(scale)
            body.facts += [f"(Divisor p {divisor})", f"(= (% form {divisor}) (bigint 0))"]
            packed, samples = body.let(f"(/ form {divisor})"), samples and f"(/ samples {divisor})"
        body.facts += ["(!= form (bigint 0))", is_small(packed)]
        self.forms[name] = _Form(packed, None, samples)

    def _join_atom(self, pivot: Term) -> str:
        """Binds the pivot's operands, and returns its samples."""
        if any(arg.op is not ops.VAR for arg in pivot.args):
            raise Unsupported("the operands of its atom must be names")
        body, literals = self.body, tuple(map(is_literal_name, pivot.args))
        # Where both operands are asked about, swapping them would only ask the same again.
        is_even = not self.is_forward and self.demanded.issuperset(pivot.args)
        atoms = AtomTable(pivot.op, literals, pivot.op.commutes and not any(literals) and not is_even)
        columns = [body.local()]
        for arg in pivot.args:
            if is_literal_name(arg):
                columns.append(body.bind(arg))
            else:
                columns += (body.local(), body.local(), body.local())
                self.forms[var(arg.value)] = _Form(*columns[-3:])
        self.compiled.tables.add(atoms)
        body.facts.append(f"({atoms.name} key {' '.join(columns)})")
        return columns[0]

    def _rest_and_pivot(self, parts: Linear) -> tuple[Term, Term, str]:
        rests = [name for name, scale in parts.items() if scale is ONE and name.op is ops.VAR]
        if len(parts) != 2 or len(rests) != 1:
            raise Unsupported("its pattern must be `r + c0 * t` or, in a bound, `c0 * x` or `x`")
        [(pivot, scale)] = [item for item in parts.items() if item[0] is not rests[0]]
        return rests[0], pivot, self.body.bind(scale)

    def _sign(self, coefficient: Term) -> str:
        """Picks the table, which then stands for the test of the coefficient's sign."""
        for sign, op in zip(SIGNS, (ops.GT, ops.LT), strict=True):
            if (test := make(op, coefficient, NOTHING)) in self.tests:
                self.tests.remove(test)
                return sign
        return _EITHER

    def _join_fact(self, given: Term) -> None:
        """Matches a fact that leads with the same atom."""
        body, is_congruence = self.body, _is_congruence(given)
        if not is_congruence and given.op is not ops.LE:
            raise Unsupported("`given` must hold `c0 <= pattern` or `pattern % c0 == c1`")
        parts = _linear(given.args[0].args[0] if is_congruence else given.args[1])
        name, pivot, coefficient = self._rest_and_pivot(parts)
        if pivot is not self.pivot:
            raise Unsupported("a later `given` must be about the same term")
        rest, samples = body.local(), None if is_congruence else body.local()
        self.forms[name] = _Form(rest, None, samples)
        if is_congruence:
            modulus, residue = body.bind(given.args[0].args[1]), body.bind(given.args[1])
            body.facts.append(f"(Congruent newest {coefficient} {rest} {modulus} {residue})")
        else:
            row = f"(Linking{self._sign(parts[pivot])} newest {body.local()} {samples} {coefficient} {rest})"
            body.facts.append(f"(= {body.bind(given.args[0])} {row})")

    def _ask(self, premise: Term) -> _Question | None:
        body, binds = self.body, None
        if _is_congruence(premise):
            subject, divisor = premise.args[0].args
            return self._ask_residue(subject, divisor, premise.args[1])
        if premise.op is ops.LE and is_literal_name(premise.args[0]) and premise.args[0] not in body.values:
            binds, subject = premise.args
        else:
            subject = _margin(premise)
        parts = _linear(subject)
        if parts == self.own:  # it is wanted already, and the other premises can wait for it
            if self.is_forward or _is_congruence(self.rule.lhs):
                raise Unsupported("only a backward bound may have its own sum as a premise")
            self.has_own_bound = True
            self._answer(_Question("found" if self.is_whole else "(Lower id p form)", None, binds))
            return None
        offset = self._offset(parts)
        slack = self._slack(parts, offset, binds)
        form = self._packed(parts)
        name = body.let(form_id(form))
        self.wants.append(f"(set (Want p {leading_slot(form, self.width)} {form} {name}) {slack})")
        return _Question(f"(Lower {name} {body.local()} {body.local()})", offset, binds)

    def _ask_residue(self, subject: Term, divisor: Term, binds: Term) -> _Question:
        body = self.body
        if is_literal_name(divisor) and divisor not in body.values:
            body.facts.append(f"(Modulus p {body.bind(divisor)})")
            self._test()
        modulus, parts = body.value(divisor), _linear(subject)
        offset, form = self._offset(parts), self._packed(parts)
        name = body.let(form_id(form))
        self.wants.append(f"(WantResidue p {leading_slot(form, self.width)} {form} {name} {modulus})")
        return _Question(f"(Residue {name} {modulus})", offset, binds, modulus)

    def _slack(self, parts: Linear, offset: str | None, binds: Term | None) -> str:
        """The slack of a premise. The rule goes no further if it is negative at any point."""
        body, pivot = self.body, self.pivot
        if _is_congruence(self.rule.lhs) or (binds and self.is_forward):
            return body.value(NOTHING)
        shifts = [(offset, ONE)] if offset else []
        if binds and pivot:
            least = NOTHING
            if pivot.op is ops.VAR or any(map(is_literal_name, pivot.args)):
                # The step may lose something, which rounding up to a multiple of c0 may win back.
                least = make(ops.SUB, ONE, make(ops.MAX, self.own[pivot], negate(self.own[pivot])))
            least = _least_useful(self.rule.lhs.args[0], binds, least)
            shifts += [] if least is NOTHING else [(body.value(least), MINUS_ONE)]
        spread = [(f"(* ones {body.sum(shifts)})", ONE)] if shifts else []
        slack = body.sum(self._samples(parts) + spread)
        body.facts.append(f"(= (& {slack} tops) {body.value(NOTHING)})")
        return slack

    def _answer(self, question: _Question) -> None:
        body = self.body
        answer = body.let(question.lookup)
        if question.offset:
            answer = body.let(f"(+ {answer} {question.offset})")
        if question.modulus:
            answer = body.remainder(answer, question.modulus)
        if question.binds is None:
            body.facts.append(f"(>= {answer} {body.value(NOTHING)})")
        elif is_literal_name(question.binds) and question.binds not in body.values:
            body.values[question.binds] = answer
        else:
            body.facts.append(f"(= {answer} {body.value(question.binds)})")

    def _learn(self) -> list[str]:
        body, parts = self.body, _linear(_margin(self.rule.lhs))
        negated = {name: times(MINUS_ONE, scale) for name, scale in parts.items()}
        least = self._offset(negated) or body.value(NOTHING)
        form, samples = self._packed(parts), body.sum(self._samples(parts))
        return [f"(set (Known p {leading_slot(form, self.width)} {form} {samples}) {least})"]

    def _conclusion(self) -> list[str]:
        value, (left, right) = self.body.value, self.rule.lhs.args
        if _is_congruence(self.rule.lhs):
            return [f"(set (Residue id {value(left.args[1])}) {value(right)})"]
        return [f"(set (Lower id p form) {value(left)})"]

    def _terms(self, parts: Linear) -> list[tuple[_Form, Term]]:
        terms = {name: scale for name, scale in parts.items() if name is not ONE}
        if len(terms) > MOST_TERMS or not all(map(_is_small, terms.values())):
            raise Unsupported(f"a form may have {MOST_TERMS} terms, each scaled by at most one literal")
        if not self.forms.keys() >= terms.keys():
            raise Unsupported("premises and conclusion must be linear in the pattern's variables")
        return [(self.forms[name], scale) for name, scale in terms.items()]

    def _packed(self, parts: Linear) -> str:
        return self.body.sum([(form.packed, scale) for form, scale in self._terms(parts)])

    def _samples(self, parts: Linear) -> list[tuple[str, Term]]:
        terms = [(self.body.let(form.samples), scale) for form, scale in self._terms(parts) if form.samples]
        if len(terms) < len(self._terms(parts)):
            raise Unsupported("it may ask only for the remainders of a whole sum, or of a congruence's terms")
        return terms

    def _offset(self, parts: Linear) -> str | None:
        offsets = [(form.offset, scale) for form, scale in self._terms(parts) if form.offset]
        return self.body.sum(offsets, parts.get(ONE, NOTHING)) if offsets or ONE in parts else None

    def _test(self) -> None:
        """Adds each condition on literals as soon as they all have values."""
        for test in [test for test in self.tests if self.body.values.keys() >= {*variables(test)}]:
            self.body.test(test)
            self.tests.remove(test)
