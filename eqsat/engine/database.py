"""One egglog instance, with rows going in through a file: ten times faster than program text."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from tempfile import NamedTemporaryFile
from time import process_time
from typing import IO, Any

from eqsat.engine.query import Profile

# Loops: the most turns, and the rulesets that each turn runs.
Schedule = tuple[tuple[int, tuple[str, ...]], ...]


Command = str | tuple[str, str]  # a declaration, or a ruleset and a rule in it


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
    """Rows pile up, and egglog frees none of their values, so after `lifetime` rows it is made anew."""

    def __init__(
        self, program: Iterable[Command], output: str, lifetime: int, seminaive: bool = True
    ) -> None:
        from egglog import bindings  # slow to import, and some queries never get this far

        self._bindings: Any = bindings
        self._lifetime, self._seminaive = lifetime, seminaive
        self._program: dict[str | None, list[str]] = defaultdict(list)  # a ruleset loads when it first runs
        for command in program:
            ruleset, text = (None, command) if isinstance(command, str) else command
            self._program[ruleset].append(text)
        self._span = bindings.RustSpan("eqsat", 0, 0)
        self._printing = bindings.PrintFunction(
            self._span, output, None, None, bindings.CSVPrintFunctionMode()
        )
        self._start()

    def _start(self) -> None:
        self._egraph: Any = self._bindings.EGraph(seminaive=self._seminaive)
        self._rows = 0
        self._loaded: set[str] = set()
        self._load(self._program[None])

    def _load(self, commands: Iterable[str]) -> None:
        self._is_whole = False  # and stays so if Ctrl-C comes half-way
        for command in commands:  # one at a time, because egglog 13 parses in quadratic space
            self._egraph.run_program(*self._egraph.parse_program(command))
        self._is_whole = True

    def clear_if_stale(self) -> bool:
        is_stale = self._rows > self._lifetime or not self._is_whole
        if is_stale:
            self._start()
        return is_stale

    def exchange(
        self, scratch: Scratch, rows: Sequence[str], schedule: Schedule, profile: Profile | None
    ) -> list[str]:
        """Inserts tab-separated rows into `Row`, runs the schedule, and takes the output's rows as CSV."""
        for name in [name for _, names in schedule for name in names if name not in self._loaded]:
            self._load([f"(ruleset {name})", *self._program[name]])
            self._loaded.add(name)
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


def egglog_rule(body: Iterable[str], head: Iterable[str], ruleset: str, name: str = "") -> Command:
    label = f' :name "{name}"' if name else ""
    return ruleset, f"(rule ({' '.join(body)}) ({' '.join(head)}) :ruleset {ruleset}{label})"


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
