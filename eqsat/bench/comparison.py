"""What changed between two runs."""

from __future__ import annotations

import pandas as pd

from eqsat.bench.checks import REFUTED
from eqsat.bench.tables import Run
from eqsat.errors import EqsatError

_KEY = ["corpus", "id", "job"]


def shared_cases(before: Run, after: Run) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows of the cases that both runs have, in the same order."""
    old, new = (run.cases.set_index(_KEY) for run in (before, after))
    shared = old.index.intersection(new.index, sort=False)
    if shared.empty:
        raise EqsatError(f"{before.folder} and {after.folder} have no case in common (by file name and id)")
    return old.loc[shared].reset_index(), new.loc[shared].reset_index()


def changes(old: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """The cases whose outcome differs: the worst regression first, then the improvements, best first."""
    fault, operators = _fault(new) - _fault(old), (new["ops_out"] - old["ops_out"]).fillna(0)
    table = old[_KEY].assign(
        fault=fault,
        operators=operators,
        worse=fault.where(fault != 0, operators) > 0,
        before=_outcome(old),
        after=_outcome(new),
    )
    table = table[(fault != 0) | (operators != 0)]
    sizes = table[["fault", "operators"]].abs().assign(worse=table["worse"])
    return table.loc[sizes.sort_values(["worse", "fault", "operators"], ascending=False, kind="stable").index]


def _fault(cases: pd.DataFrame) -> pd.Series[int]:
    """How bad an outcome is, apart from its operators: wrong, then no answer, then an open goal."""
    fault = pd.Series(0, index=cases.index)
    fault[(cases["job"] == "prove") & (cases["answer"] == "contingent")] = 1
    fault[(cases["job"] == "prove") & (cases["answer"] == "unknown")] = 2
    fault[cases["status"] != "ok"] = 3
    fault[cases["checked"] == REFUTED] = 7  # so that turning wrong outranks any other change
    return fault


def _outcome(cases: pd.DataFrame) -> pd.Series[str]:
    label = (cases["status"] + ": ").where(cases["status"] != "ok", "")
    return label.where(cases["checked"] != REFUTED, "WRONG: ") + cases["answer"]
