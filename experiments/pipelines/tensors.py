"""Linear algebra and neural-network layers."""

from __future__ import annotations

import halide as hl

from experiments.pipelines.parts import (
    GPU,
    LANES,
    App,
    Tail,
    c,
    ci,
    co,
    image,
    n,
    stage,
    x,
    xi,
    xo,
    y,
    yi,
    yo,
)


def _padded(source: hl.ImageParam, func: hl.Func | None = None) -> hl.Func:
    """Zero outside the width and height of `source`, whose first dimension is the channel."""
    region = [(hl.Expr(), hl.Expr()), (0, source.dim(1).extent()), (0, source.dim(2).extent())]
    return hl.BoundaryConditions.constant_exterior(func or source.in_(), hl.f32(0), region)


def gemv() -> App:
    """A dot product for each row, factored into vector lanes."""
    matrix, vector = image(2, name="matrix"), image(1, name="vector")
    r, block, lane = hl.RDom([(0, matrix.width())], "r"), hl.RVar("block"), hl.RVar("lane")
    dots = stage("dots", y, hl.f32(0))
    dots[y] += matrix[r.x, y] * vector[r.x]
    product = stage("product", y, dots[y])
    partial = dots.update().split(r.x, block, lane, LANES, Tail.GuardWithIf).rfactor(lane, x)
    product.split(y, yo, yi, 4, Tail.GuardWithIf).specialize(matrix.height() >= 256).parallel(yo)
    dots.compute_at(product, yo)
    partial.compute_at(product, yo).vectorize(x).update().reorder(x, y, block).vectorize(x)
    return App(product, [matrix, vector])


def _matrix_product() -> tuple[App, hl.Func, hl.RDom]:
    a, b = image(2, name="a"), image(2, name="b")
    r = hl.RDom([(0, a.width())], "r")
    sums = stage("sums", (x, y), hl.f32(0))
    sums[x, y] += a[r.x, y] * b[x, r.x]
    return App(stage("product", (x, y), sums[x, y]), [a, b]), sums, r


def gemm() -> App:
    """Cache blocks of register tiles."""
    app, sums, r = _matrix_product()
    product, block, xii, yii = app.output, hl.Var("block"), hl.Var("xii"), hl.Var("yii")
    product.tile(x, y, xo, yo, xi, yi, 64, 32, Tail.GuardWithIf).fuse(xo, yo, block).parallel(block)
    product.tile(xi, yi, xii, yii, 16, 4).vectorize(xii, LANES).unroll(yii)
    sums.compute_at(product, xi).vectorize(x, LANES)
    sums.update().reorder(x, y, r.x).vectorize(x, LANES, Tail.PredicateLoads).unroll(r.x, 2)
    return app


def gemm_gpu() -> App:
    app, sums, r = _matrix_product()
    xii, yii = hl.Var("xii"), hl.Var("yii")
    app.output.tile(x, y, xii, yii, 4, 2).unroll(xii).unroll(yii).gpu_tile(x, y, xo, yo, xi, yi, 16, 8)
    sums.compute_at(app.output, xi).unroll(x).unroll(y).update().reorder(x, y, r.x).unroll(x).unroll(y)
    app.target = hl.Target(GPU)
    return app


def max_pool() -> App:
    """A run-time window and stride; `where` keeps the window inside the image."""
    source = image(4, hl.UInt(8))
    window, stride, pad = parameters = [hl.Param(hl.Int(32), name) for name in ("window", "stride", "pad")]
    r = hl.RDom([(0, window), (0, window)], "r")
    places = []
    for at, offset, axis in ((x, r.x, source.dim(1)), (y, r.y, source.dim(2))):
        place = at * stride + offset - pad
        r.where((axis.min() <= place) & (place <= axis.max()))
        places.append(hl.clamp(place, axis.min(), axis.max()))
    peak = stage("peak", (c, x, y, n), hl.u8(0))
    peak[c, x, y, n] = hl.max(peak[c, x, y, n], source[c, *places, n])
    pooled = stage("pooled", (c, x, y, n), peak[c, x, y, n])
    pooled.reorder(c, n, x, y).parallel(y)
    for lanes in (32, 16):
        pooled.specialize(pooled.output_buffer().dim(0).extent() >= lanes).vectorize(c, lanes)
    return App(pooled, [source, *parameters])


