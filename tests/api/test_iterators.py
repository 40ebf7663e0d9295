from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import eqsat
from eqsat.terms.evaluate import evaluate_all
from eqsat.terms.parser import parse
from eqsat.terms.term import walk


@pytest.mark.parametrize(
    ("index", "extents", "facts"),
    [
        ("i * 8 + j", {"i": "A", "j": 8}, []),
        ("i * 16 + j + base", {"i": "A", "j": 8}, []),
        ("(j * A + i) * C + k", {"i": "A", "j": "B", "k": "C"}, []),
        ("i * S + j", {"i": "A", "j": "B"}, ["B <= S"]),
        ("i * (B + 2) + j + 1", {"i": "A", "j": "B"}, []),
        ("(A - 1 - i) * B + (B - 1 - j)", {"i": "A", "j": "B"}, []),
        ("i * 4 + u * 4 + j", {"i": 3, "u": 1, "j": 4}, []),
        ("i * 8 + j", {"i": 3, "j": "B"}, ["j < 8"]),
        (("i", "i + j"), {"i": "A", "j": "B"}, []),
        (("f / B", "f % B"), {"f": "A * B"}, ["0 < B"]),
        (("f / (B * C)", "f / C % B", "f % C"), {"f": "N"}, ["0 < B", "0 < C"]),
        ("f % B * A + f / B", {"f": "A * B"}, ["0 < B"]),
        (("f / 12 % 2", "f % 12 / 4", "f % 4"), {"f": 24}, []),
        (("f / 4", "f % 8"), {"f": "N"}, []),
        (("(i * 6 + j) / 4", "(j + 2 * i) % 4"), {"i": "A", "j": 6}, []),
        ("i * (B - C) + j", {"i": "A", "j": "C - B"}, []),
        ("(i + shift) % N", {"i": "N"}, []),
        (("f / 4", "f % 4"), {"i": "A", "j": 6}, ["row == i * 6", "f == row + j"]),
    ],
)
def test_splits_and_fuses_are_one_to_one(index, extents, facts):
    assert eqsat.is_one_to_one(index, extents, facts)


@pytest.mark.parametrize(
    ("index", "extents", "facts"),
    [
        ("i * 7 + j", {"i": "A", "j": 8}, []),
        ("i * 8", {"i": "A", "j": 8}, []),
        ("i * S", {"i": 4}, ["0 <= S"]),
        ("i * A + j", {"i": "A", "j": "B"}, []),
        (("f / 12 % 2", "f % 12"), {"f": 25}, []),
        (("f / 8", "f % 4"), {"f": 16}, []),
        (("f / B", "f % B"), {"f": "N"}, []),
        ("i - f", {"i": 4}, ["g == i", "g == f"]),
        ("i * j", {"i": 4, "j": 4}, []),
    ],
)
def test_collisions_and_divisions_by_zero_are_not(index, extents, facts):
    assert not eqsat.is_one_to_one(index, extents, facts)


def test_the_dialect_says_what_a_remainder_is():
    assert eqsat.is_one_to_one(("(i - 3) / 4", "(i - 3) % 4"), {"i": 8}, dialect="halide")
    assert eqsat.is_one_to_one(("i / 4", "i % 4"), {"i": "N"}, dialect="trunc")
    assert not eqsat.is_one_to_one(("i / S", "i % S"), {"i": 8}, ["0 <= S"], dialect="halide")


def test_an_extent_needs_a_name():
    with pytest.raises(eqsat.EqsatError, match="name of its loop variable"):
        eqsat.is_one_to_one("i", {"i + 1": 4})


def fuse(digits):
    text = digits[0][0]
    for digit, extent in digits[1:]:
        text = f"({text}) * {extent} + {digit}"
    return text


def split(text, extents):
    below = [f"({' * '.join(map(str, extents[k + 1 :])) or 1})" for k in range(len(extents))]
    return [(f"({text}) / {low} % {extent}", extent) for low, extent in zip(below, extents, strict=True)]


@st.composite
def reshapes(draw, extents, layers):
    """Loops, and the indices that transposing and reshaping them a few times gives."""
    loops = {f"i{k}": extent for k, extent in enumerate(draw(extents))}
    digits = list(loops.items())
    for _ in range(draw(st.integers(1, layers))):
        digits = split(fuse(draw(st.permutations(digits))), draw(st.permutations(list(loops.values()))))
    digits = draw(st.permutations(digits))
    return loops, [fuse(digits)] if draw(st.booleans()) else [digit for digit, _ in digits]


def has_no_collision(indices, loops):
    terms = [parse(index) for index in indices]
    order = walk(*terms)
    points = [dict(zip(loops, values, strict=True)) for values in product(*map(range, loops.values()))]
    images = {tuple(map(evaluate_all(order, point).get, terms)) for point in points}
    return len(images) == len(points) and not any(None in image for image in images)


@settings(max_examples=8, derandomize=True, deadline=None)
@given(reshapes(st.lists(st.integers(2, 3), min_size=6, max_size=7), layers=2))
def test_reshapes_and_transposes_six_digits_deep(case):
    loops, indices = case
    assert has_no_collision(indices, loops)
    assert eqsat.is_one_to_one(indices, loops)


@settings(max_examples=3, derandomize=True, deadline=None)
@given(reshapes(st.just(list("ABCDEF")), layers=1))
def test_symbolic_reshapes_six_digits_deep(case):
    loops, indices = case
    assert eqsat.is_one_to_one(indices, loops)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(reshapes(st.lists(st.integers(1, 3), min_size=2, max_size=6), layers=1), st.data())
def test_it_never_says_yes_to_a_collision(case, data):
    loops, indices = case
    words = ", ".join(indices).split(" ")
    spot = data.draw(st.sampled_from([k for k, word in enumerate(words) if word.isdigit() or word == "+"]))
    words[spot] = "-" if words[spot] == "+" else str(int(words[spot]) + data.draw(st.sampled_from([-1, 1])))
    indices = " ".join(words).split(", ")
    assert has_no_collision(indices, loops) or not eqsat.is_one_to_one(indices, loops)
