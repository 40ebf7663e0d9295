"""Fuzzes the public API against the evaluator, and the readers against damaged text; writes fuzz.csv.

One seed always gives the same queries. Each fault is shrunk and printed as a line for a case file.
"""

from __future__ import annotations

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from hashlib import blake2b
from multiprocessing import get_context
from random import Random
from time import perf_counter, process_time
from typing import Any

from experiments.tables import script_parser, write_table
from verify.faults import Answer, Options, answers, did_something, fault, shrunk
from verify.fuzz_text import READERS, damaged_text, shrunk_text, text_fault
from verify.generate import Case, random_case

JOBS = ("simplify", "simplify", "simplify", "prove", "prove", "bounds")
_OPTIONS: list[Options] = [
    *[{}] * 5,
    {"effort": 0},
    {"effort": 4},
    {"cost": "latency"},
    {"extraction": "dag"},
    {"canonical": True},
    {"greedy": True},
]
# A round has a batch of each size: how many queries, and the most distinct terms in one with its facts.
_BATCHES = {"small": (360, 16), "any size": (40, sys.maxsize)}
_ROUND = sum(queries for queries, _ in _BATCHES.values())
_TEXTS, _AGAIN, _SHOWN = 40, 8, 3
_SLOW_SECONDS = 10  # for a batch; its slow cases are shown, but the clock never makes a fault
_COLUMNS = ("queries", "distinct", "useful", "contradictory", "asked_z3", "faults")


class Tally:
    def __init__(self) -> None:
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.seen: dict[str, set[bytes]] = defaultdict(set)
        self._faults: Counter[str] = Counter()

    def add(self, job: str, text: str, **counts: bool) -> None:
        self.counts[job].update(counts, queries=1)
        self.seen[job].add(blake2b(text.encode(errors="replace"), digest_size=8).digest())

    def merge(self, other: Tally) -> None:
        for job, counts in other.counts.items():
            self.counts[job].update(counts)
            self.seen[job] |= other.seen[job]
            self.counts[job]["distinct"] = len(self.seen[job])

    def is_shown(self, job: str, kind: str) -> bool:
        """Counts a fault. Only the first few of a kind are worth shrinking."""
        self.counts[job].update(faults=1)
        self._faults[f"{job} {kind}"] += 1
        return self._faults[f"{job} {kind}"] <= _SHOWN


def _queries(tally: Tally, size: str, z3_every: int, random: Random) -> None:
    job, options, (queries, most_terms) = random.choice(JOBS), random.choice(_OPTIONS), _BATCHES[size]
    cases, name = [random_case(random, job, most_terms) for _ in range(queries)], f"{job}, {size}"
    found, seconds = _timed(cases, options)
    for case in cases if seconds > _SLOW_SECONDS else ():
        if (alone := _timed([case], options)[1]) > _SLOW_SECONDS / 4:
            _report(f"{job} takes {alone:.1f} s", case.fields() | {"options": options})
    for case, answer in zip(cases, found, strict=True):
        ask_z3 = random.randrange(z3_every) == 0
        kind = fault(case, answer, ask_z3)
        is_useful, is_absurd = not kind and did_something(case, answer), bool(answer.get("contradictory"))
        tally.add(name, str(case.fields()), useful=is_useful, contradictory=is_absurd, asked_z3=ask_z3)
        if kind and tally.is_shown(name, kind):
            small = shrunk(case, options, kind)
            _report(f"{job} {kind}", small.fields() | {"options": options} | answers([small], options)[0])
    others = random.sample(range(queries), _AGAIN)
    for batch in others[1:], others[:1]:
        for index, answer in zip(batch, answers([cases[i] for i in batch], options), strict=True):
            if answer != found[index] and tally.is_shown(name, kind := "depends on its batch"):
                both = {"options": options, "answers": [found[index], answer]}
                _report(f"{job} {kind}", cases[index].fields() | both)


def _texts(tally: Tally, random: Random) -> None:
    for reader in random.choices(list(READERS), k=_TEXTS):
        text = damaged_text(reader, random)
        tally.add(reader, text)
        if (kind := text_fault(reader, text)) and tally.is_shown(reader, kind):
            _report(f"{reader} {kind}", {"text": shrunk_text(reader, text)})


def _rounds(seed: int, mode: str, z3_every: int, seconds: float | None, numbers: range) -> Tally:
    tally, start = Tally(), perf_counter()
    for number in numbers:
        for size in _BATCHES if mode != "text" else ():
            _queries(tally, size, z3_every, Random(f"{seed} {number} {size}"))
        if mode != "engine":
            _texts(tally, Random(f"{seed} {number}"))
        if seconds and perf_counter() - start > seconds:
            break
    return tally


def _timed(cases: Sequence[Case], options: Options) -> tuple[list[Answer], float]:
    start = process_time()
    return answers(cases, options), process_time() - start


def _report(title: str, details: Mapping[str, Any]) -> None:
    print(f"{title}: {json.dumps(details)}", flush=True)


def main(argv: Sequence[str] | None = None) -> int:
    parser = script_parser(__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--queries", type=int, help="stop after this many (default: 4,000 without --seconds)")
    parser.add_argument("--seconds", type=float, help="stop after this long")
    parser.add_argument("--mode", choices=("all", "engine", "text"), default="all")
    parser.add_argument("--z3-every", type=int, default=1, metavar="N", help="have Z3 attack one answer in N")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="processes to use")
    args = parser.parse_args(argv)
    rounds = -(-(args.queries or (sys.maxsize if args.seconds else 4_000)) // _ROUND)
    shares = [range(first, rounds, args.jobs) for first in range(args.jobs)]
    total = Tally()
    with ProcessPoolExecutor(args.jobs, get_context("spawn")) as pool:
        for tally in pool.map(partial(_rounds, args.seed, args.mode, args.z3_every, args.seconds), shares):
            total.merge(tally)
    rows = [
        {"job": job, "seed": args.seed, **{name: int(counts[name]) for name in _COLUMNS}}
        for job, counts in sorted(total.counts.items())
    ]
    write_table(args.output / "fuzz.csv", rows)
    for row in rows:
        print(", ".join(f"{key} {value}" for key, value in row.items()))
    return int(any(row["faults"] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
