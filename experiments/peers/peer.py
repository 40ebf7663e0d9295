"""What the peers share. A new peer is one module with a subclass of `Peer` named `Engine`."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from eqsat.api.scope import Scope
from eqsat.bench.engine import Answer, Case, Job, Unsupported
from eqsat.engine.query import Query
from eqsat.terms.printer import show
from eqsat.terms.term import FALSE, TRUE, Term

TIMEOUT_SECONDS = 0.5  # for one case


class Peer(ABC):
    """Only the peer's own work is timed: not reading the case, nor translating it there and back."""

    version: str
    seconds = 0.0

    @abstractmethod
    def simplify(self, query: Query) -> Term:
        """May raise Unsupported or TimeoutError."""

    def prove(self, query: Query) -> Term:
        """TRUE or FALSE if the goal is decided."""
        return self.simplify(query)

    @contextmanager
    def timed(self) -> Iterator[None]:
        start = time.thread_time()  # the process clock turns coarse while a CPU timer runs
        try:
            yield
        finally:
            self.seconds += time.thread_time() - start

    def answer(self, cases: Sequence[Case], job: Job) -> list[Answer]:
        reader = Scope()
        return [self._answer(reader.query(case), job) for case in cases]

    def _answer(self, query: Query, job: Job) -> Answer:
        self.seconds = 0.0
        try:
            if job == "prove":
                return Answer({TRUE: "true", FALSE: "false"}.get(self.prove(query), "unknown"), self.seconds)
            return Answer(show(self.simplify(query), query.dialect), self.seconds)
        except Unsupported as reason:
            return Answer(str(reason), status="unsupported")
        except TimeoutError:
            return Answer("", self.seconds, "timeout")
