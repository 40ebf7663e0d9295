"""Time and peak memory against the size of an expression, of its scope, and of the corpus."""

from __future__ import annotations

import resource
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import pandas as pd

from eqsat.api.scope import Scope
from eqsat.bench.engine import Eqsat
from eqsat.bench.measure import warm_up
from eqsat.bench.style import log_ticks, looks, panels
from experiments import workloads
from experiments.study import Study, in_new_process, main

SIZE, FACTS, CASES = "operators in each expression", "facts in the shared scope", "cases in one call"
_OPERATORS_IN_ALL = 6000


class Point(NamedTuple):
    axis: str
    size: int
    series: str = "eqsat"


POINTS = [
    *(Point(SIZE, size) for size in (10, 30, 100, 300, 1000, 3000)),
    *(
        Point(FACTS, size, kind)
        for kind in ("unrelated facts", "related facts")
        for size in (10, 100, 1000, 10_000)
    ),
    *(Point(CASES, size) for size in (1, 10, 100, 1000, 5000)),
]


def measure(study: Study) -> None:
    """A sample leaves out the points that are larger."""
    points = [point for point in POINTS if point.size <= (study.sample or point.size)]
    with ThreadPoolExecutor(study.jobs) as pool:
        table = pd.DataFrame(pool.map(lambda point: in_new_process(_measure, point, study.repeats), points))
    study.write(table, "scaling")

    look, groups = looks([*table["series"].unique()]), table.groupby("axis", sort=False)
    titles = [
        {SIZE: "Expression size", FACTS: "Scope size", CASES: "Corpus size"}[str(axis)] for axis, _ in groups
    ]
    with panels(study.output / "scaling.png", titles + [""] * len(titles), 3, columns=len(titles)) as axes:
        for (axis, rows), timing, memory in zip(groups, axes, axes[len(titles) :], strict=False):
            for series, line in rows.groupby("series", sort=False):
                colour, marker = look[str(series)]
                timing.plot(line["size"], line["ms"], color=colour, marker=marker, label=series)
                timing.vlines(line["size"], line["ms_low"], line["ms_high"], color=colour)
                memory.plot(line["size"], line["peak_mb"], color=colour, marker=marker)
            timing.set(xscale="log", yscale="log", xlabel=axis, ylabel="CPU time per case (ms)")
            timing.set_ylim(rows["ms_low"].min() / 2, rows["ms_high"].max() * 2)
            memory.set(
                xscale="log", xlabel=axis, ylabel="peak memory (MB)", ylim=(0, 1.15 * table["peak_mb"].max())
            )
            for logarithmic in timing.xaxis, timing.yaxis, memory.xaxis:
                log_ticks(logarithmic)


def _measure(point: Point, repeats: int) -> dict[str, Any]:
    """The time includes reading the facts, once."""
    warm_up(Eqsat({}))
    operators = point.size if point.axis == SIZE else 10
    count = {SIZE: _OPERATORS_IN_ALL // operators, FACTS: 300, CASES: point.size}[point.axis]
    more = workloads.related_facts if point.series == "related facts" else workloads.unrelated_facts
    times = []
    for repeat in range(repeats):
        facts = workloads.LOOP_FACTS + (
            more(point.size - len(workloads.LOOP_FACTS), repeat) if point.axis == FACTS else []
        )
        cases = [workloads.expression(operators, repeat * count + number) for number in range(count)]
        start = time.process_time()
        results = Scope(facts).simplify_many(cases)
        times.append(1000 * (time.process_time() - start) / count)
    return {
        **point._asdict(),
        **{"cases": count, "out_of_budget": sum(result.stop == "budget" for result in results)},
        **{"ms": median(times), "ms_low": min(times), "ms_high": max(times), "peak_mb": _peak_megabytes()},
    }


def _peak_megabytes() -> float:
    with suppress(OSError):  # on Linux, `ru_maxrss` starts at the parent's size
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20  # macOS counts bytes


if __name__ == "__main__":
    main("study_scaling", repeats=2)
