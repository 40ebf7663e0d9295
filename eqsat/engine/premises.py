"""Sets up a query's outermost context from its facts."""

from __future__ import annotations

from collections.abc import Iterable

from eqsat.engine.context import Context
from eqsat.engine.facts import Fact
from eqsat.engine.lets import Lets
from eqsat.engine.nodes import Atom, Sum, conjuncts
from eqsat.engine.workshop import Workshop
from eqsat.terms import ops
from eqsat.terms.types import BOOL


def root_context(workshop: Workshop, facts: Iterable[Fact]) -> Context:
    """A let becomes a definition, which costs the prover nothing unless the name comes up."""
    store, form = workshop.store, workshop.normaliser.form
    context = Context(workshop.clouds, Lets(store, workshop.opened))
    definitions = context.lets.definitions
    for fact in facts:
        name = form(fact.defines).items[0][0] if fact.defines else None
        if name is None or name in definitions:
            context.assume(conjuncts(form(fact.condition)))
            continue
        left, right = fact.condition.args
        definitions[name] = value = form(right if left is fact.defines else left)
        if name.type is BOOL:
            context.give_equality(store.add(name.alone, value, -1))
            context.give_equality(store.add(store.negation(name.alone), store.negation(value), -1))
        elif equality := form(fact.condition).atom:
            context.give_equality(equality.args[0])
    return context


def assume_defined(context: Context, value: Sum) -> bool:
    """Learns that no division in `value` is by zero where it is evaluated. Returns whether there was one.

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
