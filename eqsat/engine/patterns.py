"""Compiles a rule's left side to an egglog query, and to the steps that read its bindings off a match.

The pattern is put in normal form too. egglog finds the atoms that it names and reports which it chose.
What is left of each sum is a linear equation in the pattern's variables, which the steps solve.
The steps take nothing on trust, since egglog 13 can report a false match of a large query.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from math import gcd

from eqsat.engine import monotone
from eqsat.engine.nodes import AS_FLOOR, Atom, Store, Sum, TooLarge, atoms_within, content
from eqsat.engine.normal import Normaliser, Special
from eqsat.engine.polynomials import Polynomials, factors
from eqsat.engine.prices import spelled_op
from eqsat.errors import EqsatError
from eqsat.language import marks
from eqsat.language.rule import is_literal_name
from eqsat.terms import ops
from eqsat.terms.ops import DIALECTS, Op
from eqsat.terms.term import Term, variables

MOST_CHOICES = 6


class Unmatchable(EqsatError):
    """A pattern from which the engine cannot work out every variable."""


def kind(atom: Atom) -> str:
    """The name of the table that holds atoms like this one."""
    arity = 2 if atom.op is ops.MUL else len(atom.args)
    return f"{atom.op.name}_{atom.type}_{arity}"


def views(store: Store, atom: Atom) -> list[tuple[Sum, ...]]:
    """The ways to read an atom's operands: either order, either sign, or a factor and the rest."""
    args = atom.args
    if atom.op is ops.MUL:
        pairs = [(args[i], store.product(args[:i] + args[i + 1 :])) for i in range(len(args))]
        return [*pairs, *[pair[::-1] for pair in pairs if len(args) > 2]]
    if not atom.op.commutes:
        return [args]
    return [args, args[::-1] if len(args) == 2 else (store.scale(args[0], -1),)]


class Reading:
    """The state of one match while its bindings are worked out."""

    __slots__ = ("bindings", "choices", "holes", "places", "polynomials", "store")

    def __init__(self, polynomials: Polynomials, places: list[Sum], choices: list[int]) -> None:
        self.polynomials = polynomials
        self.store = polynomials.store
        self.places = places  # what is left to explain at each place in the pattern
        self.choices = choices
        self.bindings: dict[Term, Sum] = {}
        self.holes: dict[Op, Special] = {}


Step = Callable[[Reading], object]  # returns something true if the match fails


@dataclass
class _Monomial:
    times: int
    names: list[Term]  # variables and literal names
    fixed: list[Sum]  # factors computed from literals, such as `c0 / c1`


@dataclass
class Pattern:
    """`query` has the root as `s0`; it is the sum that is just the atom, if the pattern is an atom."""

    root: str = ""  # the kind of root that it matches
    query: list[str] = field(default_factory=list)
    choices: list[str] = field(default_factory=list)
    tables: set[str] = field(default_factory=set)
    steps: list[Step] = field(default_factory=list)
    # The literals that are the coefficient of a term of the root, and which choice picks that term.
    scales: dict[Term, int] = field(default_factory=dict)
    place_count: int = 1
    partial: bool = False  # it matches any multiple of itself among other terms

    def read(self, polynomials: Polynomials, root: Sum, choices: list[int]) -> Reading | None:
        reading = Reading(polynomials, [root] * self.place_count, choices)
        try:
            for step in self.steps:
                if step(reading):
                    return None
        except (TooLarge, IndexError):  # the second, if a choice does not exist
            return None
        return reading


def compile_pattern(term: Term) -> Pattern:
    return _Compiler(term).pattern


