"""The part of each buffer that is read and written."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple, Unpack

from eqsat.api.scope import Declarations, Scope, Source
from eqsat.engine.facts import Facts
from eqsat.engine.query import Query
from eqsat.errors import EqsatError
from eqsat.limits import deep_recursion
from eqsat.programs.bounds import Bounder, Touched
from eqsat.programs.context import Context, Variable, conjuncts
from eqsat.programs.linear import fold
from eqsat.terms import ops
from eqsat.terms.ops import DEFAULT_DIALECT, dialect_named
from eqsat.terms.printer import show
from eqsat.terms.sharing import show_shared
from eqsat.terms.term import Term, count_operators, make, var, variables
from eqsat.terms.types import BOOL, INT

_NEAREST_CONDITIONS = 1000
_MOST_SIMPLIFIED = 2_000  # operators; a longer bound is left as it was derived
_LONGEST_TREE = 40  # operators; a longer bound is shown with lets


class Interval(NamedTuple):
    """Inclusive; None on a side with no bound."""

    low: Term | None
    high: Term | None


@dataclass(frozen=True)
class Region:
    buffer: str
    writes: bool
    intervals: tuple[Interval, ...]  # one for each dimension
    when: tuple[Term, ...]  # the conditions on parameters under which these accesses happen
    dialect: str

    def __str__(self) -> str:
        def shown(term: Term | None, otherwise: str) -> str:
            if term is None:
                return otherwise
            return (show if count_operators(term) <= _LONGEST_TREE else show_shared)(term, self.dialect)

        box = " x ".join(f"[{shown(low, '-inf')}, {shown(high, 'inf')}]" for low, high in self.intervals)
        when = f" when {show(fold(ops.AND, self.when), self.dialect)}" if self.when else ""
        return f"{'write' if self.writes else 'read'} {self.buffer} {box or '[]'}{when}"


@dataclass(frozen=True)
class Access:
    """One access, with an index for each dimension, that happens where all its guards hold."""

    buffer: str
    indices: Sequence[Source]
    guards: Sequence[Source] = field(default=())
    writes: bool = False


def access_regions(
    accesses: Iterable[Access],
    loops: Mapping[str, tuple[Source, Source]],
    facts: Iterable[Source] = (),
    dialect: str = DEFAULT_DIALECT,
    **options: Unpack[Declarations],
) -> list[Region]:
    """The regions of one loop nest. `loops` has each counter's inclusive bounds, outermost first."""
    scope = Scope(facts, dialect, **options)
    context = Context()
    known = context.names.variables

    def read(source: Source, is_condition: bool = False) -> Term:
        term = scope.read(source, BOOL if is_condition else INT)
        for variable in variables(term):
            known.setdefault(variable, Variable(len(known), None, varies=False))
        return term

    for name, (low, high) in loops.items():
        bounds = read(low), read(high)
        if var(name) in known:
            raise EqsatError(f"a bound uses {name} outside its loop; list the loops outermost first")
        context = context.loop(read(var(name)), *bounds)
    for fact in scope.facts:
        context = context.assume(read(fact, is_condition=True))
    touches = []
    for access in accesses:
        guarded = context
        for guard in [access.guards] if isinstance(access.guards, str) else access.guards:
            guarded = guarded.arm(read(guard, is_condition=True))
        indices = [access.indices] if isinstance(access.indices, str) else access.indices
        touches.append(Touched(access.buffer, access.writes, tuple(map(read, indices)), guarded))
    return regions_of(touches, scope)


@deep_recursion
def regions_of(touches: Iterable[Touched], scope: Scope) -> list[Region]:
    """One region for each buffer, direction and set of conditions on parameters, in order of first use."""
    touches = list(touches)
    if not touches:
        return []
    bounder = Bounder(touches[0].context.names, dialect_named(scope.dialect).div)
    groups: dict[tuple[str, bool, int, tuple[Term, ...]], list[Touched]] = defaultdict(list)
    fixed = _FixedConditions(bounder)
    for touched in touches:
        when = tuple(term for term, chosen in fixed.at(touched.context).items() if chosen)
        groups[touched.buffer, touched.writes, len(touched.indices), when].append(touched)
    lets = _Lets(bounder.variables)
    boxes, queries = [], []
    for members in groups.values():
        intervals = [[bounder.interval(index, t.context) for index in t.indices] for t in members]
        sides = [zip(*dimension, strict=True) for dimension in zip(*intervals, strict=True)]
        boxes.append([(bounder.hull(lows, ops.MIN), bounder.hull(highs, ops.MAX)) for lows, highs in sides])
        bounds = [
            b for interval in boxes[-1] for b in interval if b and count_operators(b) <= _MOST_SIMPLIFIED
        ]
        held = [fixed.at(touched.context) for touched in members]
        common = [term for term in held[0] if all(term in other for other in held)]
        facts = Facts([*common, *lets.facts(*bounds, *common)])
        queries.append([Query(bound, facts, scope.dialect) for bound in bounds])
    results = iter(scope.simplify_many([query for own in queries for query in own]))
    found = []
    for (buffer, writes, _, when), box, own in zip(groups, boxes, queries, strict=True):
        simpler = {query.term: next(results).term for query in own}
        ends = [Interval(*[b and lets.opened(simpler.get(b, b)) for b in interval]) for interval in box]
        found.append(Region(buffer, writes, tuple(ends), tuple(map(lets.opened, when)), scope.dialect))
    return found


class _Lets:
    """The lets that stay names while bounds are worked out, and are written out in the end."""

    def __init__(self, known: Mapping[Term, Variable]) -> None:
        self.known = known
        self._opened: dict[Term, Term] = {}

    def facts(self, *terms: Term) -> list[Term]:
        names, facts = variables(*terms), []
        seen = set(names)
        for name in names:
            if definition := self.known[name].definition:
                facts.append(make(ops.EQ, name, definition))
                fresh = [other for other in variables(definition) if other not in seen]
                names += fresh
                seen.update(fresh)
        return facts

    def opened(self, term: Term) -> Term:
        if term not in self._opened:
            if term.args:
                self._opened[term] = make(term.op, *[self.opened(arg) for arg in term.args])
            else:
                definition = term.op is ops.VAR and self.known[term].definition
                self._opened[term] = self.opened(definition) if definition else term
        return self._opened[term]


class _FixedConditions:
    """The conditions on parameters alone, outermost first, each with whether a branch chose it."""

    def __init__(self, bounder: Bounder) -> None:
        self.bounder = bounder
        self._parts: dict[Term, list[Term]] = {}

    def at(self, context: Context) -> dict[Term, bool]:
        found: dict[Term, bool] = {}
        for term, chosen in reversed([*islice(context.conditions(), _NEAREST_CONDITIONS)]):
            if term not in self._parts:
                parts = conjuncts(self.bounder.linearizer.canonical(term))
                self._parts[term] = [part for part in parts if not self.bounder.varies(part)]
            found |= dict.fromkeys(self._parts[term], chosen)
        return found
