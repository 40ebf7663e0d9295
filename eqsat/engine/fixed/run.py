"""The engine's entry points for queries with fixed-width types."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from math import gcd, inf

from eqsat.engine import run
from eqsat.engine.bounds import Bounds
from eqsat.engine.fixed.prices import Aim, Outline, Prices
from eqsat.engine.fixed.rulebook import Rulebook, rulebook
from eqsat.engine.fixed.saturate import Spellings
from eqsat.engine.fixed.select import Selection
from eqsat.engine.fixed.unbounded import Unbounded
from eqsat.engine.fixed.widen import Widener
from eqsat.engine.fixed.witness import checked_witnesses
from eqsat.engine.nodes import Atom, Store, Sum, TooLarge, atoms_within, conjuncts, content
from eqsat.engine.query import Config, Outcome, Query, Stop
from eqsat.engine.workshop import Task, Workshop
from eqsat.limits import deep_recursion
from eqsat.terms import ops
from eqsat.terms.bits import POW2
from eqsat.terms.targets import Target
from eqsat.terms.term import Term, variables
from eqsat.terms.typed import cast
from eqsat.terms.types import BOOL, INT

_ALL_FACTS = 64  # of more facts than this, only the nearest are read
_MOST_JOBS = 500  # in one workshop; a typed query takes more memory than an untyped one
_MOST_DOUBTS = 12
_ROUNDS_OF_DOUBT = 2


class _Job:
    """One query, widened."""

    def __init__(self, query: Query, store: Store, book: Rulebook, aim: Aim | None = None) -> None:
        self.query, self._store, self._book, self._aim = query, store, book, aim
        facts = query.facts
        self._facts = (
            facts.everything() if facts.count <= _ALL_FACTS else facts.near(variables(query.term), _ALL_FACTS)
        )
        self._learnt: dict[Sum, Bounds] = {}
        self.simpler: Term | None = None  # what the ordinary engine makes of it
        self.stop: Stop = "saturated"
        self._widen()

    def _widen(self) -> None:
        self.widener = widener = Widener(self._store, self._book, bool(self._aim and self._aim.no_overflow))
        self.lets: list[Term] = []
        try:
            for fact in self._facts:
                if not self._binds(fact.defines, fact.condition):
                    widener.assume(fact.condition)
            for value, (low, high) in self._learnt.items():
                widener.ranges.tell(value, -inf if low is None else low, inf if high is None else high)
            self.root: Sum | None = widener.value(self.query.term)
        except TooLarge:
            self.root, self.stop = None, "budget"

    def _binds(self, name: Term | None, condition: Term) -> bool:
        """Extraction sees through `name == value`, and can still write the name."""
        if self._aim is None or name is None or not name.type.bits or name in self.widener.values:
            return False
        definition = condition.args[condition.args[0] is name]
        if name in variables(definition):
            return False
        self.widener.values[name] = self.widener.value(definition, is_evaluated=False)
        self.lets.append(name)
        return True

    def unbounded(self) -> tuple[Unbounded, Query]:
        assert self.root is not None
        statement = Unbounded(self.widener, self.query.dialect)
        return statement, statement.query(self.root, self.query.term.type)

    def doubts(self) -> list[Sum]:
        """The values that the prover may bound better than intervals do: those whose terms are related."""
        widener, is_related = self.widener, self.has_relations()
        values = [*widener.wrapped, *(widener.values.values() if is_related else ())]
        found = [x for x in dict.fromkeys(values) if len(x.items) > 1 and x not in self._learnt]
        return [value for value in found if is_related or _repeats_a_variable(value)][:_MOST_DOUBTS]

    def has_relations(self) -> bool:
        """Whether a premise says more than an interval can."""
        for premise in self.widener.premises[: len(self._facts) - len(self.lets)]:
            for part in conjuncts(premise):
                atom = part.atom
                if not atom or atom.op is not ops.LE or len(atoms_within(part)) > 2:
                    return True
        return False

    def learn(self, found: dict[Sum, Bounds]) -> None:
        self._learnt |= found
        for value, (low, high) in found.items():
            known = self.widener.ranges.of(value)
            if (low is not None and low > known[0]) or (high is not None and high < known[1]):
                return self._widen()

    def may_simplify(self) -> bool:
        """Whether the ordinary rules have anything to work on, beyond what intervals have settled."""
        assert self.root is not None
        if not self._aim or not isinstance(self._aim.model, Target) or self.has_relations():
            return True
        if any(atom.op is POW2 for atom in atoms_within(self.root)):
            return False  # the ordinary engine is slow to find that it knows nothing of these
        return _repeats_a_variable(self.root) or any(map(_is_promising, atoms_within(self.root)))


def _is_promising(atom: Atom) -> bool:
    if atom.op in ops.DIVISIONS and not atom.args[1].items:
        dividend, divisor = atom.args[0], atom.args[1].const or 1
        is_nested = len(dividend.items) == 1 and dividend.items[0][0].op in ops.DIVISIONS
        return (
            is_nested
            or gcd(content(dividend), divisor) > 1
            or any(not k % divisor for _, k in dividend.items)
        )
    if atom.op is ops.MIN or atom.op is ops.MAX:
        if all(arg.items for arg in atom.args):
            return _repeats_a_variable(*atom.args)
        return any(inner.op is atom.op for arg in atom.args for inner, _ in arg.items)
    return bool(atom.op.arms) or atom.type is BOOL


def _repeats_a_variable(*values: Sum) -> bool:
    """Whether two terms of the sums share a variable."""
    terms = [atom for value in values for atom, _ in value.items]
    if len(values) == 1 and all(atom.op is ops.MUL or not atom.args for atom in terms):
        return False  # intervals bound a polynomial as well as the prover does
    uses = Counter(inner for atom in terms for inner in atoms_within(atom.alone) if not inner.args)
    return max(uses.values(), default=0) > 1


def simplify(queries: Sequence[Query], config: Config) -> list[Outcome]:
    return select(queries, config, Aim(config.cost))


@deep_recursion
def select(queries: Sequence[Query], config: Config, aim: Aim) -> list[Outcome]:
    """The cheapest typed term for each query. If the aim rules out every term found, that is the input."""
    starts = range(0, len(queries), _MOST_JOBS)
    return [
        found for start in starts for found in _select_all(queries[start : start + _MOST_JOBS], config, aim)
    ]


def _select_all(queries: Sequence[Query], config: Config, aim: Aim) -> list[Outcome]:
    book = rulebook(config.rules)
    workshop = Workshop(Config(book.skeletons))
    jobs = [_Job(query, workshop.store, book, aim) for query in queries]
    plain = replace(config, trace=False, canonical=False)
    for _ in range(_ROUNDS_OF_DOUBT):
        _settle_doubts([job for job in jobs if job.root], plain)
    stated = [(job, *job.unbounded()) for job in jobs if job.root and job.may_simplify()]
    outcomes = run.simplify([query for _, _, query in stated], plain) if stated else []
    for (job, statement, query), outcome in zip(stated, outcomes, strict=True):
        is_moot = outcome.stop == "contradictory" and job.widener.assumes_defined
        job.stop = "saturated" if is_moot else outcome.stop
        if outcome.term is not query.term:
            job.simpler = statement.typed(outcome.term)
    outlines = [Outline.of(query.term, query.dialect) for query in queries]
    prices = {outline: Prices(aim, outline) for outline in set(outlines)}
    tasks = [
        _select(job, workshop, prices[outline], config) for job, outline in zip(jobs, outlines, strict=True)
    ]
    return [outcome for _, outcome in sorted(workshop.finish(tasks).items())]


def _settle_doubts(jobs: list[_Job], config: Config) -> None:
    asked = [(job, doubts) for job in jobs if (doubts := job.doubts())]
    questions = []
    for job, doubts in asked:
        statement = Unbounded(job.widener, job.query.dialect)
        questions += [statement.query(value, INT) for value in doubts]
    answers = iter(run.bounds(questions, config) if questions else ())
    for job, doubts in asked:
        job.learn({value: next(answers) for value in doubts})


def _select(job: _Job, workshop: Workshop, prices: Prices, config: Config) -> Task[Outcome]:
    widener, term = job.widener, job.query.term
    if job.root is None or (job.stop == "contradictory" and prices.allows(term)):
        return Outcome(term, job.stop)
    sources = [term]
    try:
        if job.simpler:
            sources.append(job.simpler if term.type is BOOL else cast(term.type, job.simpler))
            widener.value(sources[1], is_evaluated=False)
            if job.simpler.type is not BOOL:  # the cast only gives it its type: the value is known to fit
                widener.values[sources[1]] = widener.values.get(job.simpler, widener.values[sources[1]])
        spellings = Spellings(widener, prices.widest, config.profile)
        is_complete = yield from spellings.saturate(workshop.matcher, widener.values.values())
        selection = Selection(widener, spellings, prices)
        for name in [*variables(term), *[known for known in widener.values if known.op is ops.VAR]]:
            selection.name(name, widener.values[name])
        found = [result for source in sources if (result := selection.term(source))]
    except TooLarge:
        return Outcome(term, "budget")
    return Outcome(prices.cheapest(term, found), job.stop if is_complete else "budget")


def prove(queries: Sequence[Query], config: Config) -> list[run.Decision]:
    store, book = Store(), rulebook(config.rules)
    jobs = [_Job(query, store, book) for query in queries]
    answers = iter(run.prove([job.unbounded()[1] for job in jobs if job.root], config))
    return [_decision(job, next(answers)) if job.root else run.Decision(None, "budget") for job in jobs]


def _decision(job: _Job, found: run.Decision) -> run.Decision:
    if found.stop == "contradictory" and job.widener.assumes_defined:
        return run.Decision(None, "saturated")
    if found.value is not None:
        return found
    witnesses = checked_witnesses(job.query, found.witnesses)
    return run.Decision(
        None, "minimal" if witnesses else "budget" if found.stop == "budget" else "saturated", witnesses
    )


def bounds(queries: Sequence[Query], config: Config) -> list[Bounds]:
    store, book = Store(), rulebook(config.rules)
    jobs = [_Job(query, store, book) for query in queries]
    answers = iter(run.bounds([job.unbounded()[1] for job in jobs if job.root], config))
    return [_tightest(job.widener, job.root, next(answers)) if job.root else (None, None) for job in jobs]


def _tightest(widener: Widener, value: Sum, found: Bounds) -> Bounds:
    low, high = widener.ranges.of(value)
    lows, highs = (
        [end for end in ends if isinstance(end, int)] for ends in ((low, found[0]), (high, found[1]))
    )
    return max(lows, default=None), min(highs, default=None)