class _Compiler:
    def __init__(self, term: Term) -> None:
        self.store = Store()
        self.polynomials = Polynomials(self.store)
        self.pattern = Pattern()
        self.equations: list[tuple[int, list[_Monomial]]] = []
        self.whole: dict[Term, int] = {}  # the variables that are all of some place
        self.bound: set[Term] = set()
        self.anchored: set[int] = set()  # the places where an atom was found, so that a variable may be zero
        form = self.polynomials.expand(Normaliser(self.store, {}, {}).form(term))
        atom = form.atom
        if atom and not atom.args:
            self.pattern.root = f"any_{atom.type}"
        elif atom and atom.op in (marks.RISING, marks.FALLING):
            self.pattern.root = "monotone"
        elif atom and atom.op.meaning and not self._monomial(atom, 1)[0].names:
            self.pattern.root = self._table(atom)
        else:
            self.pattern.root = "sum"
            self.pattern.partial = all(self._monomial(atom, k)[1] for atom, k in form.items)
        self._sum(form, 0)
        while self.equations:
            self.equations.sort(key=lambda equation: len(self._unknowns(*equation[1])))
            self._solve(*self.equations.pop(0))
        if missing := [name.value for name in variables(term) if name not in self.bound]:
            raise Unmatchable(f"{missing[0]} drops out of the left side, so nothing can match it")

    def _table(self, atom: Atom) -> str:
        # The engine holds Euclidean division by a positive literal as floor division.
        by_literal = atom.op in AS_FLOOR and _is_fixed(atom.args[1])
        return kind(atom) + ("_by_literal" if by_literal else "")

    def _place(self) -> int:
        self.pattern.place_count += 1
        return self.pattern.place_count - 1

    def _choice(self) -> int:
        if len(self.pattern.choices) == MOST_CHOICES:
            raise Unmatchable("the left side is too large to match")
        self.pattern.choices.append(f"i{len(self.pattern.choices)}")
        return len(self.pattern.choices) - 1

    def _monomial(self, atom: Atom, times: int) -> tuple[_Monomial, Atom | None]:
        """Splits one term of a pattern into a coefficient, and the atom that must be there, if any."""
        monomial = _Monomial(times, [], [])
        structural: list[Sum] = []
        for factor in factors(atom):
            inner = factor.atom
            if inner and not inner.args:
                monomial.names.append(inner.variable)
            else:
                (monomial.fixed if _is_fixed(factor) else structural).append(factor)
        free = [name for name in monomial.names if not is_literal_name(name)]
        if structural or len([name for name in free if name not in self.whole]) > 1:
            monomial.names = [name for name in monomial.names if name not in free]
            return monomial, self.store.product([*structural, *map(self.store.variable, free)]).atom
        return monomial, None

    def _sum(self, form: Sum, place: int) -> None:
        query, form = self.pattern.query, self.polynomials.expand(form)
        atom = form.atom
        if _is_fixed(form):
            query.append(f"(Literal s{place})")
        if atom and not atom.args:
            if self.whole.setdefault(atom.variable, place) != place:
                query.append(f"(= s{place} s{self.whole[atom.variable]})")
        elif atom and atom.op in (marks.RISING, marks.FALLING):
            return self._hole(atom, place)
        elif atom and self._monomial(atom, 1)[1] is atom:
            return self._atom(atom, place)
        rest = [_Monomial(form.const, [], [])] if form.const else []
        picked: list[int] = []
        # Atoms first: they bind variables, and `x * s` reads differently once s is bound.
        for atom, times in sorted(form.items, key=lambda item: _turn(item[0])):
            monomial, wanted = self._monomial(atom, times)
            if wanted is None:
                rest.append(monomial)
                continue
            inner, coefficient = self._pick(place)
            query += [f"(!= s{inner} s{other})" for other in picked]
            picked.append(inner)
            if not place and monomial.times == len(monomial.names) == 1 and not monomial.fixed:
                self.pattern.scales[monomial.names[0]] = len(self.pattern.choices) - 1
            self._atom(wanted, inner)
            if monomial.names or place or not self.pattern.partial:
                self.equations.append((coefficient, [monomial]))
        if picked and (place or not self.pattern.partial):
            self.pattern.steps.append(partial(_remove, place, picked))
        if place or not self.pattern.partial:
            self.equations.append((place, rest))
        if picked:
            self.anchored.add(place)

    def _pick(self, place: int) -> tuple[int, int]:
        """Has egglog choose one term of a sum. Returns the places of its atom and of its coefficient."""
        inner, coefficient, choice = self._place(), self._place(), self._choice()
        self.pattern.query.append(f"(Summand s{place} i{choice} s{inner})")
        self.pattern.steps.append(partial(_take_summand, place, choice, inner, coefficient))
        return inner, coefficient

    def _atom(self, atom: Atom, place: int) -> None:
        if atom.op.meaning is None:
            raise Unmatchable(f"{atom.op.name}(...) cannot stand at this place on a left side")
        operands = views(self.store, atom)[0]
        places = [self._place() for _ in operands]
        choice = self._choice() if atom.op.commutes else None
        view = f"view{place}" if choice is None else f"i{choice}"  # a constant would cost egglog its index
        self.pattern.tables.add(self._table(atom))
        self.pattern.query.append(
            f"({self._table(atom)} s{place} {view} {' '.join(f's{p}' for p in places)})"
        )
        self.pattern.steps.append(partial(_take_operands, atom.op, place, choice, places))
        pairs = sorted(zip(operands, places, strict=True), key=lambda pair: _size(pair[0]))
        for operand, inner in pairs:
            self._sum(operand, inner)

    def _hole(self, hole: Atom, place: int) -> None:
        atom = hole.args[0].atom
        if atom is None or atom.op not in (ops.MIN, ops.MAX):
            raise Unmatchable(f"{hole.op.name}(...) must hold a min or a max")
        inner, choice = self._place(), self._choice()
        self.pattern.tables.add("Within")
        self.pattern.query.append(f"(Within s{place} i{choice} s{inner} {int(hole.op is marks.RISING)})")
        self.pattern.steps.append(partial(_take_hole, hole.op, place, choice, inner))
        if not place:
            self.pattern.query.append(f"(!= s0 s{inner})")
        self._atom(atom, inner)

    def _unknowns(self, *monomials: _Monomial) -> list[Term]:
        inside = [atom for monomial in monomials for atom in atoms_within(*monomial.fixed)]
        names = [name for monomial in monomials for name in monomial.names]
        return [name for name in names + [a.variable for a in inside if not a.args] if name not in self.bound]

    def _solve(self, place: int, monomials: list[_Monomial]) -> None:
        """Adds the steps that solve `what is left at the place == the sum of the monomials`."""
        steps = self.pattern.steps
        if len(monomials) == 1 and monomials[0].times == 1 and not monomials[0].fixed:
            names = monomials[0].names
            if len(names) == 1 and names[0] not in self.bound:
                self.bound.add(names[0])
                steps.append(partial(_bind_literal if is_literal_name(names[0]) else _bind, place, names[0]))
                return

        def turn(monomial: _Monomial) -> tuple[bool, bool, bool]:
            unknowns = self._unknowns(monomial)
            is_bare = abs(monomial.times) == 1 and len(monomial.names) == 1 and not monomial.fixed
            return bool(unknowns), not all(map(is_literal_name, unknowns)), is_bare

        while monomials:
            monomials.sort(key=turn)
            monomial = monomials.pop(0)
            unknowns = sorted(self._unknowns(monomial), key=is_literal_name)
            if unknowns != sorted([n for n in monomial.names if n not in self.bound], key=is_literal_name):
                raise Unmatchable(f"cannot work out {unknowns[-1].value} from the left side")
            if len(unknowns) == 2 and is_literal_name(unknowns[1]) and not is_literal_name(unknowns[0]):
                self._bind_scale(place, unknowns.pop(), shared=bool(monomials))
            if len(unknowns) > 1:
                raise Unmatchable(f"cannot tell {unknowns[0].value} from {unknowns[1].value}")
            known = [self.store.variable(name) for name in monomial.names if name in self.bound]
            times = partial(_value, self.store.product([*known, *monomial.fixed]), monomial.times)
            self.bound.update(unknowns)
            if not unknowns:
                steps.append(partial(_subtract, place, times))
            elif is_literal_name(unknowns[0]):
                steps.append(partial(_bind_offset, place, unknowns[0], times))
            elif monomials and not known and not monomial.fixed and abs(monomial.times) == 1:
                inner, coefficient = self._pick_late(place)
                steps.append(partial(_bind_summand, place, unknowns[0], monomial.times, inner, coefficient))
            else:
                must_have_terms = bool(monomials) and place not in self.anchored
                steps.append(partial(_bind_quotient, place, unknowns[0], times, must_have_terms))
        steps.append(lambda reading: reading.places[place] is not reading.store.zero)

    def _pick_late(self, place: int) -> tuple[int, int]:
        """`_pick`, from the sum as it was before any term was removed from it."""
        places = self._pick(place)
        steps = self.pattern.steps
        removals = [i for i, step in enumerate(steps) if getattr(step, "args", ())[:1] == (place,)]
        steps.insert(removals[0], steps.pop())
        return places

    def _bind_scale(self, place: int, name: Term, shared: bool) -> None:
        """In `c0 * x`, c0 is the common factor; in `c0 * x + y`, it is the size of any one coefficient."""
        self.bound.add(name)
        source = self._pick_late(place)[1] if shared else place
        self.pattern.steps.append(partial(_bind_common_factor, source, name))


