"""Stencils and scans over one image."""

from __future__ import annotations

from pathlib import Path

import halide as hl

from experiments.pipelines.parts import (
    GPU,
    LANES,
    App,
    Tail,
    c,
    image,
    luminance,
    stage,
    total,
    x,
    xi,
    xo,
    y,
    yi,
    yo,
)


def _box_blur(source: hl.Func) -> tuple[hl.Func, hl.Func]:
    across = stage("across", (x, y), total(source[x + d, y] for d in (-1, 0, 1)) / 3)
    return across, stage("blurred", (x, y), total(across[x, y + d] for d in (-1, 0, 1)) / 3)


def blur() -> App:
    """Parallel strips, with a sliding window in each."""
    source = image(2, hl.UInt(16))
    across, blurred = _box_blur(hl.BoundaryConditions.repeat_edge(source))
    blurred.split(y, yo, yi, 32).parallel(yo).vectorize(x, 16)
    across.store_at(blurred, yo).compute_at(blurred, yi).vectorize(x, 16)
    return App(blurred, [source])


def blur_gpu() -> App:
    source = image(2, hl.UInt(16))
    across, blurred = _box_blur(hl.BoundaryConditions.repeat_edge(source))
    blurred.gpu_tile(x, y, xo, yo, xi, yi, 32, 8, Tail.GuardWithIf)
    across.compute_at(blurred, xo).gpu_threads(x, y)
    return App(blurred, [source], hl.Target(GPU))


def blur_async() -> App:
    """The producer runs ahead of the consumer in a circular buffer."""
    source = image(2)
    across, blurred = _box_blur(hl.BoundaryConditions.mirror_interior(source))
    blurred.vectorize(x, LANES, Tail.GuardWithIf)
    across.store_root().compute_at(blurred, y).fold_storage(y, 8).vectorize(x, LANES).async_()
    return App(blurred, [source])


def _unsharp(source: hl.ImageParam) -> tuple[hl.Func, ...]:
    edged = hl.BoundaryConditions.repeat_edge(source)
    gray = luminance(edged)
    taps = list(zip(range(-2, 3), (1, 4, 6, 4, 1), strict=True))
    down = stage("down", (x, y), total(gray[x, y + d] * w for d, w in taps) / 16)
    across = stage("across", (x, y), total(down[x + d, y] * w for d, w in taps) / 16)
    gain = stage("gain", (x, y), (2 * gray[x, y] - across[x, y]) / gray[x, y])
    return gray, down, gain, stage("sharpened", (x, y, c), gain[x, y] * edged[x, y, c])


def unsharp() -> App:
    source = image(3)
    *steps, sharpened = _unsharp(source)
    sharpened.bound(c, 0, 3).split(y, yo, yi, 32).reorder(x, c, yi, yo).parallel(yo).vectorize(x, LANES)
    for step in steps:
        step.store_at(sharpened, yo).compute_at(sharpened, yi).vectorize(x, LANES)
    return App(sharpened, [source])


def unsharp_autoscheduled() -> App:
    source = image(3)
    app = App(_unsharp(source)[-1], [source])
    for buffer in (source, app.output):
        buffer.set_estimates([(0, 1920), (0, 1080), (0, 3)])
    hl.load_plugin(str(next(Path(hl.install_dir()).rglob("*autoschedule_mullapudi2016.*"))))
    scheduler = hl.AutoschedulerParams("Mullapudi2016", {"parallelism": "8"})
    hl.Pipeline(app.output).apply_autoscheduler(app.target, scheduler)
    return app


def harris() -> App:
    source = image(3)
    gray = luminance(hl.BoundaryConditions.repeat_edge(source))
    taps = ((-1, 1), (0, 2), (1, 1))
    dx = stage("dx", (x, y), total((gray[x + 1, y + d] - gray[x - 1, y + d]) * w for d, w in taps))
    dy = stage("dy", (x, y), total((gray[x + d, y + 1] - gray[x + d, y - 1]) * w for d, w in taps))
    sxx, syy, sxy = (
        total(a[x + i, y + j] * b[x + i, y + j] for i in (-1, 0, 1) for j in (-1, 0, 1))
        for a, b in ((dx, dx), (dy, dy), (dx, dy))
    )
    corners = stage("corners", (x, y), sxx * syy - sxy * sxy - (sxx + syy) * (sxx + syy) / 25)
    corners.tile(x, y, xo, yo, xi, yi, 128, 32, Tail.ShiftInwards).parallel(yo).vectorize(xi, LANES)
    for step in (gray, dx, dy):
        step.store_at(corners, xo).compute_at(corners, yi).vectorize(x, LANES)
    dx.compute_with(dy, x)
    return App(corners, [source])


def stencil_chain() -> App:
    """Six stencils in overlapping tiles, with the tile loops fused."""
    source = image(2, hl.UInt(16))
    steps = [hl.BoundaryConditions.repeat_edge(source)]
    for index in range(6):
        around = (steps[-1][x + i, y + j] for i, j in ((-2, 0), (2, 0), (0, 0), (0, -2), (0, 2)))
        steps.append(stage(f"step{index}", (x, y), total(around) / 5))
    last, tile = steps[-1], hl.Var("tile")
    last.tile(x, y, xo, yo, xi, yi, 192, 96).fuse(xo, yo, tile).parallel(tile).vectorize(xi, 16)
    for step in steps[1:-1]:
        step.store_at(last, tile).compute_at(last, yi).vectorize(x, 16)
    return App(last, [source])


