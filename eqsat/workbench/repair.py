"""Guard repair: finds a weak condition under which a refuted rule is proved and can still fire.

Of the conjunctions that exclude every known counterexample, it picks the one that keeps the most points
at which the rule is right. Z3 proves the rule under it, or adds a counterexample for the next pick.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations, permutations, product
from typing import NamedTuple

from eqsat.language.rule import Rule, is_literal_name
from eqsat.smt.formula import ZERO, all_of
from eqsat.smt.samples import Samples, sample_points
from eqsat.smt.solve import BRIEF, solve
from eqsat.smt.verify import obligations
from eqsat.terms import ops
from eqsat.terms.term import Term, const, count_operators, make, variables, walk
from eqsat.terms.types import INT
from eqsat.workbench.matching import is_constant

_MAX_CONJUNCTS, _MAX_PICKS, _MAX_SEARCH, _MAX_OPERANDS = 4, 12, 1_000, 12
_MAX_UNDECIDED = 4  # picks; each is slow, and teaches the next nothing
# What a conjunct leaves of a guard's score. One on variables needs facts each time that the rule is tried.
_ON_CONSTANTS, _ON_VARIABLES, _AN_OPERATOR = 0.95, 0.55, 0.9


def conditions(rule: Rule) -> Iterator[Term]:
    """The grammar, simplest first: signs, order and divisibility of what the left side names or divides."""
    subterms = walk(rule.lhs)
    divisions = [term for term in walk(rule.lhs, rule.rhs or rule.lhs) if term.op in ops.DIVISIONS]
    names = sorted((v for v in variables(rule.lhs) if v.type is INT), key=lambda v: not is_literal_name(v))
    divided = [arg for term in divisions for arg in term.args if arg in subterms and arg.op is not ops.CONST]
    operands = list(dict.fromkeys(names + divided))[:_MAX_OPERANDS]
    literals = list(
        dict.fromkeys(t.args[1] for t in divisions if t.args[1].op is ops.CONST and t.args[1].value > 1)
    )
    remainder = ops.dialect_named(rule.dialect).mod
    for a, op in product(operands, (ops.GT, ops.LT, ops.GE, ops.LE, ops.NE)):
        yield make(op, a, ZERO)
    for a, b in [*permutations(operands, 2), *product(operands, literals)]:
        yield make(ops.EQ, make(remainder, a, b), ZERO)
        yield from (make(op, a, b) for op in (ops.LT, ops.LE, ops.NE))
    yield from (make(ops.EQ, a, b) for a, b in combinations(filter(is_constant, operands), 2))
    yield from (make(ops.GT, a, const(1)) for a in operands)


class _Atom(NamedTuple):
    condition: Term
    keeps: int  # a bit for each point at which it holds
    worth: float


def find_guard(
    rule: Rule,
    undefined_variables: bool = True,
    grammar: Iterable[Term] | None = None,
    near: Mapping[str, int] | None = None,
    points: int = 1_000,
) -> Term | None:
    """What to add to the rule's guard so that it is proved, or None."""
    parts = obligations(rule, undefined_variables)
    claim = parts[0]
    failures = [part.failure for part in parts]
    names = variables(claim.applies, claim.failure)
    samples = Samples(sample_points(names, near or {}, points))
    bad = samples.where(claim.failure)
    good = samples.where(claim.applies) & ~bad
    atoms = [
        _Atom(condition, samples.where(claim.encode(condition).value), _worth(condition))
        for condition in dict.fromkeys(conditions(rule) if grammar is None else grammar)
    ]
    # A guard that pins a name to one value leaves a rule that is no use.
    other_values = [make(ops.NE, name, const(v)) for name in names if name.type is INT for v in (0, 1, -1)]
    varied = [good & mask for mask in map(samples.where, other_values) if mask & (good | bad)]
    refused: list[list[Term]] = []
    undecided = 0
    for count in range(points, points + _MAX_PICKS):
        picked = _best(atoms, good, bad, varied, refused) if undecided < _MAX_UNDECIDED else None
        if picked is None:
            return None
        guard = all_of(picked)
        answers = (solve(all_of([claim.encode(guard).value, failure]), BRIEF) for failure in failures)
        found = next((answer for answer in answers if answer.status != "unsat"), None)
        if found is None:
            return guard
        refused.append(picked)
        undecided += found.status == "unknown"
        if found.status == "sat":
            example, bad = Samples([found.point]), bad | 1 << count
            atoms = [
                a._replace(keeps=a.keeps | example.where(claim.encode(a.condition).value) << count)
                for a in atoms
            ]
    return None


def _worth(condition: Term) -> float:
    return (_ON_CONSTANTS if is_constant(condition) else _ON_VARIABLES) * _AN_OPERATOR ** count_operators(
        condition
    )


def _best(
    atoms: list[_Atom], good: int, bad: int, needed: list[int], refused: list[list[Term]]
) -> list[Term] | None:
    """Branch and bound, for a conjunction that keeps no bad point and some point of each `needed` set."""
    best, best_score = None, 0.0
    stack: list[tuple[list[int], int, float]] = [([], good | bad, 1.0)]
    for _ in range(_MAX_SEARCH):
        if not stack:
            break
        chosen, kept, worth = stack.pop()
        score = (kept & good).bit_count() * worth
        if score <= best_score or not all(kept & mask for mask in needed):
            continue
        if not (wrong := kept & bad):
            if (picked := [atoms[index].condition for index in sorted(chosen)]) not in refused:
                best, best_score = picked, score
        elif len(chosen) < _MAX_CONJUNCTS:
            target = 1 << (wrong.bit_length() - 1)  # some conjunct must exclude this one
            branches = {
                kept & a.keeps: i for i, a in reversed(list(enumerate(atoms))) if not a.keeps & target
            }
            ranked = sorted(
                ((rest & good).bit_count() * atoms[i].worth / (1 + (rest & bad).bit_count()), -i, rest)
                for rest, i in branches.items()
                if rest & good and (len(chosen) + 1 < _MAX_CONJUNCTS or not rest & bad)
            )
            stack += [([*chosen, -i], rest, worth * atoms[-i].worth) for _, i, rest in ranked]
    return best
