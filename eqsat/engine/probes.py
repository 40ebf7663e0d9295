"""Moves sample points to the edges of a term. Random points miss a narrow clamp or a rare remainder."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from eqsat.engine.nodes import Store, Sum, atoms_within
from eqsat.engine.points import Points
from eqsat.engine.samples import POINTS, noise
from eqsat.terms import ops
from eqsat.terms.types import BOOL

_MOST_EDGES = 48
_COLUMNS = np.arange(POINTS)
_JITTER = np.array([0, 0, 0, 1, -1, 1, -1, 2, -2, 3, -3, 5, -5, 11, -11, 30, -30])
_STRIDES = np.array([1, -1, 64, -64, 5_040, -5_040, 1 << 20])


def _edges(store: Store, terms: Sequence[Sum]) -> list[Sum]:
    """Sums that are zero where a comparison, a min or a max switches, or where a remainder is zero."""
    edges = []
    for atom in atoms_within(*terms):
        if atom.op is ops.MIN or atom.op is ops.MAX:
            edges.append(store.add(atom.args[0], atom.args[1], -1))
        elif atom.op in (ops.LE, ops.EQ, ops.NE) and len(atom.args) == 1:
            edges.append(atom.args[0])
        elif atom.op is ops.FLOOR_MOD:
            edges.append(atom.alone)
    return [edge for edge in edges[:_MOST_EDGES] if edge.items]


def probes(points: Points, terms: Sequence[Sum]) -> Iterator[Points]:
    """Ever new points. At each step, every point picks an edge and slides to it along one variable."""
    edges = _edges(points.samples.store, terms)
    pairs = [
        (index, atom)
        for index, edge in enumerate(edges)
        for atom in atoms_within(edge)
        if not atom.args and atom.type is not BOOL
    ]
    names = {name: number for number, name in enumerate(dict.fromkeys([name for _, name in pairs]))}
    pair_edges = np.array([index for index, _ in pairs])
    pair_names = np.array([names[name] for _, name in pairs])
    step = 0
    while pairs:
        step += 1
        samples, chosen = points.samples, noise(1_009 * step) % len(pairs)
        edge, movers = pair_edges[chosen], pair_names[chosen] == np.arange(len(names))[:, None]
        starts = np.array([samples.of(name.alone) for name in names])
        stride = _STRIDES[noise(2_003 * step) % len(_STRIDES)]
        further = samples.moved(dict(zip(names, starts + movers * stride, strict=True)))
        gap = np.array([samples.of(value) for value in edges])[edge, _COLUMNS]
        rise = np.array([further.of(value) for value in edges])[edge, _COLUMNS] - gap
        slide = gap * stride // (rise + (rise == 0)) * (rise != 0)
        ends = starts + movers * (_JITTER[noise(3_001 * step) % len(_JITTER)] - slide)
        if points.facts:  # a point that breaks a fact goes back
            tried = points.moved(dict(zip(names, ends, strict=True)))
            ends = np.where(tried.valid | ~points.valid, ends, starts)
        points = points.moved(dict(zip(names, ends, strict=True)))
        yield points
