"""Turns one batch of cases into rows: answers, times and operator counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from functools import cache
from statistics import median
from typing import Any, NamedTuple

from eqsat.api.scope import Scope
from eqsat.api.settings import Options
from eqsat.bench.checks import check_result, check_verdict
from eqsat.bench.engine import EQSAT, Answer, Case, Engine, Eqsat, load_engine
from eqsat.bench.experiment import Entry, Experiment
from eqsat.bench.workers import Workers, WorkerTimedOut
from eqsat.engine.query import Profile
from eqsat.errors import EqsatError
from eqsat.terms import ops
from eqsat.terms.cost import cost_model
from eqsat.terms.term import Term, count_operators, walk

Row = dict[str, Any]

KINDS = {
    "min": [ops.MIN],
    "max": [ops.MAX],
    "div": [dialect.div for dialect in ops.DIALECTS.values()],
    "mod": [dialect.mod for dialect in ops.DIALECTS.values()],
    "select": [ops.SELECT, ops.BRANCH],
    "mul": [ops.MUL],
    "add": [ops.ADD, ops.SUB, ops.NEG],
    "compare": [ops.LT, ops.LE, ops.GT, ops.GE, ops.EQ, ops.NE],
    "logic": [ops.AND, ops.OR, ops.NOT],
}
_KIND_OF = {op: kind for kind, members in KINDS.items() for op in members}
_COSTLY = [op for op in ops.OPS.values() if op.costly]
_WARM_UP = {"expr": "select(x < y, min(x * 4 + y, n) / 4, max(x, y) % n) <= x * y - n", "facts": ["0 < n"]}

SHARED_WORKERS = Workers()  # for the threads of a Dask worker


class Task(NamedTuple):
    entries: list[Entry]
    experiment: Experiment
    options: Options  # portable


def run_task(task: Task, workers: Workers | None = None) -> dict[str, Any]:
    """A row for every case, whatever happens to any of them, and the batch's profile if one is wanted."""
    call, experiment = (workers or SHARED_WORKERS).call, task.experiment

    def ask(function: Callable[..., Any], entries: list[Entry], *more: Any, timeout: float = 0) -> Any:
        return call(experiment.engine, function, task._replace(entries=entries), *more, timeout=timeout)

    def failed(error: EqsatError) -> list[Answer]:
        return [Answer(str(error), status="timeout" if isinstance(error, WorkerTimedOut) else "error")]

    patience = experiment.timeout * experiment.repeats
    answers = _each(lambda entries: ask(_answer, entries, timeout=patience), task.entries, failed)
    pairs = list(zip(task.entries, answers, strict=True))
    scores = _each(
        lambda some: ask(_score, [], some), pairs, lambda error: {"status": "error", "answer": str(error)}
    )
    rows = [_row(entry, repeats) | score for (entry, repeats), score in zip(pairs, scores, strict=True)]
    answered = [entry for entry, repeats in pairs if repeats[0].status == "ok"]
    profiles = []
    if experiment.profile and answered:
        profiles = _each(lambda entries: [ask(_profile, entries, timeout=patience)], answered, lambda _: {})
    return {"rows": rows, "profiles": profiles}


def _each(
    run: Callable[[list[Any]], list[Any]], items: list[Any], failed: Callable[[EqsatError], Any]
) -> list[Any]:
    """`run(items)`. Where that fails, it halves them until the item at fault is alone."""
    try:
        return run(items)
    except EqsatError as error:
        if len(items) == 1:
            return [failed(error)]
    middle = len(items) // 2
    return _each(run, items[:middle], failed) + _each(run, items[middle:], failed)


def _row(entry: Entry, repeats: list[Answer]) -> Row:
    first, times = repeats[0], [answer.seconds for answer in repeats]
    return {
        **{
            "corpus": entry.corpus,
            "app": entry.app,
            "id": entry.id,
            "line": entry.line.number,
            "job": entry.job,
        },
        **{"status": first.status, "answer": first.text, "stop": first.stop},
        **{"seconds": median(times), "seconds_low": min(times), "seconds_high": max(times)},
    }


def _case(entry: Entry, task: Task) -> Case:
    return entry.line.case() | ({} if task.experiment.facts else {"facts": []})


@cache
def _peer(name: str) -> Engine:
    return load_engine(name, {})


def warm_up(engine: Engine) -> None:
    """Imports and the loading of rules are not the time of any case."""
    engine.answer([_WARM_UP], "simplify")


def _answer(task: Task) -> list[list[Answer]]:
    """For each case, its answer in each repeat."""
    name, job = task.experiment.engine, task.entries[0].job
    engine = Eqsat(task.options) if name == EQSAT else _peer(name)
    cases = [_case(entry, task) for entry in task.entries]
    warm_up(engine)
    repeats = [engine.answer(cases, job) for _ in range(task.experiment.repeats)]
    return [list(answers) for _, *answers in zip(cases, *repeats, strict=True)]


def _profile(task: Task) -> dict[str, Any]:
    profile = Profile()
    engine = Eqsat({**task.options, "profile": profile})
    engine.answer([_case(entry, task) for entry in task.entries], task.entries[0].job)
    return {name: dict(counts) for name, counts in vars(profile).items()}


def _score(task: Task, pairs: list[tuple[Entry, list[Answer]]]) -> list[Row]:
    """A case that has no answer is scored as it stands."""
    reader, model, rows = Scope(), cost_model(task.options.get("cost", "ops")), []
    for entry, (answer, *_) in pairs:
        case = _case(entry, task)
        query, answered = reader.query(case), answer.status == "ok"
        row: Row = {"facts": sum(1 for _ in query.facts)}
        if entry.job == "prove":
            truth = case.get("truth") if task.experiment.facts or not entry.line.case().get("facts") else None
            row["truth"] = str(truth).lower() if truth is not None else ""
            if answered:
                row["checked"] = check_verdict(query, answer.text, row["truth"], task.experiment.check)
        else:
            bare = {**case, "facts": []}
            after = reader.query({**bare, "expr": answer.text}).term if answered else query.term
            for side, term in ("in", query.term), ("out", after):
                row |= {f"{kind}_{side}": count for kind, count in _count_kinds(term).items()}
                row |= {f"cost_{side}": model.of_tree(term), f"dag_cost_{side}": model.of_dag(term)}
            row["changed"] = after is not query.term
            if "best" in case:
                best = reader.query({**bare, "expr": case["best"]}).term
                limits = (
                    count_operators(after, only) <= count_operators(best, only) for only in (None, _COSTLY)
                )
                row["reached_best"] = all(limits)
            if task.experiment.check and row["changed"]:
                row["checked"] = check_result(query, after)
        rows.append(row)
    return rows


def _count_kinds(root: Term) -> Counter[str]:
    """Operators over the tree: all of them under "ops", and those of each kind."""
    written, counts = Counter({root: 1}), Counter(dict.fromkeys(("ops", *KINDS), 0))
    for term in reversed(walk(root)):
        for arg in term.args:
            written[arg] += written[term]
        if term.args:
            counts["ops"] += written[term]
        if term.op in _KIND_OF:
            counts[_KIND_OF[term.op]] += written[term]
    return counts
