"""Scopes, and the calls that run in them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from copy import copy
from typing import Any, Unpack

from eqsat.api import batch
from eqsat.api.expr import Expr, as_term
from eqsat.api.results import Proof, Simplification
from eqsat.api.settings import Options, Settings, load_settings
from eqsat.engine.facts import Facts
from eqsat.engine.query import Query
from eqsat.errors import EqsatError, SourceError
from eqsat.terms import ops
from eqsat.terms.ops import DEFAULT_DIALECT, dialect_named
from eqsat.terms.parser import parse
from eqsat.terms.term import Term, const, make, variables
from eqsat.terms.types import BOOL, INT, Type, type_named, widths_in_use

Source = str | Expr | Term | int
Case = Source | Mapping[str, Any] | Query
Sources = Source | Iterable[Source]
Types = Mapping[str, str | Type]

_REMEMBERED_FACTS = 50_000


class Declarations(Options, total=False):
    bools: Iterable[str]  # the names that are boolean
    types: Types


class Scope:
    """Facts that are read once and serve many queries, with the dialect and options to use."""

    def __init__(
        self,
        facts: Sources = (),
        dialect: str = DEFAULT_DIALECT,
        *,
        bools: Iterable[str] = (),
        types: Types | None = None,
        **options: Unpack[Options],
    ) -> None:
        self.settings: Settings = load_settings(**options)
        self.facts = Facts()
        self.types: Mapping[str, Type] = {}
        # Cases repeat their facts. For each text: its term, and the types that its names had.
        self._read_facts: dict[tuple[str, str], tuple[Term, list[str], list[Type | None]]] = {}
        self._extend(facts, dialect, bools, types)

    def assume(self, *facts: Sources, bools: Iterable[str] = (), types: Types | None = None) -> Scope:
        """A child scope in which these facts hold too. This scope is unchanged."""
        return copy(self)._extend([f for some in facts for f in listed(some)], self.dialect, bools, types)

    def simplify(self, expr: Case) -> Simplification:
        return self.simplify_many([expr])[0]

    def prove(self, goal: Case) -> Proof:
        return self.prove_many([goal])[0]

    def simplify_many(self, cases: Iterable[Case]) -> list[Simplification]:
        return batch.simplify((self.query(case) for case in cases), self.settings)

    def prove_many(self, cases: Iterable[Case]) -> list[Proof]:
        return batch.prove((self.query(case, BOOL) for case in cases), self.settings)

    def bounds(self, expr: Case) -> tuple[int | None, int | None]:
        """Constants that `expr` lies between, inclusive; None on a side where none was found."""
        return self.bounds_many([expr])[0]

    def bounds_many(self, cases: Iterable[Case]) -> list[tuple[int | None, int | None]]:
        return batch.bounds((self.query(case, INT) for case in cases), self.settings)

    def divisible(self, expr: Source, by: Source) -> bool:
        """Whether `expr` is shown to be a multiple of `by`."""
        value, divisor, zero = self.read(expr, INT), self.read(by, INT), const(0)
        leaves_nothing = make(ops.EQ, make(ops.FLOOR_MOD, value, divisor), zero)
        goal = make(ops.SELECT, make(ops.EQ, divisor, zero), make(ops.EQ, value, zero), leaves_nothing)
        return bool(self.prove(goal))

    def query(self, case: Case, expect: Type | None = None) -> Query:
        """Reads one case. A mapping is as in the case files, and adds its facts to this scope's."""
        if isinstance(case, Query):
            return case
        if not isinstance(case, Mapping):
            return Query(self.read(case, expect), self.facts, self.dialect)
        if not isinstance(expr := case.get("expr"), str | Expr | Term):
            raise EqsatError('a case needs an "expr", as text')
        dialect = _field(case, "dialect", str, "a name") or self.dialect
        facts = _field(case, "facts", list | tuple | str, "a list of conditions")
        bools = _field(case, "bools", list | tuple | set | frozenset, "a list of names")
        types = _field(case, "types", Mapping, "an object from names to types")
        scope = self
        if facts or bools or types or dialect != self.dialect:
            scope = self._copy()._extend(facts or (), dialect, bools or (), types)
        return Query(scope.read(expr, expect), scope.facts, dialect)

    def read(self, source: Source, expect: Type | None = None) -> Term:
        if isinstance(source, str):
            return parse(source, self.dialect, self.types, expect=expect)
        term = as_term(source)
        if widths_in_use():
            from eqsat.terms.typed import as_declared

            term = as_declared(term, self.types, expect)
        if expect and term.type is not expect:
            raise EqsatError(f"the expression must be {expect}, not {term.type}")
        return term

    def _copy(self) -> Scope:
        twin = object.__new__(Scope)
        twin.__dict__.update(self.__dict__)
        return twin

    __copy__ = _copy

    def _extend(self, facts: Sources, dialect: str, bools: Iterable[str], types: Types | None) -> Scope:
        self.dialect = dialect_named(dialect).name
        if bools or types:
            named = {k: v if isinstance(v, Type) else type_named(str(v)) for k, v in (types or {}).items()}
            self.types = {**self.types, **dict.fromkeys(map(str, listed(bools)), BOOL), **named}
        conditions = [self._read_fact(fact, number) for number, fact in enumerate(listed(facts), start=1)]
        if conditions:
            self.facts = Facts(conditions, self.facts)
        return self

    def _read_fact(self, fact: Source, number: int) -> Term:
        if not isinstance(fact, str):
            return self.read(fact, BOOL)
        known = self._read_facts.get((fact, self.dialect))
        if known and known[2] == [*map(self.types.get, known[1])]:
            return known[0]
        try:
            term = self.read(fact, BOOL)
        except SourceError as error:
            raise error.within(f"fact {number}") from None
        if len(self._read_facts) > _REMEMBERED_FACTS:
            self._read_facts.clear()
        names = [variable.value for variable in variables(term)]
        self._read_facts[fact, self.dialect] = term, names, [*map(self.types.get, names)]
        return term


