"""The calls that only rules about fixed-width types may use."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial, reduce

from eqsat.language.marks import RULE_CALLS
from eqsat.terms import ops
from eqsat.terms.bits import WIDE_CALLS, WideOp
from eqsat.terms.calls import Call
from eqsat.terms.ops import Op
from eqsat.terms.term import Term, const, make
from eqsat.terms.typed import saturated
from eqsat.terms.typed_calls import named_type
from eqsat.terms.types import BOOL, INT, Type
from eqsat.terms.widths import FIXED


def _fits(type_: Type) -> Op:
    return WideOp(f"fits_{type_}", (INT, BOOL), lambda m, a: m.ite(type_.low <= a, a <= type_.high, False))


FITS = {type_: _fits(type_) for type_ in FIXED}
# `exceeds(T, x)` is always true, so no proof leans on it. The engine passes the rule over if x fits T.
EXCEEDS = {type_: WideOp(f"exceeds_{type_}", (INT, BOOL), lambda m, a: True) for type_ in FIXED}
# `clamped(x, low, high)` is one atom for all the ways to write a clamp, and bounds never shorten it.
CLAMPED = WideOp("clamped", (INT,) * 4, lambda m, a, low, high: m.ite(a < low, low, m.ite(a > high, high, a)))


def _about_type(name: str, build: Callable[..., Term], arity: int, variadic: bool = False) -> Call:
    return Call(lambda type_, *args: build(named_type(name, type_), *args), arity, variadic)


def _all_fit(type_: Type, *values: Term) -> Term:
    return reduce(partial(make, ops.AND), [make(FITS[type_], value) for value in values])


TYPED_RULE_CALLS = {
    **RULE_CALLS,
    **WIDE_CALLS,
    **{op.name: Call.of(op) for op in (*FITS.values(), *EXCEEDS.values(), CLAMPED)},
    "bits": _about_type("bits", lambda type_: const(type_.bits), 1),
    "lowest": _about_type("lowest", lambda type_: const(type_.low), 1),
    "highest": _about_type("highest", lambda type_: const(type_.high), 1),
    "fits": _about_type("fits", _all_fit, 2, variadic=True),
    "exceeds": _about_type("exceeds", lambda type_, x: make(EXCEEDS[type_], x), 2),
    "saturated": _about_type("saturated", lambda type_, x: saturated(x, type_), 2),
    "limited": _about_type("limited", lambda t, x: make(CLAMPED, x, const(t.low), const(t.high)), 2),
}
