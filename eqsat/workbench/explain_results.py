"""What `explain` returns, and how it reads."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from eqsat.api.results import Checked, Simplification
from eqsat.api.text import text_of
from eqsat.engine.query import Step
from eqsat.language.rule import Rule
from eqsat.terms.term import TRUE, Term

if TYPE_CHECKING:
    from eqsat.smt.result import Check

_CHECKED = {None: "", "confirmed": "  [Z3 confirms]", "unknown": "  [Z3 cannot tell]"}
_GUARD = {
    "proved": "holds, but eqsat did not show it",
    "unknown": "is open for Z3 too",
    "refuted": "does not follow",
}


@dataclass(frozen=True)
class Link:
    """One step from the input to the result."""

    name: str  # a rule's, or "normal form", "multiply out" or "extraction"
    rewrite: Step
    facts: tuple[Term, ...]  # that the rewrite needs
    before: Term  # the whole expression
    after: Term  # the same term if the rewrite pays off only later
    checked: Checked = None


class OpenGuard(NamedTuple):
    """A match whose guard the engine did not show, and what Z3 says of that guard."""

    match: Step
    check: Check


@dataclass(frozen=True)
class Expectation:
    term: Term
    verdict: Literal["reached", "missed", "false"]  # an equal result that costs no more has reached it
    check: Check  # of the input against `term`; has the counterexample of a false fold
    fired: tuple[Rule, ...] = ()
    guards: tuple[OpenGuard, ...] = ()
    more_guards: int = 0  # that Z3 was not asked about


@dataclass(frozen=True)
class Explanation:
    result: Simplification
    facts: tuple[Term, ...]  # that the result needs
    steps: tuple[Link, ...]
    expectation: Expectation | None
    trace: tuple[Step, ...] = field(repr=False)  # all that the engine found, needed or not

    def svg(self) -> str:
        """The e-graph, with the result marked."""
        from eqsat.workbench.explain_graph import draw

        return draw(self.result.query, self.result.term, self.trace)

    def __str__(self) -> str:
        sections = [self._summary(), self._facts(), self._steps(), self._expectation()]
        return "\n\n".join(text for lines in sections if (text := "\n".join(lines)))

    def _show(self, *terms: Term) -> str:
        return ", ".join(text_of(term, self.result.query) for term in terms)

    def _summary(self) -> Iterator[str]:
        yield f"input:  {self._show(self.result.query.term)}"
        yield f"result: {self.result}{_CHECKED[self.result.checked]}"
        if self.result.stop == "budget":
            yield "The budget ran out; a higher effort may find more."
        elif not self.steps and not self.result.contradictory:
            yield "Nothing cheaper was found."

    def _facts(self) -> Iterator[str]:
        if self.result.contradictory:
            yield "These facts contradict each other:"
        elif self.steps and (given := self.result.query.facts.count):
            yield f"Facts needed: {len(self.facts)} of {given}"
        yield from (f"  {self._show(fact)}" for fact in self.facts)

    def _steps(self) -> Iterator[str]:
        for number, link in enumerate(self.steps, start=1):
            step = link.rewrite
            yield f"{number}. {_named(step.rule) if step.rule else link.name}{_CHECKED[link.checked]}"
            if step.after and (step.before, step.after) != (link.before, link.after):
                yield f"     {self._show(step.before)}  =>  {self._show(step.after)}"
            yield from self._circumstances(step, link.facts)
            if link.after is not link.before:
                yield f"   = {self._show(link.after)}"

    def _circumstances(self, step: Step, facts: Iterable[Term] = ()) -> Iterator[str]:
        guards = [step.guard] if step.guard and step.guard is not TRUE else []
        for label, terms in (("in the arm where", step.conditions), ("guard", guards), ("from", facts)):
            if terms:
                yield f"     {label}: {self._show(*terms)}"

    def _expectation(self) -> Iterator[str]:
        if (expected := self.expectation) is None:
            return
        yield f"expected: {self._show(expected.term)}"
        if expected.verdict == "false":
            yield f"This fold is false: {expected.check.counterexample}."
        elif expected.verdict == "reached":
            yield "The result is that, or an equal term that costs no more."
        else:
            is_proved = expected.check.status == "proved"
            yield "Z3 proves this fold, and eqsat misses it." if is_proved else "Z3 cannot decide this fold."
            yield from self._matches(expected)

    def _matches(self, expected: Expectation) -> Iterator[str]:
        yield "Rules that fired:" if expected.fired else "No rule fired."
        yield from (f"  {_named(rule)}" for rule in expected.fired)
        yield (
            "Rules that matched, with a guard that was not shown:" if expected.guards else "No guard is open."
        )
        for step, check in expected.guards:
            assert step.rule is not None
            yield f"  {_named(step.rule)} on {self._show(step.before)}"
            yield from self._circumstances(step)
            where = f": it fails {replace(check.counterexample, sides=None)}" if check.counterexample else ""
            yield f"     The guard {_GUARD[check.status]}{where}."
        if expected.more_guards:
            yield f"  and {expected.more_guards} more"


def _named(rule: Rule) -> str:
    return f"{rule.name} ({rule.place})"
