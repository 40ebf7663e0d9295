"""A run's folder. Each finished batch is a file, written whole or not at all, so a run can resume."""

from __future__ import annotations

import json
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from eqsat.errors import EqsatError

# What to do with an earlier run in the folder. "resume" goes on with the same run and refuses another,
# "refresh" goes on with the same run and replaces another, and "restart" replaces either.
Earlier = Literal["resume", "refresh", "restart"]

TABLES = ("cases.csv", "summary.csv", "phases.csv", "rules.csv")


class Store:
    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self._manifest = self.folder / "run.json"

    def manifest(self) -> dict[str, Any]:
        if not self._manifest.exists():
            raise EqsatError(f"{self.folder} holds no run; make one with: eqsat bench CASES -o {self.folder}")
        manifest = _read(self._manifest)
        if not {"settings", "batches"} <= manifest.keys():
            raise EqsatError(f"{self._manifest} was not written by eqsat bench")
        return manifest

    def start(self, manifest: dict[str, Any], earlier: Earlier) -> None:
        """Makes the folder hold this run, and keeps its finished batches where that is right."""
        if self._manifest.exists():
            before, now = self.manifest()["settings"], manifest["settings"]
            changed = sorted(key for key in before.keys() | now.keys() if before.get(key) != now.get(key))
            if not changed and earlier != "restart":
                return
            if earlier == "resume":
                advice = "choose another folder, or replace it with --overwrite"
                raise EqsatError(f"{self.folder} holds a run that differs in: {', '.join(changed)}; {advice}")
        elif taken := [name for name in (*TABLES, "batches") if (self.folder / name).exists()]:
            raise EqsatError(f"{self.folder / taken[0]} is not part of a run, and would be overwritten")
        for stale in [*self.folder.glob("batches/*.json"), *(self.folder / name for name in TABLES)]:
            stale.unlink(missing_ok=True)
        _write(self._manifest, manifest, indent=1)

    def has(self, number: int) -> bool:
        return self._batch(number).exists()

    def save(self, number: int, batch: dict[str, Any]) -> None:
        _write(self._batch(number), batch)

    def batches(self) -> list[dict[str, Any]]:
        numbers = range(self.manifest()["batches"])
        if not all(map(self.has, numbers)):
            raise EqsatError(f"the run in {self.folder} is unfinished; repeat its command to resume it")
        return [_read(self._batch(number)) for number in numbers]

    def _batch(self, number: int) -> Path:
        return self.folder / "batches" / f"{number}.json"


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (ValueError, TypeError) as error:
        raise EqsatError(f"{path} is damaged ({error}); delete it and run again") from None


def _write(path: Path, value: dict[str, Any], indent: int | None = None) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".part")
    draft.write_text(json.dumps(value, indent=indent), encoding="utf-8")
    draft.replace(path)
