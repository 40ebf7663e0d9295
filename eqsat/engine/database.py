"""One egglog instance, with rows going in through a file: ten times faster than program text."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from functools import lru_cache
from tempfile import NamedTemporaryFile
from time import process_time
from typing import IO, Any

from eqsat.engine.query import Profile

_MOST_STALE_ROWS = 2_000

# Loops: the most turns, and the rulesets that each turn runs.
Schedule = tuple[tuple[int, tuple[str, ...]], ...]


class Scratch:
    """The file that rows reach egglog through. It is made when first needed, and reused."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None

    def holding(self, text: str) -> str:
        """The file's path, once it holds just this text."""
        if self._file is None:
            self._file = NamedTemporaryFile(prefix="eqsat-", delete=False)  # noqa: SIM115
        self._file.seek(0)
        self._file.truncate(self._file.write(text.encode()))
        return self._file.name

    def close(self) -> None:
        if self._file is not None:
            self._file.close()
            os.unlink(self._file.name)


class Database:
    """Rules are loaded once. Rows pile up, which costs a small query less than clearing them would."""

    def __init__(self, program: Iterable[str], output: str, lifetime: int, seminaive: bool = True) -> None:
        """Popping frees no string or big integer, so after `lifetime` rows the instance is made anew."""
        from egglog import bindings  # slow to import, and some queries never get this far

        self._bindings: Any = bindings
        self._lifetime, self._seminaive = lifetime, seminaive
        self._program = (*program, "(push)")
        self._span = bindings.RustSpan("eqsat", 0, 0)
        self._printing = bindings.PrintFunction(
            self._span, output, None, None, bindings.CSVPrintFunctionMode()
        )
        self._start()

    def _start(self) -> None:
        self._egraph: Any = self._bindings.EGraph(seminaive=self._seminaive)
        self._rows = self._rows_cleared = 0
        for command in self._program:  # one at a time, because egglog 13 parses in quadratic space
            self._egraph.run_program(*self._egraph.parse_program(command))

    def clear_if_stale(self) -> bool:
        if self._rows <= _MOST_STALE_ROWS:
            return False
        self._rows_cleared += self._rows
        self._rows = 0
        if self._rows_cleared > self._lifetime:
            self._start()
        else:
            self._egraph.run_program(*self._egraph.parse_program("(pop) (push)"))
        return True

    def exchange(
        self, scratch: Scratch, rows: Sequence[str], schedule: Schedule, profile: Profile | None
    ) -> list[str]:
        """Inserts tab-separated rows into `Row`, runs the schedule, and takes the output's rows as CSV."""
        self._rows += len(rows)
        started = process_time()
        *_, outcome, table = self._egraph.run_program(
            self._bindings.Input(self._span, "Row", scratch.holding("\n".join(rows))),
            _running(self._bindings, schedule),
            self._printing,
        )
        if profile is not None:
            _record(outcome.report, process_time() - started, profile)
        return str(table).split()


@lru_cache(maxsize=256)
def _running(make: Any, schedule: Schedule) -> Any:
    """The command, built from objects, because in program text `repeat` goes on after nothing changes."""
    span, parts = make.RustSpan("eqsat", 0, 0), []
    for most, names in schedule:
        runs = [make.Run(span, make.RunConfig(name)) for name in names]
        parts += runs if most == 1 else [make.Repeat(span, most, make.Sequence(span, runs))]
    return make.RunSchedule(make.Sequence(span, parts))


def rule_text(body: Iterable[str], head: Iterable[str], ruleset: str, name: str = "") -> str:
    label = f' :name "{name}"' if name else ""
    return f"(rule ({' '.join(body)}) ({' '.join(head)}) :ruleset {ruleset}{label})"


def label(rule_name: str, number: int) -> str:
    """A unique egglog name for a rule. Hexadecimal, so that no user's text is ever read as egglog."""
    return f"rule-{rule_name.encode().hex()}-{number}"


def _record(report: Any, seconds: float, profile: Profile) -> None:
    """Shares the time out in egglog's proportions; its own unit differs between versions."""
    times = {name: spent.total_seconds() for name, spent in report.search_and_apply_time_per_rule.items()}
    total = sum(times.values()) or 1
    for name, matches in report.num_matches_per_rule.items():
        if name.startswith("rule-"):
            profile.rule_matches[_rule_name(name)] += matches
            profile.rule_seconds[_rule_name(name)] += seconds * times.get(name, 0) / total


def _rule_name(label: str) -> str:
    return bytes.fromhex(label.split("-")[1]).decode()
