"""Random cases for the fuzzer, built so that rules fire and facts can hold."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from dataclasses import dataclass
from random import Random
from typing import Any

from eqsat.language.library import library
from eqsat.language.rule import conjuncts, is_literal_name
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate, evaluate_all
from eqsat.terms.ops import DIALECTS
from eqsat.terms.printer import show
from eqsat.terms.term import Term, const, count_operators, make, substitute, var, variables, walk
from eqsat.terms.types import BOOL, INT, Type
from verify.mutate import concrete

Point = dict[str, int]

_SMALL = (0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 5, 6, 7, 8, 8, 12, 16, -1, -1, -2, -3, -4, -8)
_HUGE = (2**15, 2**31, 2**32, 2**40, 2**62, 2**63, 2**64, 3**50, 2**128)
_COMPARISONS = (ops.LT, ops.LE, ops.LT, ops.LE, ops.GT, ops.GE, ops.EQ, ops.NE)
_MAX_OPERATORS = 80


@dataclass(frozen=True)
class Case:
    job: str  # simplify, prove or bounds
    term: Term
    facts: tuple[Term, ...]
    dialect: str
    points: tuple[Point, ...]  # worth trying; the facts hold at many

    def fields(self) -> dict[str, Any]:
        """The case as a line of a case file."""
        return {
            "expr": show(self.term, self.dialect),
            "facts": [show(fact, self.dialect) for fact in self.facts],
            "dialect": self.dialect,
            "bools": [v.value for v in variables(self.term, *self.facts) if v.type is BOOL],
        }


def random_case(random: Random, job: str, most_terms: int = sys.maxsize) -> Case:
    """A case with at most this many distinct terms, its facts included."""
    while True:
        generator = Generator(random)
        term = generator.query(job, deepest=4 if most_terms > _MAX_OPERATORS else 3)
        if len(walk(term, *generator.facts)) <= most_terms:
            return Case(job, term, tuple(generator.facts), generator.dialect.name, generator.points())


class Generator:
    """Builds one case around a hidden point, at which its facts hold unless they are meant to clash."""

    def __init__(self, random: Random) -> None:
        self.random = random
        self.dialect = DIALECTS[random.choice(list(DIALECTS))]
        self.huge = random.random() < 0.12
        self.nonlinear = random.random() < 0.35
        self.seen: dict[Type, list[Term]] = {
            INT: [var(name) for name in "xyzw"[: random.randint(1, 4)]],
            BOOL: [var(name, BOOL) for name in "pq"[: random.randint(1, 2)]],
        }
        self.names = {type_: list(terms) for type_, terms in self.seen.items()}
        self.anchor: Point = {v.value: self.value(v) for terms in self.names.values() for v in terms}
        self.lets: dict[str, Term] = {}
        self.facts: list[Term] = []

    def query(self, job: str, deepest: int) -> Term:
        """A term for the job, whose facts are then in `facts`."""
        random, wanted = (
            self.random,
            BOOL if job == "prove" or (job == "simplify" and self.chance(0.25)) else INT,
        )
        for number in range(random.choice((0, 0, 0, 1, 2))):
            self.let(f"t{number}")
        term = self.term(wanted, random.randint(1, deepest))
        while not term.args or count_operators(term) > _MAX_OPERATORS:
            term = self.term(wanted, 2)
        for _ in range(random.choice((0, 0, 1, 1, 2, 3, 5))):
            self.assume(self.fact(term))
        if self.facts and self.chance(0.04):
            self.facts.append(make(ops.NOT, random.choice(self.facts)))
        elif self.chance(0.03):
            self.facts.append(self.fact(term))
        random.shuffle(self.facts)
        return term

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def number(self) -> int:
        if self.huge and self.chance(0.4):
            return self.random.choice(_HUGE) * self.random.choice((1, 1, -1)) + self.random.choice(
                (0, 0, 1, -1)
            )
        return self.random.choice(_SMALL)

    def value(self, variable: Term) -> int:
        if variable.type is BOOL:
            return self.chance(0.5)
        return self.number() if self.chance(0.6) else self.random.randint(-40, 70)

    def term(self, type_: Type, depth: int) -> Term:
        """Sub-terms recur, since most rules need one to."""
        if depth <= 0:
            return (
                const(self.number())
                if type_ is INT and self.chance(0.2)
                else self.random.choice(self.names[type_])
            )
        if self.chance(0.2):
            return self.random.choice(self.seen[type_])
        term = self.instance(type_, depth) if self.chance(0.3) else None
        term = term or (self.integer(depth - 1) if type_ is INT else self.condition(depth - 1))
        self.seen[type_].append(term)
        return term

    def integer(self, depth: int) -> Term:
        random, a = self.random, self.term(INT, depth)
        factor = (
            self.term(INT, min(depth, 1)) if self.nonlinear and self.chance(0.5) else const(self.number())
        )
        dialect = random.choice(list(DIALECTS.values())) if self.chance(0.05) else self.dialect
        match random.randrange(12):
            case 0 | 1:
                return make(random.choice((ops.ADD, ops.SUB)), a, self.term(INT, depth))
            case 2:
                return make(ops.ADD, a, const(self.number()))
            case 3:
                return make(ops.ADD, make(ops.MUL, a, factor), self.term(INT, depth - 1))
            case 4:
                return make(ops.MUL, a, factor) if self.chance(0.8) else make(ops.SUB, const(0), a)
            case 5 | 6:
                return make(random.choice((ops.MIN, ops.MAX)), a, self.term(INT, depth))
            case 7 | 8:
                return make(random.choice((dialect.div, dialect.mod)), a, factor)
            case 9:
                return make(ops.MUL, make(dialect.div, a, factor), factor)
            case 10:  # an arm that is defined only where it is taken
                guard = make(random.choice((ops.NE, ops.GT)), factor, const(0))
                return make(ops.SELECT, guard, make(dialect.div, a, factor), self.term(INT, depth))
        choice = ops.BRANCH if self.chance(0.1) else ops.SELECT
        return make(choice, self.term(BOOL, max(depth, 1)), a, self.term(INT, depth))

    def condition(self, depth: int) -> Term:
        match self.random.randrange(10):
            case 0 | 1 | 2 if depth:
                op = self.random.choice((ops.AND, ops.OR, ops.AND, ops.OR, ops.EQ, ops.NE))
                return make(op, self.term(BOOL, depth), self.term(BOOL, depth - self.chance(0.3)))
            case 3:
                return make(ops.NOT, self.term(BOOL, depth))
            case 4 if depth:
                return make(ops.SELECT, *[self.term(BOOL, depth - self.chance(0.5)) for _ in range(3)])
        return self.tight(self.term(INT, depth + self.chance(0.5)), self.term(INT, depth))

    def tight(self, a: Term, b: Term) -> Term:
        """A comparison, often one that only just holds or fails at the hidden point."""
        gap = evaluate(make(ops.SUB, a, b), self.anchor)
        if gap is not None and self.chance(0.5):
            b = make(ops.ADD, b, const(gap + self.random.choice((0, 0, 1, -1, 3, -3))))
        return make(self.random.choice(_COMPARISONS), a, b)

    def instance(self, type_: Type, depth: int) -> Term | None:
        """The left side of a library rule, with its guard as facts, or nearly."""
        rule = self.random.choice(library())
        lhs, guard = concrete(rule.lhs), concrete(rule.guard)
        if lhs.type is not type_:
            return None
        names = variables(lhs, guard)
        filled = {
            v: self.term(v.type, depth - self.random.randint(1, 3)) for v in names if not is_literal_name(v)
        }
        for _ in range(20):
            filled |= {v: const(self.number(), v.type) for v in names if is_literal_name(v)}
            if evaluate(substitute(guard, filled), self.anchor):
                break
        spelled = DIALECTS[rule.dialect]
        respell = {spelled.div: self.dialect.div, spelled.mod: self.dialect.mod}
        for condition in conjuncts(substitute(guard, filled)):
            if variables(condition) and self.chance(0.7):
                self.assume(_respelled(condition, respell))
        return _respelled(substitute(lhs, filled), respell)

    def fact(self, about: Term) -> Term:
        parts = [term for term in walk(about) if term.type is INT and term.op is not ops.CONST] + self.names[
            INT
        ]
        a, b = self.random.choice(parts), self.random.choice(parts)
        match self.random.randrange(8):
            case 0:
                remainder = make(
                    self.dialect.mod, a, b if self.nonlinear and self.chance(0.4) else const(self.number())
                )
                return make(ops.EQ, remainder, const(evaluate(remainder, self.anchor) or 0))
            case 1:
                return make(self.random.choice((ops.LT, ops.LE)), const(0), a)
            case 2 | 3:
                return self.tight(a, const(0))
            case 4:
                return self.term(BOOL, 2)
        return self.tight(a, b)

    def assume(self, fact: Term) -> None:
        """Adds the fact or its negation, whichever holds at the hidden point."""
        value = evaluate(fact, self.anchor)
        if value is not None and count_operators(fact) <= _MAX_OPERATORS:
            self.facts.append(fact if value else make(ops.NOT, fact))

    def let(self, name: str) -> None:
        bound = self.term(BOOL if self.chance(0.2) else INT, 2)
        if (value := evaluate(bound, self.anchor)) is not None:
            self.anchor[name], self.lets[name] = value, bound
            self.names[bound.type] += [var(name, bound.type)] * 2
            self.facts.append(make(ops.EQ, var(name, bound.type), bound))

    def points(self) -> tuple[Point, ...]:
        """A random walk from the hidden point, which stays where the facts hold."""
        free = [v for terms in self.names.values() for v in terms if v.value not in self.lets]
        points, here, order = [self.anchor], self.anchor, walk(*self.facts)
        for _ in range(30):
            point = dict(here)
            for variable in self.random.sample(free, self.random.randint(1, len(free))):
                step = variable.type is INT and self.chance(0.5)
                point[variable.value] = (
                    here[variable.value] + self.random.choice((1, -1)) if step else self.value(variable)
                )
            for name, bound in self.lets.items():
                point[name] = evaluate(bound, point) or 0
            points.append(point)
            here = point if all(map(evaluate_all(order, point).get, self.facts)) else here
        return tuple(points)


def _respelled(root: Term, respell: Mapping[ops.Op, ops.Op]) -> Term:
    new: dict[Term, Term] = {}
    for term in walk(root):
        new[term] = (
            make(respell.get(term.op, term.op), *[new[arg] for arg in term.args]) if term.args else term
        )
    return new[root]
