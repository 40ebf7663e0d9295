"""Runs experiments on local processes or on a Dask cluster."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from eqsat.bench import measure
from eqsat.bench.engine import identify
from eqsat.bench.experiment import Experiment, batches, describe, portable_options
from eqsat.bench.machine import describe_machine
from eqsat.bench.measure import Task, run_task
from eqsat.bench.store import Earlier, Store
from eqsat.bench.tables import Run, load_run
from eqsat.bench.workers import Workers
from eqsat.errors import EqsatError


class Sweep:
    """A pool of workers. Use it in a `with` block; leaving the block stops them."""

    def __init__(self, jobs: int = 1, dask: str | None = None) -> None:
        self._exits = ExitStack()
        self._workers = None if dask else Workers()
        self._executor = self._cluster(dask) if dask else ThreadPoolExecutor(jobs)

    def __enter__(self) -> Sweep:
        return self

    def __exit__(self, *_: object) -> None:
        if self._workers:
            self._workers.close()
        self._executor.shutdown(wait=bool(self._workers))
        self._exits.close()

    def run(self, experiment: Experiment, folder: str | PathLike[str], earlier: Earlier = "resume") -> Run:
        return self.run_all({Path(folder): experiment}, earlier)[0]

    def run_all(self, experiments: Mapping[Path, Experiment], earlier: Earlier = "resume") -> list[Run]:
        """Runs what each folder still lacks of its experiment, and writes the tables there."""
        pending: dict[Future[dict[str, Any]], tuple[Store, int]] = {}
        progress = _Progress()
        work = [
            self._prepare(experiment, Store(folder), earlier) for folder, experiment in experiments.items()
        ]
        for store, tasks in work:
            for number, task in enumerate(tasks):
                progress.total += len(task.entries)
                if store.has(number):
                    progress.kept += len(task.entries)
                else:
                    pending[self._executor.submit(run_task, task, self._workers)] = store, number
        for future in as_completed(pending):
            store, number = pending.pop(future)
            store.save(number, batch := future.result())
            progress.advance(len(batch["rows"]))
        progress.finish()
        runs = [load_run(folder) for folder in experiments]
        for run in runs:
            run.write_tables()
        return runs

    def _prepare(self, experiment: Experiment, store: Store, earlier: Earlier) -> tuple[Store, list[Task]]:
        options, work = portable_options(experiment), batches(experiment)
        version, source, machine = self._executor.submit(_inspect, experiment.engine, self._workers).result()
        settings = describe(experiment, options, work) | {"version": version, "source": source}
        store.start({"settings": settings, "machine": machine, "batches": len(work)}, earlier)
        return store, [Task(entries, replace(experiment, files=(), options={}), options) for entries in work]

    def _cluster(self, address: str) -> Executor:
        try:
            from distributed import Client
        except ImportError:
            raise EqsatError("--dask needs the extra: pip install 'eqsat[dask]'") from None
        connect: Callable[..., Any] = Client
        try:
            client = self._exits.enter_context(connect(address, set_as_default=False, timeout=10))
        except (OSError, ValueError) as error:
            raise EqsatError(f"no Dask scheduler answers at {address}: {error}") from None
        self._exits.callback(client.run, _release)
        executor: Executor = client.get_executor(pure=False)
        return executor


def _inspect(engine: str, workers: Workers | None) -> tuple[str, str, dict[str, str]]:
    """Runs where the batches will, since a cluster's hardware and packages are not the client's."""
    return *(workers or measure.SHARED_WORKERS).call(engine, identify, engine), describe_machine()


def _release() -> None:
    measure.SHARED_WORKERS.stop_idle()


class _Progress:
    """One line on standard error: redrawn on a terminal, and repeated every few seconds in a log."""

    def __init__(self) -> None:
        self.total = self.kept = self._new = 0
        self._start = self._shown = time.monotonic()

    def advance(self, cases: int) -> None:
        self._new += cases
        if sys.stderr.isatty() or time.monotonic() > self._shown + 5:
            self._show("\r" if sys.stderr.isatty() else "\n")

    def finish(self) -> None:
        self._show("\n")

    def _show(self, end: str) -> None:
        self._shown = time.monotonic()
        kept = f" ({self.kept:,} from an earlier run)" if self.kept else ""
        done = f"{self.kept + self._new:,} of {self.total:,} cases{kept}"
        print(f"{done} in {self._shown - self._start:.0f} s", end=end, file=sys.stderr, flush=True)
