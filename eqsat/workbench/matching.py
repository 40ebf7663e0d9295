"""Matches one rule's left side against another's, to tell when one covers the other."""

from __future__ import annotations

from collections.abc import Iterator

from eqsat.language.rule import is_literal_name
from eqsat.terms import ops
from eqsat.terms.term import Term, make, walk

Match = tuple[dict[Term, Term], list[Term]]  # what each name stands for, and equations that must hold


def is_constant(term: Term) -> bool:
    """Whether a rule's term has a known value once its `c0`, `c1`, ... are matched."""
    return all(is_literal_name(leaf) for leaf in walk(term) if leaf.op is ops.VAR)


def matches(pattern: Term, target: Term, commute: bool) -> Iterator[Match]:
    """The ways in which `pattern` matches whatever `target` matches."""
    stack: list[tuple[list[tuple[Term, Term]], Match]] = [([(pattern, target)], ({}, []))]
    while stack:
        pairs, (bound, equations) = stack.pop()
        if not pairs:
            yield bound, equations
            continue
        (part, found), rest = pairs[0], pairs[1:]
        literal = found.op is ops.CONST or is_literal_name(found)
        if part.type is not found.type:
            continue
        if part.args:
            if part.op is found.op:
                orders = [found.args[::-1]] * (commute and part.op.commutes) + [found.args]
                stack += [
                    ([*zip(part.args, args, strict=True), *rest], (bound, equations)) for args in orders
                ]
        elif part.op is ops.VAR and part not in bound:
            if literal or not is_literal_name(part):
                stack.append((rest, (bound | {part: found}, equations)))
        elif (wanted := bound.get(part, part)) is found:
            stack.append((rest, (bound, equations)))
        elif literal and is_constant(wanted):
            stack.append((rest, (bound, [*equations, make(ops.EQ, wanted, found)])))
