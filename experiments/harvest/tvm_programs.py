"""Scheduled TVM programs. Each takes four sizes, which may be numbers or symbols."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from tvm import prim, s_tir, te, topi


def _schedule(*tensors: Any) -> tuple[Any, Any]:
    """A schedule for the last tensor's computation, and that tensor's block."""
    schedule = s_tir.Schedule(te.create_prim_func(tensors))
    return schedule, schedule.get_sblock(tensors[-1].op.name)


def _flat(*tensors: Any, factors: tuple[int, ...] = (4, 32)) -> Any:
    """The usual schedule for element-wise work: inline, fuse every loop, and split the result."""
    schedule, block = _schedule(*tensors)
    while producers := schedule.get_producers(block):
        schedule.compute_inline(producers[0])
    schedule.split(schedule.fuse(*schedule.get_loops(block)), [None, *factors])
    return schedule


def transpose(n: Any, c: Any, h: Any, w: Any) -> Any:
    x = te.placeholder((n, c, h, w))
    return _flat(x, topi.transpose(x, (0, 2, 3, 1)))


def reshape_chain(n: Any, c: Any, h: Any, w: Any) -> Any:
    x = te.placeholder((n, c, h, w))
    turned = topi.transpose(topi.reshape(x, (n * c, h * w)), (1, 0))
    return _flat(x, topi.reshape(turned, (h, w * n, c)), factors=(16,))


def pack_channels(n: Any, c: Any, h: Any, w: Any) -> Any:
    x = te.placeholder((n, c * 4, h, w))
    packed = te.compute((n, c, h, w, 4), lambda i, o, y, z, k: x[i, o * 4 + k, y, z], name="packed")
    return _flat(x, packed, factors=(8, 8))


def pixel_shuffle(n: Any, c: Any, h: Any, w: Any) -> Any:
    x = te.placeholder((n, c * 4, h, w))
    return _flat(x, topi.nn.depth_to_space(x, 2, mode="CRD"), factors=(64,))


def concatenate(n: Any, c: Any, h: Any, w: Any) -> Any:
    a, b = te.placeholder((n, c, h * w)), te.placeholder((n, h, h * w))
    return _flat(a, b, topi.concatenate([a, b], axis=1))


def reflect_pad(n: Any, c: Any, h: Any, w: Any) -> Any:
    x = te.placeholder((n * c, h, w))
    return _flat(x, topi.nn.mirror_pad(x, (0, 2, 2), (0, 2, 2), mode="REFLECT"), factors=(8,))


def tile_and_flip(n: Any, c: Any, h: Any, w: Any) -> Any:
    x = te.placeholder((n * c, h, w))
    tiled = te.compute((n * c, 2 * h, 3 * w), lambda i, y, z: x[i, y % h, w - 1 - z % w], name="tiled")
    return _flat(x, tiled, factors=(6,))


def image_to_columns(n: Any, c: Any, h: Any, w: Any) -> Any:
    x = te.placeholder((n, c, h, w))
    padded = topi.nn.pad(x, (0, 0, 1, 1))

    def element(row: Any, tap: Any) -> Any:
        return padded[row // (h * w), tap // 9, row // w % h + tap // 3 % 3, row % w + tap % 3]

    return _flat(x, te.compute((n * h * w, c * 9), element, name="columns"), factors=(16,))


def blocked_layout(n: Any, c: Any, h: Any, w: Any) -> Any:
    """A temporary whose layout changes to 4x8 blocks between its producer and its consumer."""
    x = te.placeholder((n * h, c * w))
    doubled = te.compute(x.shape, lambda i, j: x[i, j] * 2, name="doubled")
    schedule, block = _schedule(x, te.compute(x.shape[::-1], lambda j, i: doubled[i, j], name="turned"))
    producer = schedule.get_sblock("doubled")
    schedule.transform_layout(
        producer, ("write", 0), lambda i, j: (i // 4, j // 8, i % 4, j % 8), pad_value=0.0
    )
    for each, factor in ((producer, 16), (block, 12)):
        schedule.split(schedule.fuse(*schedule.get_loops(each)), [None, factor])
    return schedule


def matmul(n: Any, c: Any, h: Any, w: Any) -> Any:
    """Two levels of tiles, with both operands staged through packed copies."""
    a, b, r = te.placeholder((n * h, c)), te.placeholder((c, w)), te.reduce_axis((0, c), "r")
    product = te.compute((n * h, w), lambda i, j: te.sum(a[i, r] * b[r, j], r), name="product")
    schedule, block = _schedule(a, b, product)
    i, j, k = schedule.get_loops(block)
    (i0, i1, i2), (j0, j1) = schedule.split(i, [None, 4, 4]), schedule.split(j, [None, 8])
    k0, k1 = schedule.split(k, [None, 4])
    schedule.reorder(i0, j0, k0, i1, k1, i2, j1)
    schedule.fuse(i0, j0)
    for operand in (0, 1):
        copy = schedule.cache_read(block, operand, "local")
        schedule.compute_at(copy, k0, preserve_unit_loops=True)
        schedule.split(schedule.fuse(*schedule.get_loops(copy)[-2:]), [None, 2, 3])
    return schedule


def conv2d(n: Any, c: Any, h: Any, w: Any) -> Any:
    x, kernel = te.placeholder((n, c, h, w)), te.placeholder((16, c, 3, 3))
    padded, three = topi.nn.pad(x, (0, 0, 1, 1)), prim.IntImm("int64", 3)
    r, dy, dx = (te.reduce_axis((prim.IntImm("int64", 0), extent)) for extent in (c, three, three))

    def element(i: Any, o: Any, y: Any, z: Any) -> Any:
        return te.sum(padded[i, r, y + dy, z + dx] * kernel[o, r, dy, dx], [r, dy, dx])

    schedule, block = _schedule(
        x, kernel, te.compute((n, prim.IntImm("int64", 16), h, w), element, name="sums")
    )
    schedule.compute_inline(schedule.get_producers(block)[0])
    batch, out, y, z, *window = schedule.get_loops(block)
    outs, places = schedule.split(out, [None, 4]), schedule.split(schedule.fuse(y, z), [None, 8])
    schedule.reorder(outs[0], places[0], *window, outs[1], places[1])
    schedule.fuse(batch, outs[0], places[0])
    schedule.split(schedule.fuse(*window), [None, 6])
    return schedule


def max_pool(n: Any, c: Any, h: Any, w: Any) -> Any:
    x = te.placeholder((n, c, h, w))
    schedule, block = _schedule(x, topi.nn.pool2d(x, (3, 3), (2, 2), (1, 1), (1, 1, 1, 1), "max"))
    schedule.compute_inline(schedule.get_producers(block)[0])
    loops = schedule.get_loops(block)
    schedule.split(schedule.fuse(*loops[:4]), [None, 32])
    schedule.unroll(schedule.fuse(*loops[4:]))
    return schedule


def stencil(n: Any, c: Any, h: Any, w: Any) -> Any:
    """A clamped blur whose first pass is computed for each tile of the second."""
    x = te.placeholder((n * h, c * w))
    rows, columns = x.shape
    across = te.compute(
        x.shape, lambda i, j: x[i, te.max(j - 1, 0)] + x[i, te.min(j + 1, columns - 1)], name="across"
    )
    down = te.compute((rows - 2, columns), lambda i, j: across[i, j] + across[i + 2, j], name="down")
    schedule, block = _schedule(x, down)
    (i0, i1), (j0, j1) = (schedule.split(loop, [None, 8]) for loop in schedule.get_loops(block))
    schedule.reorder(i0, j0, i1, j1)
    schedule.compute_at(schedule.get_sblock("across"), schedule.fuse(i0, j0))
    return schedule


def split_heads(n: Any, c: Any, h: Any, w: Any) -> Any:
    x = te.placeholder((n, h, c * w))
    heads = topi.transpose(topi.reshape(x, (n, h, c, w)), (0, 2, 1, 3))
    return _flat(x, topi.reshape(heads, (n * c, h * w)), factors=(2, 8))


def row_sums(n: Any, c: Any, h: Any, w: Any) -> Any:
    x = te.placeholder((n, h, w, c))
    schedule, block = _schedule(x, topi.sum(x, axis=(1, 2)))
    loops = schedule.get_loops(block)
    schedule.split(schedule.fuse(*loops[:2]), [None, 4])
    schedule.rfactor(schedule.split(schedule.fuse(*loops[2:]), [None, 16])[1], 0)
    return schedule


PROGRAMS: dict[str, Callable[..., Any]] = {
    program.__name__: program
    for program in (
        transpose, reshape_chain, pack_channels, pixel_shuffle, concatenate, reflect_pad, tile_and_flip,
        image_to_columns, blocked_layout, matmul, conv2d, max_pool, stencil, split_heads, row_sums,
    )
}  # fmt: skip
