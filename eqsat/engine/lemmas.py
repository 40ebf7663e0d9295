"""Compiles lemmas about bounds and congruences to egglog rules over packed linear forms.

A sum is two big integers: its coefficients, packed one slot an atom, and its constant. A lemma names one
term of a form, `r + c0 * t`, and `prover.py` decides which term that is.

A lemma whose first premise is `given(...)` runs forwards and adds a fact. Any other runs backwards:
it asks for what its premises need, and concludes when the answers are in.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import count
from typing import NamedTuple

from eqsat.engine.constants import is_constant
from eqsat.engine.database import label, rule_text
from eqsat.errors import EqsatError
from eqsat.language.marks import GIVEN
from eqsat.language.rule import Rule, conjuncts, is_literal_name
from eqsat.terms import ops
from eqsat.terms.calls import negate
from eqsat.terms.ops import Op
from eqsat.terms.term import Term, const, make, var, variables

ZERO = "(bigint 0)"
MOST_TERMS = 4  # in a form that a lemma builds; with the size of a slot, this rules out overflow

_ONE, _MINUS_ONE, _NOTHING = const(1), const(-1), const(0)
_PRIMITIVES = {ops.ADD: "+", ops.SUB: "-", ops.MUL: "*", ops.MIN: "min", ops.MAX: "max"}
_TESTS = {ops.LT: "<", ops.LE: "<=", ops.GT: ">", ops.GE: ">=", ops.EQ: "=", ops.NE: "!="}
_LOCAL = re.compile(r"\bv\d+\b")

Linear = dict[Term, Term]  # the coefficient of each variable, and under `_ONE` the constant part


@dataclass(frozen=True)
class AtomTable:
    """The atoms of one operator, with the operands that must be literals."""

    op: Op
    literals: tuple[bool, ...]

    @property
    def name(self) -> str:
        return f"Atom_{self.op.name}_{''.join('c' if literal else 'x' for literal in self.literals)}"

    @property
    def width(self) -> int:
        return sum(1 if literal else 2 for literal in self.literals)


@dataclass
class CompiledLemma:
    commands: list[str] = field(default_factory=list)
    tables: set[AtomTable] = field(default_factory=set)


class _Unsupported(Exception):
    pass


def compile_lemma(rule: Rule, number: int, width: int) -> CompiledLemma:
    try:
        return _Compiler(rule, number, width).compiled
    except _Unsupported as error:
        raise EqsatError(f"{rule.place}: {rule.name}: the engine cannot run this lemma: {error}") from None


def leading_slot(form: str, width: int) -> str:
    return f"(/ (bits {form}) (bigint {width}))"


def _times(a: Term, b: Term) -> Term:
    if a.op is ops.CONST and b.op is ops.CONST:
        return const(a.value * b.value)
    for one, other in ((a, b), (b, a)):
        if one is _ONE:
            return other
        if one is _MINUS_ONE:
            return other.args[0] if other.op is ops.NEG else negate(other)
    return make(ops.MUL, a, b)


def _linear(term: Term, times: Term = _ONE, into: Linear | None = None) -> Linear:
    into = {} if into is None else into
    op, args = term.op, term.args
    if op in (ops.ADD, ops.SUB):
        _linear(args[1], times if op is ops.ADD else _times(_MINUS_ONE, times), _linear(args[0], times, into))
    elif op is ops.NEG:
        _linear(args[0], _times(_MINUS_ONE, times), into)
    elif op is ops.MUL and not is_constant(term) and any(map(is_constant, args)):
        scale, scaled = args if is_constant(args[0]) else args[::-1]
        _linear(scaled, _times(times, scale), into)
    elif term is not _NOTHING:
        key, value = (_ONE, _times(times, term)) if is_constant(term) else (term, times)
        into[key] = make(ops.ADD, into[key], value) if key in into else value
    return into


def _as_number(name: Term) -> Term:
    return var(name.value)


def _margin(condition: Term) -> Term:
    """A term that is not negative exactly when the condition holds. A boolean's form is its own margin."""
    op, args = condition.op, condition.args
    if op is ops.VAR:
        return _as_number(condition)
    if op is ops.NOT:
        return make(ops.SUB, _MINUS_ONE, _margin(args[0]))
    if op not in (ops.LE, ops.LT, ops.GE, ops.GT):
        raise _Unsupported("a premise is an inequality, `x % c0 == c1`, or a condition on literals")
    low, high = args if op in (ops.LE, ops.LT) else args[::-1]
    difference = make(ops.SUB, high, low)
    return difference if op in (ops.LE, ops.GE) else make(ops.SUB, difference, _ONE)


