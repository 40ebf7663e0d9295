from itertools import product

import pytest

from eqsat.smt.backend import ask_z3
from eqsat.smt.encode import Encoding
from eqsat.smt.formula import all_of, equal, negation
from eqsat.terms import ops
from eqsat.terms.evaluate import evaluate
from eqsat.terms.term import const, make, var
from eqsat.terms.types import BOOL, INT

PLAIN = [op for op in ops.OPS.values() if op.meaning and {*op.signature} <= {INT, BOOL, ops.ANY}]


@pytest.mark.parametrize("op", PLAIN, ids=str)
def test_z3_and_the_evaluator_agree(op):
    names = [
        var(name, BOOL if type_ is BOOL else INT)
        for name, type_ in zip("abcd", op.signature[:-1], strict=False)
    ]
    term = make(op, *names)
    encoded, differences = Encoding()(term), []
    for values in product(*[(False, True) if name.type is BOOL else (-7, -2, 0, 3, 6) for name in names]):
        value = evaluate(term, {name.value: v for name, v in zip(names, values, strict=True)})
        agrees = (
            negation(encoded.defined)
            if value is None
            else all_of([encoded.defined, equal(encoded.value, const(value))])
        )
        here = all_of(equal(name, const(v)) for name, v in zip(names, values, strict=True))
        differences.append(negation(all_of([here, negation(agrees)])))
    assert ask_z3(negation(all_of(differences)), 1_000_000).status == "unsat"
