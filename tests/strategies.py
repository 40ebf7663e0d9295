"""Random terms and points for the property tests."""

from hypothesis import settings
from hypothesis import strategies as st

from eqsat.terms import ops
from eqsat.terms.calls import negate
from eqsat.terms.term import const, make, var
from eqsat.terms.types import BOOL

TYPES = {"p": BOOL, "q": BOOL}
ARITHMETIC = [ops.ADD, ops.SUB, ops.MUL, ops.MIN, ops.MAX, *sorted(ops.DIVISIONS, key=str)]
COMPARISONS = [ops.LT, ops.LE, ops.GT, ops.GE, ops.EQ, ops.NE]

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
numbers = st.integers(-9, 9) | st.sampled_from([16, 64, -(2**31), 2**64, 10**30])
points = st.fixed_dictionaries({**dict.fromkeys("xyz", numbers), **dict.fromkeys("pq", st.booleans())})


def integers(depth=3):
    leaves = st.sampled_from("xyz").map(var) | numbers.map(const)
    if not depth:
        return leaves
    inner = integers(depth - 1)
    return st.one_of(
        leaves,
        st.builds(make, st.sampled_from(ARITHMETIC), inner, inner),
        st.builds(make, st.sampled_from(ARITHMETIC), inner, numbers.map(const)),
        inner.map(negate),
        st.builds(make, st.just(ops.SELECT), conditions(depth - 1), inner, inner),
    )


def conditions(depth=3):
    leaves = st.sampled_from([var("p", BOOL), var("q", BOOL), const(True), const(False)])
    if not depth:
        return leaves
    inner, operand = conditions(depth - 1), integers(depth - 1)
    return st.one_of(
        leaves,
        st.builds(make, st.sampled_from(COMPARISONS), operand, operand),
        st.builds(make, st.sampled_from([ops.AND, ops.OR, ops.EQ, ops.NE]), inner, inner),
        st.builds(make, st.just(ops.NOT), inner),
    )


terms = integers() | conditions()
