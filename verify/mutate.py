"""Breaks each library rule in small ways, to show that what is unsound is refuted; writes mutants.csv.

The evaluator judges the verifier: it replays each counterexample, and searches for one to each proved mutant.
A mutant may well be sound, as when a guard only keeps a rule from firing in vain.
"""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from eqsat.language.library import library
from eqsat.language.marks import FALLING, GIVEN, RISING, TOTAL
from eqsat.language.rule import Rule, conjuncts
from eqsat.smt.encode import Encoding
from eqsat.smt.formula import all_of
from eqsat.smt.result import Counterexample
from eqsat.smt.samples import Samples, sample_points
from eqsat.smt.verify import prove_rule
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate
from eqsat.terms.printer import show
from eqsat.terms.term import Term, const, make, substitute, variables, walk
from eqsat.terms.types import BOOL, INT
from experiments.tables import script_parser, write_table

_FLIPS = {
    ops.LT: (ops.LE, ops.GT),
    ops.LE: (ops.LT, ops.GE),
    ops.GT: (ops.GE, ops.LT),
    ops.GE: (ops.GT, ops.LE),
    ops.EQ: (ops.NE,),
    ops.NE: (ops.EQ,),
}
_SWAPS = {
    ops.MIN: ops.MAX,
    ops.MAX: ops.MIN,
    ops.ADD: ops.SUB,
    ops.SUB: ops.ADD,
    ops.AND: ops.OR,
    ops.OR: ops.AND,
}
_UNDEFINED = make(ops.FLOOR_DIV, const(0), const(0))
_POINTS = 300
OUTCOMES = ("refuted", "proved", "unknown", "verifier_wrong")


def mutants(rule: Rule) -> Iterator[tuple[str, Rule]]:
    """Each way to break the rule, with the name of its kind."""
    conditions = conjuncts(rule.guard)
    for dropped in conditions:
        yield "drop a guard", replace(rule, guard=all_of(c for c in conditions if c is not dropped))
    claim = rule.rhs or rule.lhs
    for kind, changed in _changes(claim):
        yield kind, replace(rule, rhs=changed) if rule.rhs else replace(rule, lhs=changed)
    if claim.type is INT:
        yield "shift a constant", replace(rule, rhs=make(ops.ADD, claim, const(1)))
    for kind, changed in _changes(rule.guard):
        yield kind, replace(rule, guard=changed)


def _changes(root: Term) -> Iterator[tuple[str, Term]]:
    for term in walk(root):
        for op in _FLIPS.get(term.op, ()):
            yield "flip a comparison", substitute(root, {term: make(op, *term.args)})
        if term.op in _SWAPS:
            yield "swap an operator", substitute(root, {term: make(_SWAPS[term.op], *term.args)})
        if term.op is ops.CONST and term.type is INT:
            yield from (
                ("shift a constant", substitute(root, {term: const(term.value + by)})) for by in (1, -1)
            )


def outcome(rule: Rule) -> str:
    check = prove_rule(rule)
    if check.counterexample is not None:
        return "refuted" if replays(rule, check.counterexample) else "verifier_wrong"
    return "verifier_wrong" if check.status == "proved" and fails_somewhere(rule) else check.status


def replays(rule: Rule, example: Counterexample) -> bool:
    """Whether the evaluator sees the rule fail at the counterexample."""
    values = {}
    for term in walk(rule.lhs, rule.rhs or rule.lhs, rule.guard):
        if term.op.meaning is None and term.op not in (ops.CONST, GIVEN, TOTAL):
            value = example.point[show(term, rule.dialect)]
            undefined = make(ops.EQ, _UNDEFINED, _UNDEFINED) if term.type is BOOL else _UNDEFINED
            values[term] = undefined if value is None else const(value, term.type)
    lhs, rhs, guard = (
        concrete(substitute(part, values)) for part in (rule.lhs, rule.rhs or rule.lhs, rule.guard)
    )
    # The guard reads a value of an undefined variable, which a counterexample does not show.
    applies = None in example.point.values() or bool(Samples([{}]).values(guard)[0])
    return applies and _fails(rule, lhs, rhs, {})


def fails_somewhere(rule: Rule) -> bool:
    lhs, rhs, guard = (concrete(part) for part in (rule.lhs, rule.rhs or rule.lhs, rule.guard))
    samples = Samples(sample_points(variables(lhs, rhs, guard), {}, _POINTS))
    applicable = (point for point, holds in zip(samples.points, samples.values(guard), strict=True) if holds)
    return any(_fails(rule, lhs, rhs, dict(point)) for point in applicable)


def _fails(rule: Rule, lhs: Term, rhs: Term, point: dict[str, int]) -> bool:
    if rule.rhs is None:
        return not Samples([point]).values(lhs)[0]
    return (value := evaluate(lhs, point)) is not None and value != evaluate(rhs, point)


def concrete(root: Term) -> Term:
    """`root` with some function of the right kind for each call that has no meaning."""
    new: dict[Term, Term] = {}
    for term in walk(root):
        args = [new[arg] for arg in term.args]
        if not args or term.op.meaning:
            new[term] = make(term.op, *args) if args else term
        elif term.op is GIVEN:
            new[term] = args[0]
        elif term.op is TOTAL:
            new[term] = Encoding()(args[0]).defined
        elif term.op is RISING or term.op is FALLING:
            new[term] = make(ops.FLOOR_DIV, args[0], const(2 if term.op is RISING else -2))
        else:
            new[term] = make(ops.EUCLID_DIV, args[0], args[-1]) if len(args) > 1 else args[0]
    return new[root]


def main(argv: Sequence[str] | None = None) -> int:
    parser = script_parser(__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="mutate only every Nth rule")
    args = parser.parse_args(argv)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for rule in library()[:: args.every]:
        for kind, mutant in mutants(rule):
            counts[kind][result := outcome(mutant)] += 1
            if result in ("unknown", "verifier_wrong"):
                print(f"{rule.place}: {result}: {mutant}")
    counts["all"] = total = sum(counts.values(), Counter())
    rows = [
        {"mutation": kind, "mutants": seen.total(), **{o: seen[o] for o in OUTCOMES}}
        for kind, seen in counts.items()
    ]
    write_table(args.output / "mutants.csv", rows)
    print(f"{total.total()} mutants: {', '.join(f'{total[o]} {o}' for o in OUTCOMES)}")
    return int(total["verifier_wrong"] > 0)


if __name__ == "__main__":
    sys.exit(main())
