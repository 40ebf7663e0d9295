"""What the queries of one run share: nodes, matches, samples and problems. Each depends on its key alone."""

from __future__ import annotations

import gc
import threading
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from functools import lru_cache
from time import process_time
from typing import TypeVar

from eqsat.engine.clouds import Clouds
from eqsat.engine.database import Scratch
from eqsat.engine.encoding import Encoding, TooNarrow
from eqsat.engine.hints import hint_table
from eqsat.engine.lets import Opened
from eqsat.engine.matcher import Matcher, MatchProgram
from eqsat.engine.nodes import Store, Sum
from eqsat.engine.normal import Normaliser
from eqsat.engine.polynomials import Polynomials
from eqsat.engine.prices import Prices
from eqsat.engine.problems import Problem
from eqsat.engine.prover import Prover
from eqsat.engine.query import Config, Query
from eqsat.engine.relevance import Relevance
from eqsat.engine.theory import TermLemma, Theory
from eqsat.language.rule import Rule
from eqsat.terms.ops import DIALECTS, Op

_FEW_QUERIES = 4
_MOST_SPARE_NODES = 10_000
_MOST_NODES = 600_000  # about a kilobyte each
_TURNS_UNWATCHED = 32
_GROUPS = 8
_WIDTHS = (48, 128, 512)
_ROWS_AT_ONCE = 4_000  # larger prover runs fall out of the processor's cache

Result = TypeVar("Result")
# A query's work. It yields to wait for egglog: for these problems, and for the matches it has requested.
Task = Generator[Sequence[Problem], None, Result]


class Programs:
    """A rule set, compiled."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        rules = [rule for rule in rules if not rule.is_typed]
        self.matching = MatchProgram([rule for rule in rules if rule.rhs is not None])
        lemmas = [rule for rule in rules if rule.rhs is None]
        self.term_lemmas = [TermLemma(rule) for rule in lemmas if rule.trigger and rule.stage != "split"]
        self.splits = [TermLemma(rule) for rule in lemmas if rule.trigger and rule.stage == "split"]
        self._lemmas = [rule for rule in lemmas if rule.trigger is None]
        self._provers = {_WIDTHS[0]: Prover(self._lemmas, _WIDTHS[0])}

    def prover(self, width: int) -> Prover:
        if width not in self._provers:
            self._provers[width] = Prover(self._lemmas, width)
        return self._provers[width]


class _PerThread(threading.local):
    """An egglog database may be used only by the thread that made it."""

    def __init__(self) -> None:
        self._by_content = lru_cache(maxsize=4)(Programs)
        self._last: tuple[tuple[Rule, ...], Programs] | None = None
        self.spare: Workshop | None = None

    def programs(self, rules: tuple[Rule, ...]) -> Programs:
        if self._last is None or self._last[0] is not rules:  # hashing every rule would slow a small query
            self._last = rules, self._by_content(rules)
        return self._last[1]


_this_thread = _PerThread()


def answer_all(
    task: Callable[[Query, Workshop], Task[Result]], queries: Sequence[Query], config: Config
) -> list[Result]:
    """Runs a task for each query. Those left when the workshop fills up start again in smaller groups."""
    workshop = _workshop_for(config, len(queries))
    results = workshop.finish([task(query, workshop) for query in queries], may_give_up=len(queries) > 1)
    del workshop
    left = [index for index in range(len(queries)) if index not in results]
    size = len(left) // _GROUPS + 1
    for start in range(0, len(left), size):
        gc.collect(0)  # the collector is paused, and a workshop is full of cycles
        some = left[start : start + size]
        results.update(zip(some, answer_all(task, [queries[i] for i in some], config), strict=True))
    return [results[index] for index in range(len(queries))]


def forget_earlier_calls() -> None:
    _this_thread.spare = None


def _workshop_for(config: Config, queries: int) -> Workshop:
    """Small calls in a row tend to share their facts, so each takes over the workshop of the one before."""
    spare, _this_thread.spare = _this_thread.spare, None
    is_small = queries <= _FEW_QUERIES
    if spare and is_small and spare.config == config and not config.profile:
        return spare
    return Workshop(config, is_small)


class Workshop:
    def __init__(self, config: Config, is_small: bool = False) -> None:
        self.config = config
        self.programs = _this_thread.programs(config.rules)
        self.store = Store()
        self.polynomials = Polynomials(self.store)
        hints = hint_table(self.polynomials)
        self.normaliser = Normaliser(self.store, {}, {})
        self.matcher = Matcher(self.programs.matching, self.polynomials, hints)
        self.theory = Theory(self.programs.term_lemmas, self.polynomials, hints)
        self.splits = Theory(self.programs.splits, self.polynomials, hints)
        self.clouds = Clouds(self.store)
        self.problems: dict[tuple[object, ...], Problem] = {}
        self.relevance = Relevance(self.theory)
        self.opened: dict[Sum, Opened] = {}
        self._prices: dict[tuple[object, ...], Prices] = {}
        self._clock = process_time()
        self.is_small = is_small  # whether each egglog run costs more than what it finds

    def prices(self, dialect: str, surcharged: frozenset[Op], surcharge: float) -> Prices:
        key = (dialect, surcharged, surcharge)
        if key not in self._prices:
            self._prices[key] = Prices(
                self.config.cost, DIALECTS[dialect], dict.fromkeys(surcharged, surcharge)
            )
        return self._prices[key]

    def charge(self, phase: str) -> None:
        """Books the time since the last call to a phase."""
        if self.config.profile is not None:
            now = process_time()
            self.config.profile.phase_seconds[phase] += now - self._clock  # type: ignore[assignment]
            self._clock = now

    def finish(self, tasks: Iterable[Task[Result]], may_give_up: bool = False) -> dict[int, Result]:
        """Runs the tasks in step, so that each egglog run serves all that are waiting."""
        results: dict[int, Result] = {}
        waiting = list(enumerate(tasks))
        with closing(Scratch()) as scratch:
            while waiting:
                problems: list[Problem] = []
                for turn, (index, task) in enumerate(waiting):
                    if may_give_up and not turn % _TURNS_UNWATCHED and self._size() > _MOST_NODES:
                        return results
                    try:
                        problems += next(task)
                    except StopIteration as end:
                        results[index] = end.value
                waiting = [entry for entry in waiting if entry[0] not in results]
                if self.matcher.pending:
                    self.matcher.run(scratch, self.config.profile)
                    self.charge("match")
                self._solve(list(dict.fromkeys(problems)), scratch)
                self.charge("decide")
        if self.is_small and self._size() < _MOST_SPARE_NODES:
            _this_thread.spare = self
        return results

    def _size(self) -> int:
        return len(self.store) + len(self.problems) + self.clouds.size()

    def _solve(self, problems: list[Problem], scratch: Scratch) -> None:
        for width in _WIDTHS:
            if not problems:
                return
            prover, too_wide = self.programs.prover(width), []
            encodings: list[Encoding] = []
            rows: list[str] = []
            for problem in problems:
                try:
                    encodings.append(Encoding(problem, self.theory, prover, is_widest=width == _WIDTHS[-1]))
                    rows += encodings[-1].rows
                except TooNarrow:
                    too_wide.append(problem)
                if encodings and (len(rows) > _ROWS_AT_ONCE or problem is problems[-1]):
                    answers = prover.run(rows, max(e.slots for e in encodings), scratch, self.config.profile)
                    for encoding in encodings:
                        encoding.read(answers)
                    encodings, rows = [], []
            problems = too_wide
