"""What the pipelines share."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from operator import add
from typing import Any

import halide as hl

# Fixed targets, so that the lowered text does not depend on the host.
CPU = "x86-64-linux-sse41-avx-avx2-fma-f16c-no_runtime"
GPU = f"{CPU}-cuda"
LANES = 8

Tail = hl.TailStrategy
x, y, z, c, n, k = (hl.Var(name) for name in "xyzcnk")
xo, yo, xi, yi, co, ci = (hl.Var(name) for name in ("xo", "yo", "xi", "yi", "co", "ci"))


@dataclass
class App:
    output: hl.Func
    arguments: list[Any]
    target: hl.Target = field(default_factory=lambda: hl.Target(CPU))


Builder = Callable[[], App]


def image(dimensions: int, type_: hl.Type | None = None, name: str = "source") -> hl.ImageParam:
    return hl.ImageParam(type_ or hl.Float(32), dimensions, name)


def stage(name: str, coordinates: Any, value: hl.Expr) -> hl.Func:
    func = hl.Func(name)
    func[coordinates] = value
    return func


def total(terms: Any) -> hl.Expr:
    return reduce(add, terms)


def luminance(colour: hl.Func) -> hl.Func:
    weights = (0.299, 0.587, 0.114)
    return stage("gray", (x, y), total(hl.f32(w) * colour[x, y, i] for i, w in enumerate(weights)))


def halve(func: hl.Func, name: str, *rest: hl.Var) -> hl.Func:
    """Half the size, through a 1 3 3 1 filter on each axis."""
    taps = list(zip(range(-1, 3), (1, 3, 3, 1), strict=True))
    rows = stage(f"{name}_y", (x, y, *rest), total(func[x, 2 * y + d, *rest] * w for d, w in taps) / 8)
    return stage(name, (x, y, *rest), total(rows[2 * x + d, y, *rest] * w for d, w in taps) / 8)


def double(func: hl.Func, name: str, *rest: hl.Var) -> hl.Func:
    """Twice the size, bilinearly."""

    def blend(at: hl.Var, sample: Callable[[hl.Expr], hl.Expr]) -> hl.Expr:
        return hl.lerp(sample((at + 1) // 2), sample((at - 1) // 2), hl.f32(at % 2 * 2 + 1) / 4)

    columns = stage(f"{name}_x", (x, y, *rest), blend(x, lambda i: func[i, y, *rest]))
    return stage(name, (x, y, *rest), blend(y, lambda i: columns[x, i, *rest]))
