"""Times each feature through the API, in batch and from the command line, at two sizes a factor of ten apart.

Every input is new: no two measurements share one, and commands start with an empty cache.
"""

from __future__ import annotations

import os
import resource
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from itertools import count
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import pandas as pd

import eqsat
from eqsat.language.reader import parse_rules
from eqsat.programs import api as programs
from eqsat.smt.verify import prove_rule
from experiments import workloads
from experiments.harvest.found import write_cases
from experiments.study import in_new_process
from experiments.tables import script_parser, write_table
from experiments.workloads import LOOP_FACTS

_FACT_OPTIONS = [word for fact in LOOP_FACTS for word in ("--fact", fact)]
_TYPES = {"a": "u8", "b": "u8"}
_TYPE_OPTIONS = ["--var", "a:u8", "--var", "b:u8"]
_seeds = count()

Generator = Callable[[int, int], str]
Action = Callable[[], object]


class Probe(NamedTuple):
    feature: str
    way: str
    unit: str
    small: int
    # From a size to what is timed: a call, or the words after `python`. It runs in a scratch folder.
    prepare: Callable[[int], Action | list[str]]
    needs: str = "eqsat"


def _new(generate: Generator, size: int) -> str:
    return generate(size, next(_seeds))


def _file(generate: Generator, size: int, ending: str) -> str:
    path = Path(f"input{next(_seeds)}.{ending}")
    path.write_text(_new(generate, size), encoding="utf-8")
    return str(path)


def _cases(generate: Generator, size: int, each: int = 10, **fields: Any) -> list[dict[str, Any]]:
    return [
        {"id": number, "expr": _new(generate, each), **(fields or {"facts": LOOP_FACTS})}
        for number in range(size)
    ]


def _case_file(cases: list[dict[str, Any]]) -> str:
    return str(write_cases(cases, Path(f"{next(_seeds)}", "cases.jsonl")))


def _command(*words: str) -> list[str]:
    return ["-m", "eqsat", *words]


def _finished_run(size: int) -> str:
    folder = f"run{next(_seeds)}"
    _milliseconds(
        _command("bench", _case_file(_cases(workloads.expression, size)), "--effort", "0", "-o", folder)
    )
    return folder


def _on_expressions(name: str, generate: Generator) -> Iterator[Probe]:
    one, many = getattr(eqsat, name), getattr(eqsat.Scope, f"{name}_many", None)
    yield Probe(name, "API", "operators", 10, lambda n: partial(one, _new(generate, n), LOOP_FACTS))
    if many:
        yield Probe(name, "batch", "cases", 30, lambda n: partial(many, eqsat.Scope(), _cases(generate, n)))
    if name != "bounds":
        yield Probe(
            name, "command", "operators", 10, lambda n: _command(name, _new(generate, n), *_FACT_OPTIONS)
        )
    if name != "bounds" and many:
        yield Probe(
            name,
            "command --cases",
            "cases",
            30,
            lambda n: _command(name, "--cases", _case_file(_cases(generate, n))),
        )


def _on_kernels(name: str, generate: Generator) -> Iterator[Probe]:
    def batch(size: int) -> list[dict[str, Any]]:
        return _cases(generate, size, 2, types=_TYPES)

    yield Probe(
        name, "API", "intrinsics", 2, lambda n: partial(getattr(eqsat, name), _new(generate, n), types=_TYPES)
    )
    yield Probe(name, "batch", "cases", 10, lambda n: partial(getattr(eqsat, f"{name}_many"), batch(n)))
    yield Probe(name, "command", "intrinsics", 2, lambda n: _command(name, _new(generate, n), *_TYPE_OPTIONS))
    yield Probe(
        name, "command --cases", "cases", 10, lambda n: _command(name, "--cases", _case_file(batch(n)))
    )


def _on_programs(
    name: str, call: Callable[..., object], generate: Generator, ending: str, needs: str = "eqsat"
) -> Iterator[Probe]:
    feature = f"{name} .{ending}"
    yield Probe(feature, "API", "loop nests", 20, lambda n: partial(call, _file(generate, n, ending)), needs)
    yield Probe(
        feature, "command", "loop nests", 20, lambda n: _command(name, _file(generate, n, ending)), needs
    )