def _turn(atom: Atom) -> tuple[bool, int]:
    return atom.op is ops.MUL, -len(atoms_within(atom.alone))


def _is_fixed(form: Sum) -> bool:
    return all(
        atom.op.meaning if atom.args else is_literal_name(atom.variable) for atom in atoms_within(form)
    )


def _size(form: Sum) -> int:
    """Of two operands, the smaller binds the factors that they share. A literal's name adds nothing."""
    return sum(bool(atom.args) or not is_literal_name(atom.variable) for atom in atoms_within(form))


def _value(form: Sum, times: int, reading: Reading) -> Sum:
    """A part of the pattern whose variables are all bound."""
    store = reading.store
    parts = []
    for atom, k in form.items:
        if atom.args:
            value = store.apply(atom.op, [_value(arg, 1, reading) for arg in atom.args], atom.type)
        else:
            value = reading.bindings[atom.variable]
        if atom.alone is form and times == 1:
            return value
        parts.append((value, k * times))
    return store.combine(parts, form.const * times)


def _take_operands(op: Op, place: int, choice: int | None, inner: list[int], reading: Reading) -> bool:
    atom = reading.places[place].atom
    if atom is None or (atom.op is not op and spelled_op(atom, DIALECTS["halide"]) is not op):
        return True
    operands = atom.args if choice is None else views(reading.store, atom)[reading.choices[choice]]
    reading.places[inner[0] : inner[-1] + 1] = operands
    return len(operands) != len(inner)


