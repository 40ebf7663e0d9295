"""Exact DAG extraction, as an integer program for HiGHS: one 0-1 variable for each option.

Cycles are ruled out as they turn up, which keeps the program far tighter than an ordering of the classes.
"""

from __future__ import annotations

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise

from eqsat.extraction.problem import Choice, Problem

# Past any of these, the best term found so far stands.
MOST_OPTIONS = 5_000
MOST_SOLVES = 40
MOST_BRANCHES = 1_000  # in one solve

_SETTINGS = {"output_flag": False, "mip_rel_gap": 0.0, "mip_max_nodes": MOST_BRANCHES}


def extract(problem: Problem) -> Choice:
    best = min(problem.starts, key=problem.cost)
    if not len(problem.options) < sum(map(len, problem.options.values())) <= MOST_OPTIONS:
        return best
    program = _Program(problem)
    for _ in range(MOST_SOLVES):
        choice = program.solve()
        # With its cycles or without, this is a lower bound.
        if not choice or sum(option.cost for option in choice.values()) >= problem.cost(best):
            break
        try:
            TopologicalSorter({number: option.needs for number, option in choice.items()}).prepare()
        except CycleError as error:
            program.forbid(error.args[1][::-1])
        else:
            return choice
    return best


class _Program:
    def __init__(self, problem: Problem) -> None:
        import highspy

        self._solver = highspy.Highs()
        for name, value in _SETTINGS.items():
            self._solver.setOptionValue(name, value)
        self._columns = [(number, o) for number, options in problem.options.items() for o in options]
        of_class: dict[int, list[int]] = {number: [] for number in problem.options}
        self._of_edge: dict[tuple[int, int], list[int]] = {}  # the options of one class that need another
        unit = max(option.cost for _, option in self._columns)  # the solver's tolerances are absolute
        for column, (number, option) in enumerate(self._columns):
            self._solver.addCol(option.cost / unit, 0, 1, 0, [], [])
            self._solver.changeColIntegrality(column, highspy.HighsVarType.kInteger)
            of_class[number].append(column)
            for needed in option.needs:
                self._of_edge.setdefault((number, needed), []).append(column)
        for number, columns in of_class.items():
            self._require(int(number == problem.root), columns, 1)
        for (number, needed), columns in self._of_edge.items():
            self._require(0, of_class[needed], 1, less=columns)
            if number < needed and (needed, number) in self._of_edge:
                self.forbid([number, needed, number])

    def forbid(self, cycle: list[int]) -> None:
        """`cycle` ends where it starts, and each of its classes needs the next."""
        self._require(
            0, [column for edge in pairwise(cycle) for column in self._of_edge[edge]], len(cycle) - 2
        )

    def _require(self, low: int, columns: list[int], high: int, less: Iterable[int] = ()) -> None:
        factors = dict.fromkeys(columns, 1) | dict.fromkeys(less, -1)
        self._solver.addRow(low, high, len(factors), list(factors), list(factors.values()))

    def solve(self) -> Choice | None:
        self._solver.run()
        solution = self._solver.getSolution()
        if not solution.value_valid:
            return None
        return dict(column for column, x in zip(self._columns, solution.col_value, strict=True) if x > 0.5)
