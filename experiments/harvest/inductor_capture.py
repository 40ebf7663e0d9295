"""Records the index expressions of a real Inductor compile, as SymPy."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, NamedTuple
from unittest.mock import patch

import sympy
import torch
from torch._inductor import config, scheduler
from torch._inductor.graph import GraphLowering
from torch._inductor.virtualized import V

from experiments.harvest.inductor_models import MODELS


class Index(NamedTuple):
    expr: sympy.Expr  # as Inductor's own simplifier left it
    ranges: dict[sympy.Symbol, sympy.Expr]  # each loop variable runs from 0 up to, but not including, this
    facts: list[sympy.Basic]  # the lower bounds of the sizes, and the guards of this compile


def capture(name: str, dynamic: bool = True) -> list[Index]:
    """Every distinct index that Inductor hands to its CPU code generator for one of `MODELS`."""
    found: dict[tuple[Any, ...], Index] = {}
    simplifying_handler = scheduler.SimplifyIndexing

    def recording_handler(inner: Any, ranges: dict[sympy.Symbol, sympy.Expr]) -> Any:
        handler = simplifying_handler(inner, ranges)
        simplify = handler._simplify

        def record(index: sympy.Expr) -> sympy.Expr:
            left = simplify(index)
            if (key := (left, *ranges.items())) not in found:
                found[key] = _in_context(left, ranges)
            return left

        handler._simplify = record
        return handler

    model, shapes = MODELS[name]
    torch._dynamo.reset()
    with (
        patch.object(scheduler, "SimplifyIndexing", recording_handler),
        patch.object(GraphLowering, "compile_to_module", _generate_and_stop),
        config.patch(fx_graph_cache=False),  # a cached compile would skip the handler
        suppress(_Generated),
    ):
        torch.compile(model, dynamic=dynamic, fullgraph=True)(*map(torch.zeros, shapes))
    return list(found.values())


class _Generated(BaseException):
    """Ends a compile before the C++ compiler runs. PyTorch would wrap an `Exception`."""


def _generate_and_stop(graph: GraphLowering) -> None:
    graph.codegen()
    raise _Generated


def _in_context(index: sympy.Expr, ranges: dict[sympy.Symbol, sympy.Expr]) -> Index:
    sizes = V.graph.sizevars
    plain = sizes.remove_precomputed_replacements
    extents = {variable: plain(sympy.sympify(extent)) for variable, extent in ranges.items()}
    known = sizes.shape_env.var_to_range
    used = set().union(*(part.free_symbols for part in (plain(index), *extents.values()))) & known.keys()
    bounds = [sympy.Le(known[size].lower, size, evaluate=False) for size in sorted(used, key=str)]
    guards = dict.fromkeys(guard.expr for guard in sizes.shape_env.guards if guard.expr.free_symbols <= used)
    return Index(plain(index), extents, [*bounds, *guards])
