"""What the prover is told about single atoms: conditions as numbers, and the lemmas stated `for` a term."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from eqsat.engine.nodes import Atom, Store, Sum
from eqsat.engine.normal import Normaliser, Special
from eqsat.engine.patterns import views
from eqsat.engine.polynomials import Polynomials
from eqsat.errors import EqsatError
from eqsat.language.marks import GIVEN
from eqsat.language.rule import Rule, conjuncts, is_literal_name
from eqsat.terms import ops
from eqsat.terms.ops import Op
from eqsat.terms.term import Term, const, var, variables
from eqsat.terms.types import BOOL, INT


def margin_name(store: Store, condition: Atom) -> Sum:
    """An integer variable that is not negative exactly where a boolean name is true."""
    name = condition.variable.value if condition.op is ops.VAR else condition.rank
    return store.variable(var(f"\0{name}"))


class TermLemma:
    """`claim if guard for op(x, y)`. With `given(0 <= f)`, it is stated again for each fact about x."""

    def __init__(self, rule: Rule) -> None:
        assert rule.trigger is not None
        self.rule, self.trigger = rule, rule.trigger
        premises = conjuncts(rule.guard)
        self.premises = [premise for premise in premises if premise.op is not GIVEN]
        givens = [premise.args[0] for premise in premises if premise.op is GIVEN]
        self.fact = givens[0].args[-1] if givens and givens[0].args[:1] == (const(0),) else None
        names = [*self.trigger.args, *([self.fact] if self.fact else [])]
        if (
            len(givens) != (self.fact is not None and givens[0].op is ops.LE)
            or any(name.op is not ops.VAR for name in names)
            or len(set(names)) != len(names)
            or not self.trigger.args
            or not set(names).issuperset(variables(rule.lhs, rule.guard))
        ):
            raise EqsatError(
                f"{rule.place}: {rule.name}: `for` takes one operator over distinct names,"
                " and the lemma may use only those and the f of one `given(0 <= f)`"
            )
        self.defines = rule.lhs.op is ops.EQ and rule.lhs.args[0] is self.trigger and not givens


class Theory:
    def __init__(
        self, lemmas: Sequence[TermLemma], polynomials: Polynomials, hints: dict[Op, Special]
    ) -> None:
        self.store = polynomials.store
        self.polynomials = polynomials
        self._hints = hints
        self._lemmas: dict[Op, list[TermLemma]] = {}
        for lemma in lemmas:
            self._lemmas.setdefault(lemma.trigger.op, []).append(lemma)
        self._definitions: dict[Atom, Sum | None] = {}
        self._conditions: dict[tuple[Atom, Sum | None], list[tuple[Sum, Sum]]] = {}
        self._margins: dict[Sum, Sum] = {}

    def margin(self, condition: Sum) -> Sum:
        """A number that is not negative exactly where the condition holds: `&&` is min, and `||` is max."""
        if condition not in self._margins:
            self._margins[condition] = self._margin(condition)
        return self._margins[condition]

    def _margin(self, condition: Sum) -> Sum:
        store = self.store
        if not condition.items:
            return store.constant(condition.const - 1)
        op, args = condition.items[0][0].op, condition.items[0][0].args
        if op is ops.LE:
            return args[0]
        if op is ops.EQ and len(args) == 1:
            return store.apply(ops.MIN, (args[0], store.scale(args[0], -1)), INT)
        if op is ops.NE and len(args) == 1:
            return store.apply(ops.MAX, (store.scale(args[0], 1, -1), store.scale(args[0], -1, -1)), INT)
        if op not in (ops.AND, ops.OR, ops.NOT, ops.EQ, ops.NE, ops.SELECT, ops.BRANCH):
            return margin_name(store, condition.items[0][0])
        margins = [self.margin(arg) for arg in args]
        if op is ops.AND or op is ops.OR:
            return store.apply(ops.MIN if op is ops.AND else ops.MAX, margins, INT)
        opposite = store.scale(margins[-1], -1, -1)
        if op is ops.NOT:
            return opposite
        arms = margins[1:] if op.arms else (margins[1], opposite) if op is ops.EQ else (opposite, margins[1])
        return store.apply(ops.SELECT, (args[0], *arms), INT)

    def operands(self, atom: Atom) -> list[Sum]:
        """The atom's operands, as numbers."""
        if atom.op.signature[0] is not BOOL:
            return list(atom.args)
        return [self.margin(atom.args[0]), *atom.args[1:]]

    def definition(self, atom: Atom) -> Sum | None:
        """A sum that the atom equals outright, so that it needs no slot."""
        if atom not in self._definitions:
            found = self.polynomials.expand(atom.alone)
            for lemma, instance in self._instances(atom, None):
                if found is atom.alone and lemma.defines and self._guard(lemma, instance) is self.store.true:
                    found = instance.form(lemma.rule.lhs.args[1])
            self._definitions[atom] = None if found is atom.alone else found
        return self._definitions[atom]

    def conditions(self, atom: Atom, fact: Sum | None = None) -> list[tuple[Sum, Sum]]:
        """Each lemma's guard and claim for the atom; with a fact `0 <= fact`, those that need one."""
        if (atom, fact) not in self._conditions:
            self._conditions[atom, fact] = [
                (guard, instance.form(lemma.rule.lhs))
                for lemma, instance in self._instances(atom, fact)
                if (guard := self._guard(lemma, instance)) is not self.store.false
            ]
        return self._conditions[atom, fact]

    def _instances(self, atom: Atom, fact: Sum | None) -> Iterator[tuple[TermLemma, Normaliser]]:
        for lemma in self._lemmas.get(atom.op, ()):
            if (lemma.fact is None) != (fact is None):
                continue
            # Taking each factor of a long product in turn would bring in every product of some of them.
            for operands in views(self.store, atom)[: 1 if len(atom.args) > 2 and fact is None else None]:
                bindings: dict[Term, Sum] = dict(zip(lemma.trigger.args, operands, strict=False))
                if any([value.items and is_literal_name(name) for name, value in bindings.items()]):
                    continue
                if lemma.fact and fact:
                    if not {inner for inner, _ in operands[0].items} & {inner for inner, _ in fact.items}:
                        continue
                    bindings[lemma.fact] = fact
                yield lemma, Normaliser(self.store, bindings, self._hints)

    def _guard(self, lemma: TermLemma, instance: Normaliser) -> Sum:
        guard = self.store.true
        for premise in lemma.premises:
            guard = self.store.apply(ops.AND, (guard, instance.form(premise)), BOOL)
        return guard
