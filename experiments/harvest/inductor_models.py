"""PyTorch programs whose loops are mostly index arithmetic. Each has the shapes of its example inputs."""

from __future__ import annotations

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional


def flatten_transposed(x: Tensor) -> Tensor:
    return x.transpose(0, 2).flatten() + x.flatten()


def reshape_twice(x: Tensor) -> Tensor:
    a, b, c = x.shape
    return x.permute(1, 2, 0).reshape(a * c, b).t().reshape(c, a, b) + 1


def pixel_shuffle(x: Tensor) -> Tensor:
    return functional.pixel_shuffle(x, 2).relu().flatten(2).transpose(1, 2).contiguous()


def shuffle_round_trip(x: Tensor) -> Tensor:
    return functional.pixel_unshuffle(functional.pixel_shuffle(x, 2) * 2, 2) + x


def space_to_depth(x: Tensor) -> Tensor:
    return functional.pixel_unshuffle(x, 2).permute(0, 2, 3, 1).flatten(1) * 2


def channel_shuffle(x: Tensor) -> Tensor:
    n, c, h, w = x.shape
    mixed = x.view(n, 4, c // 4, h, w).transpose(1, 2).reshape(n, c, h, w)
    return torch.cat([mixed[:, : c // 2] + x[:, c // 2 :], mixed[:, c // 2 :].relu()], dim=1)


def attention(qkv: Tensor) -> Tensor:
    batch, length, width = qkv.shape
    q, k, v = qkv.view(batch, length, 3, 4, width // 12).permute(2, 0, 3, 1, 4)
    hidden = torch.ones(length, length, dtype=torch.bool).triu(1)
    weights = (q @ k.transpose(-1, -2)).masked_fill(hidden, -1e9).softmax(-1)
    return (weights @ v).transpose(1, 2).reshape(batch, length, -1) + qkv[..., : width // 3]


def grouped_query_attention(q: Tensor, kv: Tensor) -> Tensor:
    shared = kv.repeat_interleave(4, dim=1)
    weights = (q.unsqueeze(3) * shared.unsqueeze(2)).sum(-1).softmax(-1)
    return (weights @ shared).transpose(1, 2).flatten(2) * 2


def window_attention(x: Tensor) -> Tensor:
    n, h, w, c = x.shape
    tiles = x.roll((-2, -2), (1, 2)).view(n, h // 4, 4, w // 4, 4, c).transpose(2, 3).reshape(-1, 16, c)
    back = tiles.softmax(1).view(n, h // 4, w // 4, 4, 4, c).transpose(2, 3).reshape(n, h, w, c)
    return back.roll((2, 2), (1, 2)) + x


def rotary_embedding(x: Tensor) -> Tensor:
    pairs = x.transpose(1, 2).unflatten(-1, (-1, 2))
    turned = torch.stack([-pairs[..., 1], pairs[..., 0]], dim=-1).flatten(-2)
    return turned.transpose(1, 2).flatten(2) + x.flatten(2)


def relative_positions(x: Tensor) -> Tensor:
    heads, length, _ = x.shape
    return functional.pad(x, (1, 0)).view(heads, length + 1, length)[:, 1:] + x


def patch_embedding(x: Tensor) -> Tensor:
    patches = x.unfold(2, 4, 4).unfold(3, 4, 4).permute(0, 2, 3, 1, 4, 5).flatten(3).flatten(1, 2)
    return functional.layer_norm(patches, patches.shape[-1:])


def group_norm(x: Tensor) -> Tensor:
    return functional.group_norm(x.permute(0, 3, 1, 2), 4).flatten(2).relu()


def max_pool(x: Tensor) -> Tensor:
    return functional.max_pool2d(x, 3, stride=2, padding=1).flatten(1) + 1


def average_pool(x: Tensor) -> Tensor:
    return functional.avg_pool2d(functional.pixel_shuffle(x, 2), 3, stride=2, padding=1, ceil_mode=True)


def adaptive_pool(x: Tensor) -> Tensor:
    return functional.adaptive_avg_pool2d(x, (5, 4)).flatten(1) * 2


def tile_and_fold(x: Tensor) -> Tensor:
    return x.repeat(2, 3).flip(1).reshape(6, -1).sum(0)


def image_to_columns(x: Tensor) -> Tensor:
    return functional.unfold(x, 2, stride=2).transpose(1, 2).flatten(0, 1) + 1


_EXAMPLES: dict[Callable[..., Tensor], list[tuple[int, ...]]] = {
    flatten_transposed: [(5, 6, 7)],
    reshape_twice: [(5, 6, 7)],
    pixel_shuffle: [(3, 20, 6, 7)],
    shuffle_round_trip: [(3, 20, 6, 7)],
    space_to_depth: [(3, 5, 12, 14)],
    channel_shuffle: [(3, 24, 5, 7)],
    attention: [(3, 7, 96)],
    grouped_query_attention: [(3, 8, 7, 16), (3, 2, 7, 16)],
    window_attention: [(3, 8, 12, 5)],
    rotary_embedding: [(3, 7, 5, 16)],
    relative_positions: [(3, 7, 7)],
    patch_embedding: [(5, 3, 16, 24)],
    group_norm: [(3, 5, 7, 24)],
    max_pool: [(3, 5, 13, 18)],
    average_pool: [(3, 20, 6, 7)],
    adaptive_pool: [(3, 6, 13, 11)],
    tile_and_fold: [(5, 7)],
    image_to_columns: [(3, 5, 8, 12)],
}
MODELS = {model.__name__: (model, shapes) for model, shapes in _EXAMPLES.items()}
