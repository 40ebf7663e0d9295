"""Remembers which formulas have no solution: in this process, and as empty files in the user's cache."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from eqsat.smt.formula import smtlib
from eqsat.terms.term import Term

_proved: set[str] = set()


def key(formulas: Iterable[Term]) -> str:
    """Keyed on the formulas and not on a rule's text, a proof cannot outlive a change of meaning."""
    return sha256("".join(smtlib(formula)[0] for formula in formulas).encode()).hexdigest()


def is_proved(key: str) -> bool:
    if key not in _proved and os.path.exists(folder() / "proved" / key):
        _proved.add(key)
    return key in _proved


def note_proved(key: str) -> None:
    _proved.add(key)
    with suppress(OSError):  # without a writable cache, the next process proves it again
        (folder() / "proved").mkdir(parents=True, exist_ok=True)
        (folder() / "proved" / key).touch()


def folder() -> Path:
    """Where eqsat keeps what it can work out again."""
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "eqsat")