def _take_summand(place: int, choice: int, inner: int, coefficient: int, reading: Reading) -> None:
    atom, times = reading.places[place].items[reading.choices[choice]]
    reading.places[inner], reading.places[coefficient] = atom.alone, reading.store.constant(times)


def _take_hole(op: Op, place: int, choice: int, inner: int, reading: Reading) -> bool:
    whole = reading.places[place]
    chosen = monotone.choices(whole)[reading.choices[choice]]
    reading.places[inner] = chosen[0].alone
    is_second = op in reading.holes  # one rule has one such function
    reading.holes[op] = partial(monotone.replace, reading.store, whole, chosen)
    return is_second or chosen[1] != (op is marks.RISING)


def _remove(place: int, picked: list[int], reading: Reading) -> bool:
    whole, gone = reading.places[place], [reading.places[inner] for inner in picked]
    kept = [item for item in whole.items if item[0].alone not in gone]
    reading.places[place] = reading.store.ordered_sum(kept, whole.const)
    return len(kept) + len(picked) != len(whole.items)


def _bind(place: int, name: Term, reading: Reading) -> None:
    reading.bindings[name] = reading.places[place]


def _bind_literal(place: int, name: Term, reading: Reading) -> object:
    value = reading.bindings[name] = reading.places[place]
    return value.items


def _bind_common_factor(place: int, name: Term, reading: Reading) -> bool:
    value = reading.places[place]
    common = gcd(content(value), value.const)
    reading.bindings[name] = reading.store.constant(common)
    return common <= 1


def _subtract(place: int, value: Callable[[Reading], Sum], reading: Reading) -> None:
    reading.places[place] = reading.store.add(reading.places[place], value(reading), -1)


def _bind_offset(place: int, name: Term, times: Callable[[Reading], Sum], reading: Reading) -> bool:
    whole, by = reading.places[place], times(reading)
    if by.items or not by.const or whole.const % by.const:
        return True
    reading.bindings[name] = reading.store.constant(whole.const // by.const)
    reading.places[place] = reading.store.ordered_sum(whole.items, 0)
    return False


def _bind_summand(place: int, name: Term, sign: int, inner: int, coefficient: int, reading: Reading) -> None:
    part = reading.store.scale(reading.places[inner], reading.places[coefficient].const)
    reading.bindings[name] = reading.store.scale(part, sign)
    reading.places[place] = reading.store.add(reading.places[place], part, -1)


def _bind_quotient(
    place: int, name: Term, times: Callable[[Reading], Sum], must_have_terms: bool, reading: Reading
) -> bool:
    divisor = times(reading)
    if divisor is reading.store.one:
        quotient, reading.places[place] = reading.places[place], reading.store.zero
    else:
        quotient, reading.places[place] = reading.polynomials.split(reading.places[place], divisor)
    reading.bindings[name] = quotient
    return must_have_terms and quotient is reading.store.zero
