"""Where a sum depends monotonically on a `min` or `max` inside it: what `rising` and `falling` match."""

from __future__ import annotations

from eqsat.engine.nodes import NONLINEAR, Atom, Store, Sum
from eqsat.terms import ops

_LARGEST = 64  # each choice costs a copy of the sum
_MOST_CHOICES = 24  # the outermost ones

Choice = tuple[Atom, bool]  # a min or max, and whether the sum rises with it


def monotone_operands(atom: Atom) -> tuple[Sum, ...]:
    """The leading operands that `atom` never falls with."""
    if atom.op is ops.MIN or atom.op is ops.MAX:
        return atom.args
    if atom.op is ops.FLOOR_DIV and not atom.args[1].items and atom.args[1].const > 0:
        return atom.args[:1]
    return ()


def is_searchable(value: Sum) -> bool:
    return sum(divmod(value.size, NONLINEAR)) <= _LARGEST


def choices(value: Sum) -> list[Choice]:
    if not is_searchable(value):
        return []
    found: dict[Choice, None] = {}
    queue = [(value, True)]
    for part, rises in queue:
        for atom, k in part.items:
            choice = (atom, rises == (k > 0))
            if atom.args and choice not in found and len(found) < 2 * _MOST_CHOICES:
                found[choice] = None
                queue += [(operand, choice[1]) for operand in monotone_operands(atom)]
    return [choice for choice in found if choice[0].op in (ops.MIN, ops.MAX)][:_MOST_CHOICES]


def replace(store: Store, value: Sum, choice: Choice, new: Sum) -> Sum:
    """`value` with `new` at the places where it moves with the choice's atom in the choice's direction."""
    done: dict[Choice, Sum] = {choice: new}

    def in_sum(part: Sum, rises: bool) -> Sum:
        parts = [
            (in_atom(atom, rises == (k > 0)) if atom.size >= choice[0].size else atom.alone, k)
            for atom, k in part.items
        ]
        same = all([changed is atom.alone for (changed, _), (atom, _) in zip(parts, part.items, strict=True)])
        return part if same else store.combine(parts, part.const)

    def in_atom(atom: Atom, rises: bool) -> Sum:
        if (atom, rises) not in done:
            changed = tuple([in_sum(operand, rises) for operand in monotone_operands(atom)])
            args = changed + atom.args[len(changed) :]
            done[atom, rises] = atom.alone if args == atom.args else store.apply(atom.op, args, atom.type)
        return done[atom, rises]

    return in_sum(value, True)