def sobel() -> App:
    """Zero outside the image, with predicated vector tails."""
    source = image(2, hl.UInt(8))
    wide = stage("wide", (x, y), hl.i16(hl.BoundaryConditions.constant_exterior(source, 0)[x, y]))
    across = stage("across", (x, y), wide[x - 1, y] + 2 * wide[x, y] + wide[x + 1, y])
    down = stage("down", (x, y), wide[x, y - 1] + 2 * wide[x, y] + wide[x, y + 1])
    slope = hl.absd(across[x, y - 1], across[x, y + 1]) + hl.absd(down[x - 1, y], down[x + 1, y])
    edges = stage("edges", (x, y), hl.u8_sat(slope))
    edges.split(y, yo, yi, 16, Tail.GuardWithIf).parallel(yo).vectorize(x, 16, Tail.PredicateStores)
    wide.compute_at(edges, yo).vectorize(x, 16, Tail.Predicate)
    return App(edges, [source])


def dilate() -> App:
    """A window of run-time radius, with blended tails."""
    source, radius = image(2, hl.UInt(8)), hl.Param(hl.Int(32), "radius")
    edged = hl.BoundaryConditions.repeat_edge(source)
    r = hl.RDom([(-radius, 2 * radius + 1)], "r")
    down, widest = stage("down", (x, y), hl.u8(0)), stage("widest", (x, y), hl.u8(0))
    down[x, y] = hl.max(down[x, y], edged[x, y + r.x])
    widest[x, y] = hl.max(widest[x, y], down[x + r.x, y])
    dilated = stage("dilated", (x, y), widest[x, y])
    dilated.split(y, yo, yi, 8).parallel(yo)
    down.compute_at(dilated, yo).vectorize(x, 32).update().vectorize(x, 32, Tail.RoundUpAndBlend)
    widest.compute_at(dilated, yo).vectorize(x, 32).update().vectorize(x, 32, Tail.ShiftInwardsAndBlend)
    return App(dilated, [source, radius])


def iir_blur() -> App:
    """A recursive filter down and up the columns, transposed and run again."""
    source, alpha = image(3), hl.Param(hl.Float(32), "alpha")
    func = source
    for name, length in (("columns", source.height()), ("rows", source.width())):
        scan, r = stage(f"{name}_scan", (x, y, c), func[x, y, c]), hl.RDom([(1, length - 1)], f"{name}_r")
        scan[x, r.x, c] = hl.lerp(scan[x, r.x - 1, c], scan[x, r.x, c], alpha)
        back = length - 1 - r.x
        scan[x, back, c] = hl.lerp(scan[x, back + 1, c], scan[x, back, c], alpha)
        func = stage(name, (x, y, c), scan[y, x, c])
        func.compute_root().tile(x, y, xo, yo, xi, yi, LANES, LANES).vectorize(xi).parallel(yo).parallel(c)
        scan.compute_at(func, yo).vectorize(x, LANES)
        for update in (0, 1):
            scan.update(update).reorder(x, r.x).vectorize(x, LANES)
    return App(func, [source, alpha])


def equalize() -> App:
    """A histogram counted with atomics, its running sum, and a look-up."""
    source = image(2, hl.UInt(8))
    r = hl.RDom([(0, source.width()), (0, source.height())], "r")
    counts, sums, level = stage("counts", x, 0), stage("sums", x, 0), hl.RDom([(0, 256)], "level")
    counts[hl.i32(source[r.x, r.y])] += 1
    sums[level.x] = sums[level.x - 1] + counts[level.x]
    share = sums[hl.i32(source[x, y])] * 255 // (source.width() * source.height())
    equalized = stage("equalized", (x, y), hl.u8_sat(share))
    strip, row = hl.RVar("strip"), hl.RVar("row")
    counts.compute_root().vectorize(x, LANES).update().atomic().split(r.y, strip, row, 16).parallel(strip)
    sums.compute_root()
    equalized.split(y, yo, yi, 8, Tail.GuardWithIf).parallel(yo).vectorize(x, LANES, Tail.GuardWithIf)
    return App(equalized, [source])


def nl_means() -> App:
    source, patch, search = image(2), hl.Param(hl.Int(32), "patch"), hl.Param(hl.Int(32), "search")
    edged, dx, dy = hl.BoundaryConditions.repeat_edge(source), hl.Var("dx"), hl.Var("dy")
    p = hl.RDom([(-(patch // 2), patch)], "p")
    s = hl.RDom([(-(search // 2), search)] * 2, "s")
    gap = stage("gap", (x, y, dx, dy), hl.abs(edged[x, y] - edged[x + dx, y + dy]))
    down = stage("down", (x, y, dx, dy), hl.sum(gap[x, y + p.x, dx, dy]))
    distance = stage("distance", (x, y, dx, dy), hl.sum(down[x + p.x, y, dx, dy]))
    sums = stage("sums", (x, y, c), hl.f32(0))
    sums[x, y, c] += hl.select(c == 0, edged[x + s.x, y + s.y], 1) / (1 + distance[x, y, s.x, s.y])
    denoised = stage("denoised", (x, y), sums[x, y, 0] / sums[x, y, 1])
    denoised.tile(x, y, xo, yo, xi, yi, 16, 8).parallel(yo).vectorize(xi, LANES)
    sums.compute_at(denoised, xo).bound(c, 0, 2).vectorize(x, LANES)
    sums.update().reorder(c, x, y, s.x, s.y).unroll(c).vectorize(x, LANES)
    for step in (gap, down):
        step.compute_at(sums, s.x).vectorize(x, LANES)
    return App(denoised, [source, patch, search])


BUILDERS = (
    blur,
    blur_gpu,
    blur_async,
    unsharp,
    unsharp_autoscheduled,
    harris,
    stencil_chain,
    sobel,
    dilate,
    iir_blur,
    equalize,
    nl_means,
)
