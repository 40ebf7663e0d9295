"""What a benchmark measures: eqsat, or any other simplifier behind the same interface."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from hashlib import sha256
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol

from eqsat.api.scope import Scope
from eqsat.api.settings import Options
from eqsat.errors import EqsatError

EQSAT = "eqsat"
_PARTS_THAT_ANSWER = ("terms", "language", "rules", "engine", "extraction", "api")

Case = Mapping[str, Any]
Job = Literal["simplify", "prove"]
Status = Literal["ok", "unsupported", "timeout", "error"]


class Answer(NamedTuple):
    text: str  # the result or the verdict; with another status than "ok", the reason
    seconds: float = 0.0  # CPU time
    status: Status = "ok"
    stop: str = ""


class Unsupported(Exception):
    """The case holds something that this engine cannot express."""


class Absent(EqsatError):
    """The engine cannot be loaded on this machine."""


class Engine(Protocol):
    """A module is an engine if it has a class of this shape named `Engine`, built with no arguments."""

    version: str

    def answer(self, cases: Sequence[Case], job: Job) -> list[Answer]: ...


class Eqsat:
    """Timed from text to text. The cases of a batch share its time equally."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.version = f"{version('eqsat')} (egglog {version('egglog')})"

    def answer(self, cases: Sequence[Case], job: Job) -> list[Answer]:
        from eqsat.engine.workshop import forget_earlier_calls  # loads numpy

        forget_earlier_calls()  # or a repeat of a small batch would find its work done
        scope = Scope(**self.options)
        start = time.process_time()
        results = scope.prove_many(cases) if job == "prove" else scope.simplify_many(cases)
        share = (time.process_time() - start) / len(cases)
        return [Answer(str(result), share, stop=result.stop) for result in results]


def load_engine(name: str, options: Options) -> Engine:
    if name == EQSAT:
        return Eqsat(options)
    try:
        engine: Engine = import_module(name).Engine()
    except (ImportError, AttributeError) as error:
        raise Absent(f"cannot load the engine {name}: {error}") from None
    return engine


def identify(name: str) -> tuple[str, str]:
    """The engine's version, and a digest of its source, which changes when a rule or a line of it does."""
    engine = load_engine(name, {})
    if name == EQSAT:
        folders = [import_module(f"eqsat.{part}").__path__[0] for part in _PARTS_THAT_ANSWER]
        files = [file for folder in folders for file in sorted(Path(folder).rglob("*"))]
    else:
        own = Path(str(import_module(name).__file__))
        files = sorted(own.parent.iterdir()) if "." in name else [own]  # with the rest of its package
    source = b"".join(file.read_bytes() for file in files if file.suffix in (".py", ".rules", ".cpp"))
    return engine.version, sha256(source).hexdigest()[:16]
