"""What to run, and its division into batches."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from hashlib import sha256
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from eqsat.api.cases import CaseLine, case_lines
from eqsat.api.settings import Options, load_settings
from eqsat.bench.engine import EQSAT, Job
from eqsat.errors import EqsatError
from eqsat.language.library import library

T = TypeVar("T")


@dataclass(frozen=True)
class Experiment:
    files: Sequence[str | PathLike[str]]
    engine: str = EQSAT  # or the name of a module that has an `Engine`
    options: Options = field(default_factory=Options)
    facts: bool = True
    prove: bool = False  # whether every case is a goal; one that has a "truth" always is
    check: bool = False  # have Z3 check each answer
    profile: bool = False  # run once more, untimed, for the time by phase and by rule
    repeats: int = 1
    sample: int | None = None  # at most this many cases of each file, evenly spaced
    batch_size: int = 1000
    by_app: bool = True  # keep apps in separate batches, so that each has a time of its own
    timeout: float = 120  # seconds for one repeat of one batch


class Entry(NamedTuple):
    """One line of a case file."""

    corpus: str
    app: str
    id: str
    job: Job
    line: CaseLine


def evenly_spaced(items: Sequence[T], most: int | None) -> list[T]:
    count = min(len(items), most or len(items))
    return [items[index * len(items) // count] for index in range(count)]


def batches(experiment: Experiment) -> list[list[Entry]]:
    stems = Counter(Path(file).stem for file in experiment.files)
    groups: dict[tuple[str, ...], list[Entry]] = defaultdict(list)
    for file in dict.fromkeys(experiment.files):
        corpus = Path(file).stem if stems[Path(file).stem] == 1 else str(file)
        entries = list(_entries(file, "stdin" if file == "-" else corpus, experiment.prove))
        if not entries:
            raise EqsatError(f"{file} holds no case")
        for entry in evenly_spaced(entries, experiment.sample):
            groups[entry.corpus, entry.job, entry.app if experiment.by_app else ""].append(entry)
    size = experiment.batch_size
    return [group[start : start + size] for group in groups.values() for start in range(0, len(group), size)]


def _entries(file: str | PathLike[str], corpus: str, prove: bool) -> Iterator[Entry]:
    seen: Counter[str] = Counter()
    for line in case_lines(file):
        try:
            case = line.case()
        except EqsatError:  # the worker meets the same fault, and it becomes this line's row
            case = {}
        name = _printable(case.get("id", f"line {line.number}"))
        seen[name] += 1
        name += f" #{seen[name]}" if seen[name] > 1 else ""
        job: Job = "prove" if prove or "truth" in case else "simplify"
        yield Entry(corpus, _printable(case.get("app") or corpus), name, job, line)


def _printable(value: object) -> str:
    """JSON can spell half of a surrogate pair, which no file can hold."""
    return str(value).encode(errors="backslashreplace").decode()


def portable_options(experiment: Experiment) -> Options:
    """The options with their files read and their rules proved, so that a worker needs neither."""
    if experiment.engine != EQSAT and (experiment.options or experiment.profile):
        raise EqsatError(f"{experiment.engine} takes none of eqsat's options")
    options = experiment.options.copy()
    config = load_settings(**options).config
    options["cost"] = config.cost
    if options.get("rules"):
        options["rules"] = load_settings(rules=options["rules"]).config.rules[len(library()) :]
    return options


def describe(experiment: Experiment, options: Options, work: list[list[Entry]]) -> dict[str, Any]:
    """All that decides the rows, as JSON. A run resumes only if this is unchanged."""
    content = sha256()
    for batch in work:
        content.update(
            json.dumps([(entry.corpus, entry.id, entry.line.text.strip()) for entry in batch]).encode()
        )
    settings = {each.name: getattr(experiment, each.name) for each in fields(experiment)}
    del settings["files"], settings["timeout"]
    loaded = load_settings(**options)
    rules = "\n".join(f"{rule.stage} {rule.dialect} {rule}" for rule in loaded.config.rules)
    read = {"rules": sha256(rules.encode()).hexdigest()[:16], "cost": dict(loaded.config.cost.weights)}
    return json.loads(  # type: ignore[no-any-return]
        json.dumps(
            {**settings, "cases": content.hexdigest()[:16], **(read if experiment.engine == EQSAT else {})},
            default=str,
        )
    )