def depthwise_conv() -> App:
    """A depthwise convolution with a channel multiplier, then a pointwise one."""
    source, spatial, mixing = image(4), image(3, name="spatial"), image(2, name="mixing")
    multiplier = spatial.dim(0).extent() // source.dim(0).extent()
    width, height = spatial.dim(1).extent(), spatial.dim(2).extent()
    r, channel = hl.RDom([(0, width), (0, height)], "r"), hl.RDom([(0, spatial.dim(0).extent())], "channel")
    own = hl.clamp(c // multiplier, 0, source.dim(0).extent() - 1)
    sample = _padded(source)[own, x + r.x - width // 2, y + r.y - height // 2, n]
    filtered, mixed = (stage(name, (c, x, y, n), hl.f32(0)) for name in ("filtered", "mixed"))
    filtered[c, x, y, n] += spatial[c, r.x, r.y] * sample
    mixed[c, x, y, n] += mixing[c, channel.x] * filtered[channel.x, x, y, n]
    layer, row = stage("layer", (c, x, y, n), hl.max(mixed[c, x, y, n], 0)), hl.Var("row")
    layer.tile(x, y, xo, yo, xi, yi, 4, 4).vectorize(c, LANES).fuse(yo, n, row).parallel(row)
    filtered.compute_at(layer, xo).vectorize(c, LANES).update().vectorize(c, LANES, Tail.GuardWithIf)
    mixed.compute_at(layer, xo).vectorize(c, LANES).update().reorder(c, x, channel.x).vectorize(c, LANES)
    return App(layer, [source, spatial, mixing])


def resnet_block() -> App:
    """Two padded 3x3 convolutions and a skip connection."""
    source, weights = image(4), [image(4, name=f"weights{index}") for index in (0, 1)]
    func = source.in_()
    for index, weight in enumerate(weights):
        r = hl.RDom([(0, weight.dim(1).extent()), (-1, 3), (-1, 3)], f"r{index}")
        sums = stage(f"sums{index}", (c, x, y, n), source[c, x, y, n] if index else hl.f32(0))
        sums[c, x, y, n] += weight[c, r.x, r.y + 1, r.z + 1] * _padded(source, func)[r.x, x + r.y, y + r.z, n]
        func = stage(f"layer{index}", (c, x, y, n), hl.max(sums[c, x, y, n], 0))
        func.compute_root().tile(c, x, co, xo, ci, xi, 16, 4).vectorize(ci, LANES).unroll(xi).parallel(y)
        sums.compute_at(func, co).vectorize(c, LANES).unroll(x)
        sums.update().reorder(c, x, r.x, r.y, r.z).vectorize(c, LANES).unroll(x)
    return App(func, [source, *weights])


def depth_to_space() -> App:
    """Moves blocks of channels into the image, over one fused and re-split loop."""
    source, block, flat = image(3), hl.Param(hl.Int(32), "block"), hl.Var("flat")
    block.set_range(1, 8)
    channel = (c * block + y % block) * block + x % block
    shuffled = stage("shuffled", (x, y, c), source[x // block, y // block, channel])
    shuffled.fuse(y, c, flat).split(flat, yo, yi, 16, Tail.GuardWithIf).parallel(yo)
    shuffled.specialize(block == 2).split(x, xo, xi, 4, Tail.GuardWithIf).unroll(xi)
    return App(shuffled, [source, block])


BUILDERS = (gemv, gemm, gemm_gpu, max_pool, depthwise_conv, resnet_block, depth_to_space)