def _is_congruence(condition: Term) -> bool:
    return condition.op is ops.EQ and condition.args[0].op is ops.FLOOR_MOD


def _is_small(coefficient: Term) -> bool:
    """Whether a coefficient is no larger than the literals that the prover has checked the size of."""
    if coefficient.op is ops.NEG or coefficient.op is ops.FLOOR_DIV:
        return _is_small(coefficient.args[0])
    return abs(coefficient.value) <= 16 if coefficient.op is ops.CONST else is_literal_name(coefficient)


class _Question(NamedTuple):
    """A premise that has been asked for."""

    lookup: str  # the row that answers it
    offsets: list[tuple[str, Term]]  # multiples of the variables' constant parts
    rest: Term  # the premise's own constant part
    binds: Term | None  # the literal that takes the answer; without one, the answer is checked
    modulus: str | None


class _Compiler:
    def __init__(self, rule: Rule, number: int, width: int) -> None:
        self.compiled = CompiledLemma()
        self.width = width
        self.locals = (f"v{index}" for index in count())
        self.body: list[str] = []
        self.computed: dict[str, str] = {}
        self.values: dict[Term, str] = {}  # of literals
        self.forms: dict[Term, tuple[str, str | None]] = {}  # of variables: the packed part and the constant
        self.own: Linear = {}  # the form that the lemma starts from
        self.pivot: Term | None = None
        self.operands: tuple[Term, ...] = ()  # of the pivot, if they can be swapped
        self.wants: list[str] = []

        premises = conjuncts(rule.guard)
        self.tests = [premise for premise in premises if is_constant(premise)]
        givens = [premise.args[0] for premise in premises if premise.op is GIVEN]
        demands = [premise for premise in premises if premise.op is not GIVEN and premise not in self.tests]
        is_forward = bool(premises) and premises[0].op is GIVEN
        self._start(givens.pop(0) if is_forward else rule.lhs, is_forward)
        for given in givens:
            self._join_fact(given)
        self._test()
        questions = [self._ask(demand) for demand in demands]
        if self.operands and not is_forward and {*self.operands} <= {*variables(*demands)}:
            self.body.append("(= view 0)")  # swapping the operands would only ask the same again
        asking: list[str] = []
        if self.wants:
            asking, self.body, self.computed = self.body, [], {}
        for question in questions:
            self._answer(question)
        self._test()
        if self.tests:
            raise _Unsupported("a literal is never given a value")
        head = self._conclusion(rule.lhs, is_forward)
        if self.wants or is_forward:
            (self.wants or head).append(f"(set (Spent p {int(is_forward)}) 1)")
        self._emit(label(rule.name, number), f"Waiting{number}", asking, head)

    def _emit(self, name: str, link: str, asking: list[str], head: list[str]) -> None:
        commands = self.compiled.commands
        if self.wants:
            later = set(_LOCAL.findall(" ".join(self.body + head)))
            carried = sorted(later.intersection(_LOCAL.findall(" ".join(asking))))
            row = f"({link} p form {' '.join(carried)})"
            commands.append(f"(relation {link} (i64 BigInt{' BigInt' * len(carried)}))")
            commands.append(rule_text(asking, [*self.wants, row], "derive", name))
            self.body.insert(0, row)
        commands.append(rule_text(self.body, head, "derive", name + "-conclude"))

    def _start(self, statement: Term, is_forward: bool) -> None:
        """Matches the goal that a backward lemma answers, or the fact that a forward one starts from."""
        if _is_congruence(statement) and not is_forward:
            pattern, modulus = statement.args[0].args
            self._match(pattern, "ResidueGoal", self._bind(modulus))
        elif statement.op is ops.LE and is_constant(statement.args[0]):
            self._match(statement.args[1], "Fact" if is_forward else "Goal", "")
            if is_forward:
                self.body.append(f"(= {self._bind(statement.args[0])} (Known p form))")
        else:
            raise _Unsupported(
                "it must be about `bound <= pattern` or `pattern % c0 == value`, or have `for`"
            )

    def _match(self, pattern: Term, table: str, modulus: str) -> None:
        self.own = parts = _linear(pattern)
        if len(parts) == 1 and next(iter(parts)).op is ops.VAR:
            [(name, scale)] = parts.items()
            self.body.append(f"({table} p shift 1 form {modulus} lead rest)")
            self.forms[name] = ("form" if scale is _ONE else self._exact_quotient(self._bind(scale)), None)
            return
        rest, self.pivot, coefficient = self._rest_and_pivot(parts)
        if self.pivot.op is ops.VAR and table == "Fact":
            self.body.append(f"(Linking p shift form {coefficient} {rest})")
        else:
            is_newest = "1" if self.pivot.op is ops.VAR else "newest"
            self.body.append(f"({table} p shift {is_newest} form {modulus} {coefficient} {rest})")
        if self.pivot.op is ops.VAR:
            return
        if any(arg.op is not ops.VAR for arg in self.pivot.args):
            raise _Unsupported("the operands of its atom must be names")
        atoms = AtomTable(self.pivot.op, tuple(map(is_literal_name, self.pivot.args)))
        columns = []
        for arg in self.pivot.args:
            if is_literal_name(arg):
                columns.append(self._bind(arg))
            else:
                self.forms[_as_number(arg)] = pair = next(self.locals), next(self.locals)
                columns += pair
        self.operands = self.pivot.args if self.pivot.op.commutes else ()
        self.compiled.tables.add(atoms)
        self.body.append(f"({atoms.name} p shift view {' '.join(columns)})")

    def _rest_and_pivot(self, parts: Linear) -> tuple[str, Term, str]:
        rests = [name for name, times in parts.items() if times is _ONE and name.op is ops.VAR]
        if len(parts) != 2 or len(rests) != 1:
            raise _Unsupported("its pattern must be `r + c0 * t`, `c0 * x` or `x`")
        [(pivot, times)] = [item for item in parts.items() if item[0] is not rests[0]]
        self.forms[rests[0]] = (rest := next(self.locals), None)
        return rest, pivot, self._bind(times)

    def _exact_quotient(self, divisor: str) -> str:
        """Dividing the packed form divides each slot exactly if the quotient's slots are all small."""
        self.body += [f"(Divisor p {divisor})", "(Slot index shift half bias high signs)"]
        self.body += [f"(= (% lead {divisor}) {ZERO})", f"(= (% form {divisor}) {ZERO})"]
        quotient = self._let(f"(/ form {divisor})")
        self.body.append(f"(= (& (+ {quotient} bias) high) {ZERO})")
        return quotient

    def _join_fact(self, given: Term) -> None:
        """Matches a fact that leads with the same atom."""
        is_congruence = _is_congruence(given)
        if not is_congruence and given.op is not ops.LE:
            raise _Unsupported("`given` must hold `c0 <= pattern` or `pattern % c0 == c1`")
        rest, pivot, coefficient = self._rest_and_pivot(
            _linear(given.args[0].args[0] if is_congruence else given.args[1])
        )
        if pivot is not self.pivot:
            raise _Unsupported("a later `given` must be about the same term")
        if is_congruence:
            modulus, residue = self._bind(given.args[0].args[1]), self._bind(given.args[1])
            self.body.append(f"(Congruent p shift {coefficient} {rest} {modulus} {residue})")
        else:
            form, bound = next(self.locals), self._bind(given.args[0])
            self.body += [f"(Linking p shift {form} {coefficient} {rest})", f"(= {bound} (Known p {form}))"]

    def _ask(self, premise: Term) -> _Question:
        binds, modulus = None, None
        if _is_congruence(premise):
            (subject, divisor), binds = premise.args[0].args, premise.args[1]
            if is_literal_name(divisor) and divisor not in self.values:
                self.body.append(f"(Modulus p {self._bind(divisor)})")
                self._test()
            modulus = self._value(divisor)
        elif premise.op is ops.LE and is_literal_name(premise.args[0]) and premise.args[0] not in self.values:
            binds, subject = premise.args
        else:
            subject = _margin(premise)
        parts = _linear(subject)
        rest = parts.pop(_ONE, _NOTHING)
        is_own = parts == self.own
        form = "form" if is_own else self._packed(parts)
        if modulus:
            self.wants.append(f"(WantResidue p {form} {leading_slot(form, self.width)} {modulus})")
        elif is_own:  # it is wanted already, and the other premises can wait for it
            self._answer(_Question("(Lower p form)", [], rest, binds, None))
            return _Question("", [], rest, None, None)
        else:
            self.wants.append(f"(Want p {form} {leading_slot(form, self.width)})")
        lookup = f"(Residue p {form} {modulus})" if modulus else f"(Lower p {form})"
        offsets = [] if is_own else [(self.forms[name][1], times) for name, times in parts.items()]
        return _Question(
            lookup, [(offset, times) for offset, times in offsets if offset], rest, binds, modulus
        )

    def _answer(self, question: _Question) -> None:
        if not question.lookup:
            return
        answer = self._sum([(self._let(question.lookup), _ONE), *question.offsets], question.rest)
        if question.modulus:
            answer = self._remainder(answer, question.modulus)
        if question.binds is None:
            self.body.append(f"(>= {answer} {ZERO})")
        elif is_literal_name(question.binds) and question.binds not in self.values:
            self.values[question.binds] = answer
        else:
            self.body.append(f"(= {answer} {self._value(question.binds)})")

    def _conclusion(self, claim: Term, is_forward: bool) -> list[str]:
        if is_forward:
            parts = _linear(_margin(claim))
            bound = _times(_MINUS_ONE, parts.pop(_ONE, _NOTHING))
            form = self._packed(parts)
            offsets = [(self.forms[name][1], _times(_MINUS_ONE, times)) for name, times in parts.items()]
            least = self._sum([(offset, times) for offset, times in offsets if offset], bound)
            return [f"(set (Known p {form}) {least})", f"(Learnt p {form} {leading_slot(form, self.width)})"]
        if _is_congruence(claim):
            return [
                f"(set (Residue p form {self._value(claim.args[0].args[1])}) {self._value(claim.args[1])})"
            ]
        return [f"(set (Lower p form) {self._value(claim.args[0])})"]

    def _packed(self, parts: Linear) -> str:
        if len(parts) > MOST_TERMS or not all(map(_is_small, parts.values())):
            raise _Unsupported(f"a form may have {MOST_TERMS} terms, each scaled by at most one literal")
        if not self.forms.keys() >= parts.keys():
            raise _Unsupported("premises and conclusion must be linear in the pattern's variables")
        return self._sum([(self.forms[name][0], times) for name, times in parts.items()], _NOTHING)

    def _sum(self, multiples: list[tuple[str, Term]], plus: Term) -> str:
        total = None if plus is _NOTHING else self._value(plus)
        for value, times in sorted(multiples, key=lambda multiple: multiple[1].op is ops.NEG):
            is_negative = times.op is ops.NEG or times is _MINUS_ONE
            size = _times(_MINUS_ONE, times) if is_negative else times
            scaled = value if size is _ONE else f"(* {self._value(size)} {value})"
            total = (
                f"(- {total or ZERO} {scaled})"
                if is_negative
                else f"(+ {total} {scaled})"
                if total
                else scaled
            )
        return self._let(total or ZERO)

    def _test(self) -> None:
        """Adds each condition on literals as soon as they all have values."""
        for test in [test for test in self.tests if self.values.keys() >= {*variables(test)}]:
            if test.op not in _TESTS:
                raise _Unsupported("a condition on literals must be a comparison")
            self.body.append(f"({_TESTS[test.op]} {self._value(test.args[0])} {self._value(test.args[1])})")
            self.tests.remove(test)

    def _value(self, term: Term) -> str:
        if term.op is ops.CONST:
            return f"(bigint {term.value})"
        if term.op is ops.VAR:
            if term not in self.values:
                raise _Unsupported(f"{term.value} is never given a value")
            return self.values[term]
        a, b = [self._value(arg) for arg in ((_NOTHING, *term.args)[-2:])]
        if term.op is ops.FLOOR_MOD:
            return self._remainder(a, b)
        if term.op is ops.FLOOR_DIV:
            return self._let(f"(/ (- {a} {self._remainder(a, b)}) {b})")
        if term.op is not ops.NEG and term.op not in _PRIMITIVES:
            raise _Unsupported(f"{term.op.name} cannot be used on its literals")
        return self._let(f"({_PRIMITIVES.get(term.op, '-')} {a} {b})")

    def _remainder(self, a: str, b: str) -> str:
        return self._let(f"(% (+ (% {a} {b}) {b}) {b})")  # egglog's own remainder truncates

    def _bind(self, name: Term) -> str:
        if not is_literal_name(name):
            raise _Unsupported("each coefficient, bound and modulus in a pattern is one of c0, c1, ...")
        return self.values.setdefault(name, next(self.locals))

    def _let(self, expression: str) -> str:
        if not expression.startswith("("):
            return expression
        if expression not in self.computed:
            self.computed[expression] = next(self.locals)
            self.body.append(f"(= {self.computed[expression]} {expression})")
        return self.computed[expression]
