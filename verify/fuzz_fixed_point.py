"""Fuzzes lift, lower, simplify, prove and bounds at fixed widths; writes fuzz_fixed_point.csv.

The evaluator judges each answer at the ends of each type, near the query's literals and at random values.
One seed always gives the same queries. Each fault is shrunk and printed as a line for a case file.
"""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

import eqsat
from eqsat.engine.fixed.widen import overflow_conditions
from eqsat.engine.fixed.witness import interesting_value
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate_all
from eqsat.terms.intrinsics import DEFINITIONS, SATURATING_CAST
from eqsat.terms.parser import parse
from eqsat.terms.printer import show
from eqsat.terms.targets import TARGETS, kind_of
from eqsat.terms.term import Term, const, make, substitute, var, variables, walk
from eqsat.terms.typed import apply, cast, constant
from eqsat.terms.types import BOOL, INT, Type
from eqsat.terms.widths import FIXED, shaped
from experiments.tables import script_parser, write_table
from verify.generate import random_case

JOBS = (
    *[f"lift {name}" for name in TARGETS],
    "lift no_overflow",
    "lower",
    "lower no_overflow",
    "simplify",
    "prove",
    "bounds",
)
_PLAIN = (ops.ADD, ops.ADD, ops.SUB, ops.MUL, ops.MIN, ops.MAX)
_COMPARISONS = (ops.LT, ops.LE, ops.GT, ops.GE, ops.EQ, ops.NE)
_BATCH, _POINTS = 25, 60
TYPED_NAMES = {f"{letter}_{type_}": type_ for letter in "xyz" for type_ in FIXED}


class Case(NamedTuple):
    job: str
    term: Term
    facts: tuple[Term, ...]
    dialect: str

    def fields(self) -> dict[str, Any]:
        types = {name.value: name.type.name for name in variables(self.term, *self.facts)}
        facts = [show(fact, self.dialect) for fact in self.facts]
        return {
            "expr": show(self.term, self.dialect),
            "facts": facts,
            "dialect": self.dialect,
            "types": types,
        }


