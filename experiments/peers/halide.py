"""Halide's simplifier, given the facts as assumptions, through a driver linked against the wheel."""

from __future__ import annotations

import os
import subprocess
from hashlib import sha256
from importlib.metadata import distribution, version
from pathlib import Path

from eqsat.bench.engine import Absent, Unsupported
from eqsat.engine.query import Query
from eqsat.terms import ops
from eqsat.terms.term import FALSE, TRUE, Term, const, make, var, walk
from eqsat.terms.types import BOOL, INT
from experiments.paths import OUT
from experiments.peers.peer import Peer
from experiments.peers.translate import restate

_SOURCE = Path(__file__).with_name("halide_driver.cpp")


class Engine(Peer):
    def __init__(self) -> None:
        self.version = version("halide")
        self._driver = _start()

    def simplify(self, query: Query) -> Term:
        term, facts = restate(query, "halide")
        if not _fits(term):
            raise Unsupported("a value that is no 64-bit integer")
        if self._driver.poll() is not None:  # an earlier case ended it
            self._driver = _start()
        assert self._driver.stdin and self._driver.stdout
        print(*map(_postfix, [term, *filter(_fits, facts)]), file=self._driver.stdin, flush=True)
        if not (reply := self._driver.stdout.readline().split()):
            raise RuntimeError(f"Halide ended with status {self._driver.wait()}")
        if "?" in reply:
            raise Unsupported("Halide saw an overflow or unreachable code")
        self.seconds = float(reply[0])
        return _read(reply[1:])


def _start() -> subprocess.Popen[str]:
    return subprocess.Popen([_build()], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")


def _build() -> Path:
    wheel = Path(str(distribution("halide").locate_file("halide")))
    driver = OUT / "drivers" / sha256(_SOURCE.read_bytes() + bytes(wheel)).hexdigest()[:16]
    if not driver.exists():
        driver.parent.mkdir(parents=True, exist_ok=True)
        library, draft = next(wheel.glob("lib*/libHalide.*")), driver.with_suffix(f".{os.getpid()}")
        flags = ["-std=c++17", "-O1", f"-I{wheel / 'include'}", f"-Wl,-rpath,{library.parent}"]
        try:
            subprocess.run([os.environ.get("CXX", "c++"), *flags, _SOURCE, library, "-o", draft], check=True)
        except (OSError, subprocess.CalledProcessError):
            raise Absent("Halide's driver needs a working C++ compiler") from None
        draft.replace(driver)
    return driver


def _fits(root: Term) -> bool:
    return all(
        term.type in (INT, BOOL) and (term.op is not ops.CONST or abs(term.value) < 2**63)
        for term in walk(root)
    )


def _postfix(root: Term) -> str:
    text: dict[Term, str] = {}
    for term in walk(root):
        if term.args:
            name = "select" if term.op is ops.BRANCH else term.op.name
            text[term] = " ".join([*(text[arg] for arg in term.args), name])
        else:
            text[term] = (
                f"{term.type.name[0]}:{term.value}" if term.op is ops.VAR else str(term.value).lower()
            )
    return text[root]


def _read(words: list[str]) -> Term:
    stack: list[Term] = []
    for word in words:
        if op := ops.OPS.get(word):
            stack[-op.arity :] = [make(op, *stack[-op.arity :])]
        elif word[1:2] == ":":
            stack.append(var(word[2:], BOOL if word[0] == "b" else INT))
        else:
            stack.append({"true": TRUE, "false": FALSE}.get(word) or const(int(word)))
    return stack[0]
