"""Measures `eqsat opt` on whole programs; writes programs_*.csv."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time
from typing import TYPE_CHECKING

from eqsat.programs import Optimised, optimise
from eqsat.programs.program import COUNTED, open_program
from experiments.tables import script_parser, write_table

if TYPE_CHECKING:
    from experiments.pipelines.parts import App

LOOP_NESTS = Path(__file__).parent / "loop_nests"
MLIR_PASSES = ("canonicalize", "affine-simplify-structures", "canonicalize")
_STAGES = (8, 16, 32, 64)

Row = dict[str, object]


def _lowered(app: App) -> tuple[str, float]:
    """A pipeline's .stmt, and the CPU time that Halide took for it, apart from building the pipeline."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "lowered.stmt")
        started = process_time()
        app.output.compile_to_lowered_stmt(str(path), app.arguments, target=app.target)
        seconds = process_time() - started
        return path.read_text(encoding="utf-8"), seconds


def _timed(text: str) -> tuple[Optimised, float]:
    """With the time to free what `opt` leaves to the cycle collector."""
    gc.collect()
    started = process_time()
    result = optimise(text=text, halide_version=21)
    gc.collect(1)
    return result, process_time() - started


def halide_rows() -> Iterator[Row]:
    from experiments.pipelines import PIPELINES

    optimise(text=_lowered(PIPELINES["blur"]())[0], halide_version=21)  # start-up, on both sides
    for name, build in PIPELINES.items():
        text, halide_seconds = _lowered(build())
        result, seconds = _timed(text)
        checked = optimise(text=text, halide_version=21, share=False, check=True)
        yield {
            "pipeline": name,
            "lines": text.count("\n"),
            "reads_back": open_program(text).text() == text,
            **{f"{kind}_before": result.before[kind] for kind in COUNTED},
            **{f"{kind}_after": result.after[kind] for kind in COUNTED},
            "min_max_after_without_sharing": checked.after["min"] + checked.after["max"],
            "rewrites": checked.checked.total(),
            "confirmed": checked.checked["confirmed"],
            "halide_seconds": round(halide_seconds, 3),
            "opt_seconds": round(seconds, 3),
        }


def _chain(stages: int) -> App:
    """Stencils one after another, each clamped, tiled and stored whole: a pipeline of any length."""
    import halide as hl

    from experiments.pipelines.parts import App

    x, y, xi, yi = map(hl.Var, ("x", "y", "xi", "yi"))
    source = hl.ImageParam(hl.Float(32), 2, "source")
    stage = source
    for number in range(stages):
        edges = [(source.dim(d).min(), source.dim(d).extent()) for d in range(2)]
        clamped, stage = hl.BoundaryConditions.repeat_edge(stage, edges), hl.Func(f"stage{number}")
        stage[x, y] = clamped[x - 1, y] + clamped[x + 1, y + 1]
        stage.compute_root().tile(x, y, xi, yi, 16, 4, hl.TailStrategy.GuardWithIf).vectorize(xi, 8)
    return App(stage, [source])


def scaling_rows() -> Iterator[Row]:
    optimise(text=_lowered(_chain(1))[0], halide_version=21)
    for stages in _STAGES:
        text, halide_seconds = _lowered(_chain(stages))
        seconds, lines = _timed(text)[1], text.count("\n")
        yield {
            "stages": stages,
            "lines": lines,
            "halide_seconds": round(halide_seconds, 3),
            "opt_seconds": round(seconds, 3),
            "opt_ms_per_line": round(1000 * seconds / lines, 3),
        }


def with_mlirs_own_passes(text: str) -> str:
    """The module after both passes, or after a second canonicalize if that leaves fewer operators."""
    from iree.compiler import ir, passmanager

    stages = []
    with ir.Context():
        module = ir.Module.parse(text)
        for name in MLIR_PASSES:
            passmanager.PassManager.parse(f"builtin.module(func.func({name}))").run(module.operation)
            stages.append(str(module))
    return min(stages[1:], key=mlir_operators)


def mlir_operators(text: str) -> int:
    """Parsing runs MLIR's verifier, so this fails on a module that is not valid."""
    return open_program(text, format="mlir").counts()["all"]


def mlir_rows() -> Iterator[Row]:
    optimise(LOOP_NESTS / "tiled_matmul.mlir")
    for path in sorted(LOOP_NESTS.glob("*.mlir")):
        text = path.read_text(encoding="utf-8")
        result, checked = optimise(path), optimise(path, check=True).checked
        yield {
            "nest": path.stem,
            "input": mlir_operators(text),
            "mlir_passes": mlir_operators(with_mlirs_own_passes(text)),
            "eqsat_opt": mlir_operators(result.text),
            "rewrites": checked.total(),
            "confirmed": checked["confirmed"],
            "opt_seconds": round(result.seconds, 3),
        }


STUDIES = {"halide": halide_rows, "scaling": scaling_rows, "mlir": mlir_rows}


def main() -> None:
    parser = script_parser(__doc__)
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"{', '.join(STUDIES)} (default: all)")
    args = parser.parse_args()
    if unknown := set(args.studies) - set(STUDIES):
        parser.error(f"unknown study {min(unknown)!r}; the studies are {', '.join(STUDIES)}")
    for name in args.studies or STUDIES:
        write_table(path := args.output / f"programs_{name}.csv", list(STUDIES[name]()))
        print(path)


if __name__ == "__main__":
    main()