def listed(sources: Sources) -> Iterable[Source]:
    return sources if isinstance(sources, Iterable) and not isinstance(sources, str) else [sources]


def _field(case: Mapping[str, Any], key: str, kind: Any, description: str) -> Any:
    value = case.get(key)
    if value is not None and not isinstance(value, kind):
        raise EqsatError(f'"{key}" must be {description}')
    return value


def simplify(
    expr: Source, facts: Sources = (), dialect: str = DEFAULT_DIALECT, **options: Unpack[Declarations]
) -> Simplification:
    """The cheapest form of `expr` found, equal to it wherever the facts hold and it is defined."""
    return Scope(facts, dialect, **options).simplify(expr)


def prove(
    goal: Source, facts: Sources = (), dialect: str = DEFAULT_DIALECT, **options: Unpack[Declarations]
) -> Proof:
    """Whether `goal` is always true, always false, or sometimes each, wherever the facts hold."""
    return Scope(facts, dialect, **options).prove(goal)


def simplify_many(
    cases: Iterable[Case],
    facts: Sources = (),
    dialect: str = DEFAULT_DIALECT,
    **options: Unpack[Declarations],
) -> list[Simplification]:
    """`simplify` for each case, in one run."""
    return Scope(facts, dialect, **options).simplify_many(cases)


def prove_many(
    cases: Iterable[Case],
    facts: Sources = (),
    dialect: str = DEFAULT_DIALECT,
    **options: Unpack[Declarations],
) -> list[Proof]:
    """`prove` for each case, in one run."""
    return Scope(facts, dialect, **options).prove_many(cases)


def bounds(
    expr: Source, facts: Sources = (), dialect: str = DEFAULT_DIALECT, **options: Unpack[Declarations]
) -> tuple[int | None, int | None]:
    """Constants that `expr` lies between, inclusive; None on a side where none was found."""
    return Scope(facts, dialect, **options).bounds(expr)


def divisible(
    expr: Source,
    by: Source,
    facts: Sources = (),
    dialect: str = DEFAULT_DIALECT,
    **options: Unpack[Declarations],
) -> bool:
    """Whether `expr` is shown to be a multiple of `by`."""
    return Scope(facts, dialect, **options).divisible(expr, by)
