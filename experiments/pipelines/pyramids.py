"""Pipelines that change resolution."""

from __future__ import annotations

import halide as hl

from experiments.pipelines.parts import (
    LANES,
    App,
    Tail,
    c,
    double,
    halve,
    image,
    k,
    luminance,
    stage,
    total,
    x,
    xi,
    xo,
    y,
    yi,
    yo,
    z,
)


def local_laplacian() -> App:
    """Four levels, each choosing between a run-time number of remapped pyramids."""
    source, bands, depth = image(3), hl.Param(hl.Int(32), "bands"), 4
    edged = hl.BoundaryConditions.repeat_edge(source)
    guides = [luminance(edged)]
    offset = guides[0][x, y] - hl.f32(k) / (bands - 1)
    remapped = [stage("remapped0", (x, y, k), guides[0][x, y] + offset / (1 + offset * offset))]
    for level in range(1, depth):
        guides.append(halve(guides[-1], f"guide{level}"))
        remapped.append(halve(remapped[-1], f"remapped{level}", k))
    merged: list[hl.Func] = []
    for level in reversed(range(depth)):
        detail, base = remapped[level], hl.f32(0)
        if merged:
            coarse = double(remapped[level + 1], f"coarse{level}", k)
            detail = stage(f"detail{level}", (x, y, k), detail[x, y, k] - coarse[x, y, k])
            base = double(merged[-1], f"base{level}")[x, y]
        position = guides[level][x, y] * (bands - 1)
        band = hl.clamp(hl.i32(position), 0, bands - 2)
        chosen = hl.lerp(detail[x, y, band], detail[x, y, band + 1], position - band)
        merged.append(stage(f"merged{level}", (x, y), base + chosen))
    toned = stage("toned", (x, y, c), edged[x, y, c] * merged[-1][x, y] / guides[0][x, y])
    toned.bound(c, 0, 3).reorder(c, x, y).unroll(c).split(y, yo, yi, 64).parallel(yo).vectorize(x, LANES)
    for func in (*guides, *remapped[1:]):
        func.compute_root().parallel(y, 8).vectorize(x, LANES)
    for func in merged:
        func.store_at(toned, yo).compute_at(toned, yi).vectorize(x, LANES)
    return App(toned, [source, bands])


def interpolate() -> App:
    """Fills the holes of an image from a pyramid of its alpha-weighted self."""
    source = image(3)
    edged = hl.BoundaryConditions.repeat_edge(source)
    levels = [stage("level0", (x, y, c), hl.select(c < 3, edged[x, y, c], 1) * edged[x, y, 3])]
    for level in range(1, 5):
        levels.append(halve(levels[-1], f"level{level}", c))
        levels[-1].compute_root().reorder(x, c, y).parallel(y, 8).vectorize(x, LANES)
    filled = levels[-1]
    for level in reversed(range(4)):
        own, coarse = levels[level], double(filled, f"coarse{level}", c)
        filled = stage(f"filled{level}", (x, y, c), own[x, y, c] + (1 - own[x, y, 3]) * coarse[x, y, c])
        if level:
            filled.compute_root().tile(x, y, xo, yo, xi, yi, LANES, 2, Tail.RoundUp)
            filled.vectorize(xi).unroll(yi).parallel(yo)
    whole = stage("whole", (x, y, c), filled[x, y, c] / filled[x, y, 3])
    whole.bound(c, 0, 3).reorder(c, x, y).unroll(c).parallel(y, 16).vectorize(x, LANES)
    return App(whole, [source])


