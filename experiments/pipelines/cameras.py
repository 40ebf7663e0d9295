"""Pipelines that start from sensor data."""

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


def camera_pipe() -> App:
    """Hot-pixel removal, demosaicking of a Bayer pattern, a colour matrix and a tone curve."""
    raw, matrix = image(2, hl.UInt(16), "raw"), image(2, hl.Int(16), "matrix")
    edged = hl.BoundaryConditions.repeat_edge(raw)
    ceiling = hl.max(edged[x - 2, y], edged[x + 2, y], edged[x, y - 2], edged[x, y + 2])
    clean = stage("clean", (x, y), hl.min(edged[x, y], ceiling))
    sites = [clean[2 * x + i, 2 * y + j] for j in (0, 1) for i in (0, 1)]
    planes = stage("planes", (x, y, c), hl.mux(c, sites))

    def spread(plane: int) -> hl.Expr:
        i, j = x - plane % 2, y - plane // 2
        return total(hl.i32(planes[(i + a) // 2, (j + b) // 2, plane]) for a in (0, 1) for b in (0, 1)) // 4

    green = hl.select((x + y) % 2 == 0, hl.i32(clean[x, y]), (spread(0) + spread(3)) // 2)
    rgb = stage("rgb", (x, y, c), hl.mux(c, [spread(1), green, spread(2)]))
    corrected = total(rgb[x, y, i] * matrix[i, c] for i in range(3)) // 256
    curve = stage("curve", x, hl.u8_sat(hl.sqrt(hl.f32(x) / 1023) * 255))
    photo = stage("photo", (x, y, c), curve[hl.clamp(corrected, 0, 1023)])
    photo.bound(c, 0, 3).align_bounds(x, 2).align_bounds(y, 2).split(y, yo, yi, 32, Tail.RoundUp)
    photo.reorder(c, x, yi, yo).unroll(c).vectorize(x, 16, Tail.RoundUp).parallel(yo)
    clean.store_at(photo, yo).compute_at(photo, yi).vectorize(x, 16)
    planes.store_at(photo, yo).compute_at(photo, yi).reorder(c, x, y).unroll(c).vectorize(x, 16)
    curve.compute_root()
    return App(photo, [raw, matrix])


def lens_blur() -> App:
    """Depth from a stereo pair, smoothed through a pyramid, then a disc whose size follows it."""
    left, right = image(2, name="left"), image(2, name="right")
    slices, reach = hl.Param(hl.Int(32), "slices"), hl.Param(hl.Int(32), "reach")
    near, far = (hl.BoundaryConditions.repeat_edge(view) for view in (left, right))
    costs = [stage("cost0", (x, y, z), hl.abs(near[x, y] - far[x + 2 * z, y]))]
    for level in (1, 2):
        size = [(0, left.width() // 2**level), (0, left.height() // 2**level)]
        smaller = halve(costs[-1], f"cost{level}", z)
        smaller.compute_root().parallel(z).vectorize(x, LANES)
        costs.append(hl.BoundaryConditions.repeat_edge(smaller, size))
    smooth = costs[-1]
    for level in (1, 0):
        mean = (costs[level][x, y, z] + double(smooth, f"coarse{level}", z)[x, y, z]) / 2
        smooth = stage(f"smooth{level}", (x, y, z), mean)
        smooth.compute_root().parallel(z).vectorize(x, LANES)
    layer = hl.RDom([(0, slices)], "layer")
    depth = stage("depth", (x, y), hl.argmin(smooth[x, y, layer.x])[0])
    disc = hl.RDom([(-reach, 2 * reach + 1)] * 2, "disc")
    disc.where(disc.x * disc.x + disc.y * disc.y <= reach * reach)
    bokeh = stage("bokeh", (x, y), hl.f32(0))
    covers = hl.abs(disc.x) + hl.abs(disc.y) <= depth[x + disc.x, y + disc.y]
    bokeh[x, y] += hl.select(covers, near[x + disc.x, y + disc.y], 0)
    photo = stage("photo", (x, y), bokeh[x, y] / (reach * reach))
    depth.compute_root().parallel(y, 8).vectorize(x, LANES)
    photo.tile(x, y, xo, yo, xi, yi, 32, 4).parallel(yo).vectorize(xi, LANES)
    bokeh.compute_at(photo, xo).vectorize(x, LANES).update().reorder(x, disc.x, disc.y).vectorize(x, LANES)
    return App(photo, [left, right, slices, reach])


def yuv_to_rgb() -> App:
    """Subsampled, interleaved chroma to packed pixels, with a path for narrow images."""
    luma, chroma = image(2, hl.UInt(8), "luma"), image(2, hl.UInt(8), "chroma")
    u, v = (hl.i32(chroma[x // 2 * 2 + i, y // 2]) - 128 for i in (0, 1))
    tint = hl.mux(c, [359 * v, -88 * u - 183 * v, 454 * u])
    rgb = stage("rgb", (c, x, y), hl.u8_sat(luma[x, y] + tint // 256))
    rgb.bound(c, 0, 3).unroll(c).split(y, yo, yi, 2, Tail.GuardWithIf).unroll(yi)
    rgb.specialize(rgb.output_buffer().dim(1).extent() >= 16).vectorize(x, 16).parallel(yo)
    return App(rgb, [luma, chroma])


BUILDERS = (camera_pipe, lens_blur, yuv_to_rgb)