def _sympy_call(size: int) -> Action:
    import sympy

    from eqsat.sympy import simplify

    i, j, n = sympy.symbols("i j n", integer=True)
    shifts = [next(_seeds) for _ in range(size // 5)]
    return partial(simplify, sum((i * 8 + j + shift) // 8 for shift in shifts), facts=[j >= 0, j < 4, i < n])


def _prove_rules(text: str) -> object:
    return [prove_rule(rule) for rule in parse_rules(text)]


def probes() -> list[Probe]:
    def corpus(size: int) -> str:
        return _case_file(_cases(workloads.expression, size))

    return [
        Probe("python -c 'import egglog'", "command", "", 0, lambda _: ["-c", "import egglog"]),
        Probe("eqsat --help", "command", "", 0, lambda _: _command("--help")),
        *_on_expressions("simplify", workloads.expression),
        *_on_expressions("prove", workloads.goal),
        *_on_expressions("bounds", workloads.expression),
        *_on_expressions("explain", workloads.expression),
        *_on_kernels("lift", workloads.kernel),
        *_on_kernels("lower", workloads.intrinsics),
        *_on_programs("opt", programs.optimise, workloads.statement, "stmt"),
        *_on_programs("harvest", programs.harvest, workloads.statement, "stmt"),
        *_on_programs("regions", programs.regions, workloads.statement, "stmt"),
        *_on_programs("opt", programs.optimise, workloads.loop_nests, "mlir", "iree"),
        Probe("SymPy", "API", "operators", 10, _sympy_call, "sympy"),
        Probe("verify", "API", "rules", 3, lambda n: partial(_prove_rules, _new(workloads.rules, n))),
        Probe(
            "verify", "command", "rules", 3, lambda n: _command("verify", _file(workloads.rules, n, "rules"))
        ),
        Probe("suggest", "command", "cases", 1, lambda n: _command("suggest", corpus(n))),
        Probe(
            "bench",
            "command",
            "cases",
            30,
            lambda n: _command("bench", corpus(n), "-o", f"run{next(_seeds)}"),
        ),
        Probe("plot", "command", "cases", 30, lambda n: _command("plot", _finished_run(n))),
        Probe("compare", "command", "cases", 30, lambda n: _command("compare", *[_finished_run(n)] * 2)),
    ]


def _milliseconds(action: Action | list[str]) -> float:
    if callable(action):
        start = time.process_time()
        action()
        return 1000 * (time.process_time() - start)
    start = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([sys.executable, *action], capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode > 1 or "Traceback" in done.stderr:  # 1 is a verdict
        raise RuntimeError(f"{' '.join(action[:3])} failed: {done.stderr[-500:]}")
    return float(1000 * (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - start))


def measure(feature: str, repeats: int) -> list[dict[str, Any]]:
    """Runs in a process of its own, whose folder and cache it may change."""
    rows = []
    with TemporaryDirectory() as scratch:
        os.chdir(scratch)
        os.environ["MPLCONFIGDIR"] = os.path.join(os.environ.get("XDG_CACHE_HOME") or scratch, "matplotlib")
        os.environ["XDG_CACHE_HOME"] = scratch
        for probe in probes():
            if probe.feature != feature or not find_spec(probe.needs):
                continue
            warm = not probe.way.startswith("command")
            if warm:
                _milliseconds(probe.prepare(probe.small))
            row: dict[str, Any] = {"feature": feature, "way": probe.way, "unit": probe.unit}
            row["repeats"] = times = repeats if warm or not probe.small else 1
            for name, size in {"small": probe.small, "large": 10 * probe.small}.items():
                if size or name == "small":
                    spent = [_milliseconds(probe.prepare(size)) for _ in range(times)]
                    row |= {name: size or None, f"{name}_ms": median(spent)}
                    row |= {f"{name}_ms_low": min(spent), f"{name}_ms_high": max(spent)}
            rows.append(row)
    return rows


def main(argv: Sequence[str] | None = None) -> None:
    from experiments import speed  # by name, so that a worker can find `measure`

    features = [*dict.fromkeys(probe.feature for probe in probes())]
    parser = script_parser(__doc__)
    parser.add_argument(
        "--feature", action="append", choices=features, metavar="NAME", help="only this one, such as prove"
    )
    parser.add_argument("--repeats", type=int, default=3, help="of each warm call (default: %(default)s)")
    parser.add_argument("--jobs", type=int, default=min(os.cpu_count() or 1, 8))
    args = parser.parse_args(argv)
    with ThreadPoolExecutor(args.jobs) as pool:
        found = pool.map(
            lambda name: in_new_process(speed.measure, name, args.repeats), args.feature or features
        )
        table = pd.DataFrame([row for rows in found for row in rows])
    print(
        table.filter(["feature", "way", "small", "unit", "small_ms", "large_ms"])
        .round(1)
        .to_string(index=False, na_rep="")
    )
    write_table(args.output / "speed.csv", table)


if __name__ == "__main__":
    main()
