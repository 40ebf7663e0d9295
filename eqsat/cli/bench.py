"""`eqsat bench`: time and operator counts on case files."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace

from eqsat.bench.engine import EQSAT
from eqsat.bench.experiment import Experiment
from eqsat.cli.options import add_engine_options, add_extraction_options, engine_options

_FAULTS_SHOWN = 10


def _positive(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) < 10**8:
        raise ArgumentTypeError(f"must be a positive whole number, not {text.strip()!r}")
    return int(text)


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "files",
        nargs="+",
        metavar="CASES",
        help="case files; each is a corpus, and its `app` fields divide it",
    )
    add(
        "-o",
        "--output",
        required=True,
        metavar="DIR",
        help="where the run is kept; an unfinished one resumes",
    )
    add("--overwrite", action="store_true", help="start again, and replace the run that DIR holds")
    add_engine_options(parser)
    add_extraction_options(parser)
    add("--greedy", action="store_true", help="keep only the cheapest term after each round")
    add("--no-facts", action="store_true", help="ignore the cases' facts")
    add("--prove", action="store_true", help="take every case as a goal; one with a `truth` always is")
    add("--profile", action="store_true", help="also write the time by phase and by rule")
    add("--engine", default=EQSAT, metavar="MODULE", help="measure the `Engine` in this module instead")
    add("--dask", metavar="ADDRESS", help="run on the Dask cluster with this scheduler")
    for flag, default, summary in (
        ("--jobs", 1, "local worker processes"),
        ("--repeats", Experiment.repeats, "times to run each batch; the median counts"),
        ("--sample", Experiment.sample, "use only this many cases of each file, evenly spaced"),
        ("--batch-size", Experiment.batch_size, "cases that run and are saved together"),
        ("--timeout", Experiment.timeout, "seconds that a batch may take before it is split"),
    ):
        add(
            flag,
            type=_positive,
            default=default,
            metavar="N",
            help=summary + (f" (default: {default})" if default else ""),
        )


def run(args: Namespace) -> int:
    from eqsat.bench.sweep import Sweep  # pandas is slow to import, and --help does not need it
    from eqsat.bench.text import one_line, summary_table

    parser = ArgumentParser()
    add_arguments(parser)
    chosen = engine_options(args)
    options = {
        key: value
        for key, value in chosen.items()
        if key not in ("check", "profile") and value != parser.get_default(key)
    }
    experiment = Experiment(
        args.files,
        args.engine,
        options,  # type: ignore[arg-type]
        facts=not args.no_facts,
        **{
            key: getattr(args, key)
            for key in ("prove", "check", "profile", "repeats", "sample", "batch_size", "timeout")
        },
    )
    with Sweep(args.jobs, args.dask) as sweep:
        cases = sweep.run(experiment, args.output, "restart" if args.overwrite else "resume").cases
    print(summary_table(cases, args.check))
    wrong = cases["checked"] == "refuted"
    faults = cases.assign(status=cases["status"].mask(wrong, "wrong"))[wrong | (cases["status"] == "error")]
    for fault in faults.head(_FAULTS_SHOWN).to_dict("records"):
        reason = fault["answer"].partition("\n")[0]
        print(
            one_line(f"{fault['corpus']}, line {fault['line']:.0f}: {fault['status']}: {reason}"),
            file=sys.stderr,
        )
    if len(faults) > _FAULTS_SHOWN:
        print(f"and {len(faults) - _FAULTS_SHOWN:,} more, in cases.csv", file=sys.stderr)
    return int(not faults.empty)
