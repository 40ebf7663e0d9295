"""Sets up a query's outermost context from its facts."""

from __future__ import annotations

from collections.abc import Iterable

from eqsat.engine.context import Context
from eqsat.engine.facts import Fact
from eqsat.engine.nodes import Atom, Sum, conjuncts
from eqsat.engine.theory import margin_name
from eqsat.engine.workshop import Workshop
from eqsat.terms import ops
from eqsat.terms.types import BOOL


def root_context(workshop: Workshop, facts: Iterable[Fact]) -> Context:
    """A let becomes a definition, which costs the prover nothing unless the name comes up."""
    store, form = workshop.store, workshop.normaliser.form
    context = Context(store)
    for fact in facts:
        name = form(fact.defines).items[0][0] if fact.defines else None
        key = margin_name(store, name).items[0][0] if name and name.type is BOOL else name
        if name is None or key is None or key in context.definitions:
            context.assume(conjuncts(form(fact.condition)))
            continue
        left, right = fact.condition.args
        value = form(right if left is fact.defines else left)
        if any([atom is name for atom, _ in value.items]):
            context.assume(conjuncts(form(fact.condition)))
            continue
        context.definitions[key] = workshop.theory.margin(value) if name.type is BOOL else value
        context.give_equality(store.add(name.alone, value, -1))
        if name.type is BOOL:
            context.give_equality(store.add(store.negation(name.alone), store.negation(value), -1))
    return context


def assume_defined(context: Context, value: Sum) -> bool:
    """Learns that no division which `value` is sure to evaluate divides by zero. Returns whether there was one.

    An answer has to be right only where the input is defined.
    """
    store, learnt = context.store, False
    seen: set[tuple[Context, Atom]] = set()
    stack = [(context, value)]
    while stack:
        place, part = stack.pop()
        for atom, _ in part.items:
            if not atom.args or (place, atom) in seen:
                continue
            seen.add((place, atom))
            if atom.op.defined and atom.op in ops.DIVISIONS and atom.args[1].items:
                place.assume(conjuncts(store.is_zero(atom.args[1], ops.NE)))
                learnt = True
            stack += [(arm, arg) for i, arg in enumerate(atom.args) if (arm := place.arm(atom, i))]
    return learnt
