"""Writes big-integer arithmetic on a lemma's literals as the body of an egglog rule."""

from __future__ import annotations

from itertools import count

from eqsat.language.rule import is_literal_name
from eqsat.terms import ops
from eqsat.terms.calls import negate
from eqsat.terms.term import Term, const, make

ZERO = "(bigint 0)"
ONE, MINUS_ONE, NOTHING = const(1), const(-1), const(0)

_PRIMITIVES = {ops.ADD: "+", ops.SUB: "-", ops.NEG: "-", ops.MUL: "*", ops.MIN: "min", ops.MAX: "max"}
_TESTS = {ops.LT: "<", ops.LE: "<=", ops.GT: ">", ops.GE: ">=", ops.EQ: "=", ops.NE: "!="}


class Unsupported(Exception):
    """A lemma of a shape that the engine cannot run."""


def times(a: Term, b: Term) -> Term:
    """`a * b`, with no needless factor of 1 or -1."""
    if a.op is ops.CONST and b.op is ops.CONST:
        return const(a.value * b.value)
    for one, other in ((a, b), (b, a)):
        if one is ONE:
            return other
        if one is MINUS_ONE:
            return other.args[0] if other.op is ops.NEG else negate(other)
    return make(ops.MUL, a, b)


class Body:
    """Each primitive call costs an allocation, so nothing is computed twice. Locals are v0, v1, ..."""

    def __init__(self) -> None:
        self.facts: list[str] = []
        self.values: dict[Term, str] = {}  # of the literals that are bound
        self._locals = (f"v{index}" for index in count())
        self._computed: dict[str, str] = {}

    def local(self) -> str:
        return next(self._locals)

    def take(self) -> list[str]:
        """Ends this rule's body and starts the next one's."""
        facts, self.facts, self._computed = self.facts, [], {}
        return facts

    def bind(self, name: Term) -> str:
        if not is_literal_name(name):
            raise Unsupported("each coefficient, bound and modulus in a pattern is one of c0, c1, ...")
        return self.values.setdefault(name, self.local())

    def let(self, expression: str) -> str:
        if not expression.startswith("("):
            return expression
        if expression not in self._computed:
            self._computed[expression] = self.local()
            self.facts.append(f"(= {self._computed[expression]} {expression})")
        return self._computed[expression]

    def test(self, condition: Term) -> None:
        if condition.op not in _TESTS:
            raise Unsupported("a condition on literals must be a comparison")
        a, b = condition.args
        if condition.op in (ops.EQ, ops.NE) and a.op is ops.FLOOR_MOD and b is NOTHING:
            left = self.let(f"(% {self.value(a.args[0])} {self.value(a.args[1])})")  # zero under any rounding
        else:
            left = self.value(a)
        self.facts.append(f"({_TESTS[condition.op]} {left} {self.value(b)})")

    def value(self, term: Term) -> str:
        if term.op is ops.CONST:
            return self.let(f"(bigint {term.value})")
        if term.op is ops.VAR:
            if term not in self.values:
                raise Unsupported(f"{term.value} is never given a value")
            return self.values[term]
        a, b = [self.value(arg) for arg in (NOTHING, *term.args)[-2:]]
        if term.op is ops.FLOOR_MOD:
            return self.remainder(a, b)
        if term.op is ops.FLOOR_DIV:
            is_exact = f"(= {self._computed.get(f'(% {a} {b})')} {self.value(NOTHING)})" in self.facts
            return self.let(f"(/ {a} {b})" if is_exact else f"(/ (- {a} {self.remainder(a, b)}) {b})")
        if term.op not in _PRIMITIVES:
            raise Unsupported(f"{term.op.name} cannot be used on its literals")
        return self.let(f"({_PRIMITIVES[term.op]} {a} {b})")

    def remainder(self, a: str, b: str) -> str:
        return self.let(f"(% (+ (% {a} {b}) {b}) {b})")  # egglog's own remainder truncates

    def sum(self, multiples: list[tuple[str, Term]], plus: Term = NOTHING) -> str:
        total = None if plus is NOTHING else self.value(plus)
        for value, factor in sorted(multiples, key=lambda multiple: _is_negated(multiple[1])):
            size = times(MINUS_ONE, factor) if _is_negated(factor) else factor
            scaled = value if size is ONE else f"(* {self.value(size)} {value})"
            if _is_negated(factor):
                total = f"(- {total or self.value(NOTHING)} {scaled})"
            else:
                total = f"(+ {total} {scaled})" if total else scaled
        return self.let(total or ZERO)


def _is_negated(factor: Term) -> bool:
    return factor.op is ops.NEG or factor is MINUS_ONE