def pyramid_blend() -> App:
    """Two images joined under a mask, one frequency band at a time."""
    sources = [image(2, name=name) for name in ("left", "right", "mask")]
    pyramids = [[hl.BoundaryConditions.repeat_edge(source)] for source in sources]
    for source, pyramid in zip(sources, pyramids, strict=True):
        for level in (1, 2):
            pyramid.append(halve(pyramid[-1], f"{source.name()}{level}"))
            pyramid[-1].compute_root().vectorize(x, LANES, Tail.GuardWithIf).parallel(y)
    *images, mask = pyramids
    joined = stage("joined2", (x, y), hl.lerp(*(pyramid[2][x, y] for pyramid in pyramids)))
    for level in (1, 0):
        details = (p[level][x, y] - double(p[level + 1], "coarse")[x, y] for p in images)
        coarser, base = joined, double(joined, f"base{level}")
        joined = stage(f"joined{level}", (x, y), base[x, y] + hl.lerp(*details, mask[level][x, y]))
        joined.compute_root().tile(x, y, xo, yo, xi, yi, 64, 16, Tail.GuardWithIf).vectorize(xi, LANES)
        coarser.compute_at(joined, xo)
    return App(joined, sources)


def bilateral_grid() -> App:
    source, spread, cell = image(2), hl.Param(hl.Float(32), "spread"), 8
    edged, r = hl.BoundaryConditions.repeat_edge(source), hl.RDom([(0, cell), (0, cell)], "r")
    value = hl.clamp(edged[x * cell + r.x - cell // 2, y * cell + r.y - cell // 2], 0, 1)
    grid = stage("grid", (x, y, z, c), hl.f32(0))
    grid[x, y, hl.i32(value / spread), c] += hl.select(c == 0, value, 1)
    taps = list(zip(range(-2, 3), (1, 4, 6, 4, 1), strict=True))
    deep = stage("deep", (x, y, z, c), total(grid[x, y, z + d, c] * w for d, w in taps))
    across = stage("across", (x, y, z, c), total(deep[x + d, y, z, c] * w for d, w in taps))
    down = stage("down", (x, y, z, c), total(across[x, y + d, z, c] * w for d, w in taps))
    height = hl.i32(hl.clamp(edged[x, y], 0, 1) / spread)
    rows = (
        hl.lerp(*(down[x // cell + i, y // cell + j, height, c] for i in (0, 1)), hl.f32(x % cell) / cell)
        for j in (0, 1)
    )
    sliced = stage("sliced", (x, y, c), hl.lerp(*rows, hl.f32(y % cell) / cell))
    smoothed = stage("smoothed", (x, y), sliced[x, y, 0] / sliced[x, y, 1])
    grid.compute_at(deep, y).update().reorder(c, r.x, r.y, x, y).unroll(c)
    for func in (deep, across, down):
        func.compute_root().reorder(c, x, z, y).parallel(y).vectorize(x, LANES).unroll(c)
    smoothed.parallel(y, 8).vectorize(x, LANES)
    return App(smoothed, [source, spread])


def resize() -> App:
    """Scales by a run-time ratio of integers, specialised for planar and packed pixels."""
    source, up, down = image(3), hl.Param(hl.Int(32), "up"), hl.Param(hl.Int(32), "down")
    edged, r = hl.BoundaryConditions.repeat_edge(source), hl.RDom([(0, 4)], "r")
    up.set_range(1, 16)
    down.set_range(1, 16)
    weight = stage("weight", (x, k), hl.max(0, 2 - hl.abs(hl.f32(x * down % up) / up + 1 - k)) / 4)
    tall = stage("tall", (x, y, c), hl.sum(weight[y, r.x] * edged[x, y * down // up + r.x - 1, c]))
    resized = stage("resized", (x, y, c), hl.sum(weight[x, r.x] * tall[x * down // up + r.x - 1, y, c]))
    weight.compute_root().vectorize(x, LANES)
    resized.tile(x, y, xo, yo, xi, yi, 32, 8).parallel(yo).vectorize(xi, LANES)
    tall.compute_at(resized, xo).vectorize(x, LANES)
    buffer = resized.output_buffer()
    buffer.dim(0).set_stride(hl.Expr())
    resized.specialize(buffer.dim(0).stride() == 1)
    resized.specialize((buffer.dim(0).stride() == 3) & (buffer.dim(2).extent() == 3))
    return App(resized, [source, up, down])


BUILDERS = (local_laplacian, interpolate, pyramid_blend, bilateral_grid, resize)
