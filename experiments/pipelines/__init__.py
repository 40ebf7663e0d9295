"""Scheduled Halide pipelines in the spirit of the standard apps, with symbolic sizes."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from experiments.pipelines import cameras, filters, pyramids, tensors
from experiments.pipelines.parts import Builder

PIPELINES: dict[str, Builder] = {
    build.__name__: build for module in (filters, pyramids, cameras, tensors) for build in module.BUILDERS
}


def lower(name: str) -> str:
    """The text that `compile_to_lowered_stmt` writes for one pipeline."""
    app = PIPELINES[name]()
    with TemporaryDirectory() as folder:
        path = Path(folder, f"{name}.stmt")
        app.output.compile_to_lowered_stmt(str(path), app.arguments, target=app.target)
        return path.read_text(encoding="utf-8")