class Generator:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.dialect = ops.DIALECTS[random.choice(list(ops.DIALECTS))]
        self.made: list[Term] = []

    def case(self, job: str) -> Case:
        random, depth = self.random, self.random.randint(1, 4)
        is_goal = job == "prove" or (job != "bounds" and random.random() < 0.1)
        term = self.condition(depth) if is_goal else self.value(random.choice(FIXED), depth)
        facts = [self.fact(name) for name in variables(term) if name.type.bits and random.random() < 0.25]
        return Case(job, term, tuple(facts), self.dialect.name)

    def fact(self, name: Term) -> Term:
        other = self.literal(name.type) if self.random.random() < 0.6 else self.value(name.type, 1)
        return make(self.random.choice(_COMPARISONS), name, other)

    def literal(self, type_: Type) -> Term:
        random, limits = self.random, self.random.choice(FIXED)
        power = 1 << random.randrange(type_.bits)
        return constant(
            random.choice([1, 2, random.randint(-3, 9), power, power - 1, limits.low, limits.high]), type_
        )

    def condition(self, depth: int) -> Term:
        random, type_ = self.random, self.random.choice(FIXED)
        if depth > 1 and random.random() < 0.25:
            joined = make(
                random.choice((ops.AND, ops.OR)), self.condition(depth - 1), self.condition(depth - 1)
            )
            return make(ops.NOT, joined) if random.random() < 0.3 else joined
        return make(random.choice(_COMPARISONS), self.value(type_, depth - 1), self.value(type_, depth - 1))

    def value(self, type_: Type, depth: int) -> Term:
        random, earlier = self.random, [term for term in self.made if term.type is type_]
        if earlier and random.random() < 0.15:
            return random.choice(earlier)
        if depth <= 0:
            narrow = random.choice([t for t in FIXED if t.bits <= type_.bits])
            leaf = cast(type_, var(f"{random.choice('xy')}_{narrow}", narrow))
            return self.literal(type_) if random.random() < 0.25 else leaf
        self.made.append(cast(type_, self._operation(type_, depth - 1)))
        return self.made[-1]

    def _operation(self, type_: Type, depth: int) -> Term:
        random, pick = self.random, self.random.random()
        if pick < 0.3:
            return make(random.choice(_PLAIN), self.value(type_, depth), self.value(type_, depth))
        if pick < 0.38:
            divisor = self.literal(type_) if random.random() < 0.7 else self.value(type_, depth)
            return make(
                random.choice((self.dialect.div, self.dialect.mod)), self.value(type_, depth), divisor
            )
        if pick < 0.44:
            choice = random.choice((ops.SELECT, ops.SELECT, ops.BRANCH))
            return make(choice, self.condition(depth), self.value(type_, depth), self.value(type_, depth))
        if pick < 0.52:
            return cast(
                type_, self.value(random.choice(FIXED), depth), random.choice(("cast", SATURATING_CAST))
            )
        if pick < 0.68:
            return self._idiom(type_, depth)
        return self._call(random.choice(list(DEFINITIONS)), type_, depth)

    def _idiom(self, type_: Type, depth: int) -> Term:
        """Widened arithmetic that is an intrinsic, or is nearly one."""
        random = self.random
        wide = shaped(min(2 * type_.bits, 64), type_.signed or random.random() < 0.3) or type_
        a, b = [cast(wide, self.value(type_, depth - 1)) for _ in range(2)]
        term = random.choice([a, *[make(op, a, b) for op in (ops.ADD, ops.SUB, ops.MUL)]])
        if amount := random.choice([0, 1, 1, random.randrange(wide.bits)]):
            offset = random.choice([0, 1 << amount - 1, 1 << amount - 1, (1 << amount - 1) + 1])
            term = apply("shift_right", make(ops.ADD, term, constant(offset, wide)), const(amount))
        for op, limit in random.sample([(ops.MIN, type_.high), (ops.MAX, type_.low)], random.randint(0, 2)):
            term = make(op, term, constant(limit + random.choice([0, 0, 0, -1, 1]), wide))
        return term

    def _call(self, kind: str, type_: Type, depth: int) -> Term:
        random, definition = self.random, DEFINITIONS[kind]
        roles = definition.operands.split()
        bits = (
            min(type_.bits, 32)
            if definition.result[0] == "W"
            else max(type_.bits, 16)
            if "N" in roles
            else type_.bits
        )
        signs = {"S": random.random() < 0.5, "U": False}
        types = [shaped(bits // 2 if r == "N" else bits, signs.get(r, type_.signed)) or type_ for r in roles]
        args = [self.value(operand, depth) for operand in types]
        if "pow2" in definition.value and random.random() < 0.75:
            amount = random.choice([random.randrange(bits), random.randint(-bits, 2 * bits)])
            args[-1] = constant(amount, types[-1])
        return apply(kind, *args)


def answers(cases: Sequence[Case]) -> Sequence[Any]:
    job, _, option = cases[0].job.partition(" ")
    fields = [case.fields() for case in cases]
    if job in ("lift", "lower"):
        select = eqsat.lift_many if job == "lift" else eqsat.lower_many
        return select(
            fields, target=option if option in TARGETS else "generic", no_overflow=option == "no_overflow"
        )
    return list(getattr(eqsat.Scope(), f"{job}_many")(fields))


def fault(case: Case, answer: Any) -> str | None:
    """What is wrong with an answer, if anything."""
    term, facts, claims = case.term, list(case.facts), []
    if case.job == "bounds":
        value = cast(INT, term)
        claims = [
            make(op, value, const(end))
            for op, end in zip((ops.GE, ops.LE), answer, strict=True)
            if end is not None
        ]
    elif case.job == "prove":
        claims = {"true": [term], "false": [make(ops.NOT, term)]}.get(answer.verdict, [])
        for truth, point in (answer.witnesses or {}).items():
            values = evaluate_all(walk(term, *facts), point)
            in_range = all(
                v.type is BOOL or v.type.low <= point[v.value] <= v.type.high for v in variables(term)
            )
            if not in_range or values[term] != (truth == "true") or not all(map(values.get, facts)):
                return "gives a false witness"
    else:
        types = {name.value: name.type for name in variables(term, *facts)}
        if answer.term.type is not term.type or parse(answer.result, case.dialect, types) is not answer.term:
            return "prints what does not read back"
        claims = [make(ops.EQ, term, answer.term)]
        if case.job.endswith("no_overflow") and answer.term is not term:
            facts += overflow_conditions(term)
            claims += overflow_conditions(answer.term)
        if getattr(answer, "remaining", ()) and not needs_128_bits(term):
            return "leaves an intrinsic"
        if case.job.startswith("lift") and answer.cost > answer.input_cost:
            return "costs more"
    order, names = walk(term, *facts, *claims), variables(term, *facts, *claims)
    random, literals = (
        Random(0),
        [0, 1, 3, *[t.value for t in order if t.op is ops.CONST and t.type is not BOOL]],
    )
    for _ in range(_POINTS):
        values = evaluate_all(
            order, {name.value: interesting_value(name.type, random, literals) for name in names}
        )
        if all(map(values.get, facts)):
            if getattr(answer, "contradictory", False):
                return "calls facts that hold contradictory"
            if values[term] is not None and not all(map(values.get, claims)):
                return "is wrong"
    return None


def needs_128_bits(term: Term) -> bool:
    """A 64-bit multiply-high is lowered only if its shift amount is a literal in range."""
    amounts = [t.args[-1] for t in walk(term) if kind_of(t).endswith("mul_shift_right") and t.type.bits == 64]
    return any(amount.op is not ops.CONST or amount.value >= 128 for amount in amounts)


def _judged(case: Case) -> str | None:
    try:
        return fault(case, answers([case])[0])
    except Exception as error:
        return f"raises {type(error).__name__}"


def shrunk(case: Case, kind: str) -> Case:
    return next((shrunk(smaller, kind) for smaller in _smaller(case) if _judged(smaller) == kind), case)


def _smaller(case: Case) -> Iterator[Case]:
    for dropped in case.facts:
        yield case._replace(facts=tuple(fact for fact in case.facts if fact is not dropped))
    if case.job not in ("prove", "bounds"):
        yield from (case._replace(term=arg) for arg in case.term.args)
    for part in reversed(walk(case.term)):
        if part.args and part.type.bits:
            for simpler in [
                var(f"z_{part.type}", part.type),
                *[arg for arg in part.args if arg.type is part.type],
            ]:
                yield case._replace(
                    term=parse(show(substitute(case.term, {part: simpler})), types=TYPED_NAMES)
                )


def faults(seed: int, batch: int) -> Iterator[tuple[Case, str | None]]:
    """One batch of one job: each case, and what is wrong with its answer."""
    random = Random(f"{seed} {batch}")
    cases = [Generator(random).case(JOBS[batch % len(JOBS)]) for _ in range(_BATCH)]
    try:
        found = answers(cases)
    except Exception:
        yield from ((case, _judged(case)) for case in cases)
        return
    yield from ((case, fault(case, answer)) for case, answer in zip(cases, found, strict=True))
    neighbours = []
    if cases[0].job in ("simplify", "prove", "bounds"):  # these take untyped queries in the same batch
        plain = random_case(random, cases[0].job)
        neighbours = [Case(plain.job, plain.term, plain.facts, plain.dialect)]
    alone = [*(answers(neighbours) if neighbours else ()), found[-1]]
    if list(map(str, answers([*neighbours, cases[-1]]))) != list(map(str, alone)):
        yield cases[-1], "depends on its batch"


def main(argv: Sequence[str] | None = None) -> int:
    parser = script_parser(__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--queries", type=int, default=4_500)
    args = parser.parse_args(argv)
    queries: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    for batch in range(-(-args.queries // _BATCH)):
        for case, kind in faults(args.seed, batch):
            queries[case.job] += 1
            if kind:
                failed[case.job] += 1
                small = shrunk(case, kind)
                print(f"{case.job} {kind}: {json.dumps(small.fields())}", flush=True)
    rows = [
        {"job": job, "seed": args.seed, "queries": queries[job], "faults": failed[job]} for job in queries
    ]
    write_table(args.output / "fuzz_fixed_point.csv", rows)
    print(f"{failed.total()} faults in {queries.total():,} queries")
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
