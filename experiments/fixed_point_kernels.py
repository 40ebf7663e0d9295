"""Fixed-point kernels as people write them, with widening casts, and the same kernels regrouped.

A variable's first letter gives its type. No kernel overflows signed 32-bit arithmetic, so each means the
same to Halide and to eqsat. Run as a script, this prints them as a case file.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

from eqsat.terms import ops
from eqsat.terms.parser import parse
from eqsat.terms.printer import show
from eqsat.terms.term import Term, make, variables, walk
from eqsat.terms.types import type_named

_LETTERS = {"u8": "abcdefghi", "i8": "st", "u16": "uv", "i16": "pqr", "u32": "w", "i32": "k"}
TYPES = {
    f"{letter}{number}": type_named(name)
    for name, letters in _LETTERS.items()
    for letter in letters
    for number in ("", *range(25))
}


class Kernel(NamedTuple):
    name: str
    family: str
    variant: int  # 0 as written
    term: Term

    def case(self) -> dict[str, object]:
        types = {name.value: name.type.name for name in variables(self.term)}
        text = show(self.term, "halide")
        return {
            "id": f"{self.name}-{self.variant}",
            "app": self.family,
            "dialect": "halide",
            "expr": text,
            "types": types,
        }


def _dot(wide: str, letter: str, weights: Sequence[int]) -> str:
    """A weighted sum of numbered variables, in a wide type."""
    terms = [
        f"{'-' if weight < 0 else '+'} {wide}({letter}{number})" + f" * {abs(weight)}" * (abs(weight) != 1)
        for number, weight in enumerate(weights)
        if weight
    ]
    first = next(term for term in terms if term[0] == "+")
    terms.remove(first)
    return " ".join([first[2:], *terms])


def _outer(row: Sequence[int]) -> list[int]:
    return [a * b for a in row for b in row]


_SOBEL_X, _SOBEL_Y = [-1, 0, 1, -2, 0, 2, -1, 0, 1], [-1, -2, -1, 0, 0, 0, 1, 2, 1]
_SCHARR_X = [-3, 0, 3, -10, 0, 10, -3, 0, 3]
_ROW = "(u16({0}) + 2 * u16({1}) + u16({2}))".format
_DIV_255 = "let x = {} + 128 in u8((x + (x >> 8)) >> 8)".format
_YUV = "let y = (i32(a) - 16) * 298 in let cb = i32(b) - 128 in let cr = i32(c) - 128 in "


def _gradient(one: str, other: str) -> str:
    return f"absd({_ROW(*one)}, {_ROW(*other)})"


FAMILIES = {
    "blur": {
        "box2": "u8((u16(a) + u16(b)) / 2)",
        "box2_rounded": "u8((u16(a) + u16(b) + 1) / 2)",
        "box3": "u8((u16(a) + u16(b) + u16(c)) / 3)",
        "box3_reciprocal": "u8((u32(u16(a) + u16(b) + u16(c)) * 21846) >> 16)",
        "box5_wide": f"u8(({_dot('u32', 'a', [1] * 5)} + 2) / 5)",
        "box3x3": f"u8(({_dot('u16', 'a', [1] * 9)} + 4) / 9)",
        "box3_u16": "u16((u32(u0) + u32(u1) + u32(u2)) / 3)",
        "binomial3": f"u8(({_dot('u16', 'a', [1, 2, 1])} + 2) >> 2)",
        "binomial3_truncated": f"u8(({_dot('u16', 'a', [1, 2, 1])}) / 4)",
        "binomial4": f"u8(({_dot('u16', 'a', [1, 3, 3, 1])} + 4) / 8)",
        "binomial5": f"u8(({_dot('u16', 'a', [1, 4, 6, 4, 1])} + 8) >> 4)",
        "binomial5_in_int": f"u8(({_dot('i32', 'a', [1, 4, 6, 4, 1])} + 8) >> 4)",
        "binomial7": f"u8(({_dot('u16', 'a', [1, 6, 15, 20, 15, 6, 1])} + 32) >> 6)",
        "binomial5_u16": f"u16(({_dot('u32', 'u', [1, 4, 6, 4, 1])} + 8) / 16)",
        "gaussian3x3": f"u8(({_dot('u16', 'a', _outer([1, 2, 1]))} + 8) / 16)",
        "gaussian3x3_by_rows": f"u8(({_ROW(*'abc')} + 2 * {_ROW(*'def')} + {_ROW(*'ghi')} + 8) >> 4)",
        "gaussian5x5": f"u8(({_dot('u16', 'a', _outer([1, 4, 6, 4, 1]))} + 128) >> 8)",
        "six_tap_half_pixel": f"u8_sat(({_dot('i16', 'a', [1, -5, 20, 20, -5, 1])} + 16) >> 5)",
        "bicubic_half_pixel": f"u8(clamp(({_dot('i32', 'a', [-1, 9, 9, -1])} + 8) / 16, 0, 255))",
        "fir_q15": f"i16_sat(({_dot('i32', 'p', [3277, 9830, 9830, 3277])} + 16384) >> 15)",
    },
    "edges": {
        "sobel_x": _dot("i16", "a", _SOBEL_X),
        "sobel_x_in_int": f"i16({_dot('i32', 'a', _SOBEL_X)})",
        "sobel_magnitude": f"u8_sat(abs({_dot('i16', 'a', _SOBEL_X)}) + abs({_dot('i16', 'a', _SOBEL_Y)}))",
        "sobel_by_absd": f"u8(min({_gradient('abc', 'ghi')} + {_gradient('adg', 'cfi')}, 255))",
        "scharr_x": _dot("i16", "a", _SCHARR_X),
        "prewitt_x": f"i8_sat(({_dot('i16', 'a', [-1, 0, 1] * 3)}) / 4)",
        "laplacian": f"u8_sat({_dot('i16', 'a', [1, 1, -4, 1, 1])} + 128)",
        "sharpen": f"u8(clamp({_dot('i16', 'a', [-1, -1, 5, -1, -1])}, 0, 255))",
        "roberts": "u8(min(abs(i16(a) - i16(d)) + abs(i16(b) - i16(c)), 255))",
        "central_difference": "i8((i16(s) - i16(t)) >> 1)",
        "difference_by_select": "select(a > b, a - b, b - a)",
        "difference_by_order": "max(u, v) - min(u, v)",
        "sum_of_differences": " + ".join(f"abs(i16(a{n}) - i16(b{n}))" for n in range(4)),
        "squared_difference": "let x = i32(a) - i32(b) in w + u32(x * x)",
        "threshold": "select(abs(i16(a) - i16(b)) > 20, u8(255), u8(0))",
        "unsharp": "u8_sat(i16(a) + (((i16(a) - i16(b)) * 3 + 2) >> 2))",
    },
    "blending": {
        "add": "u8(min(u16(a) + u16(b), 255))",
        "subtract": "u8(max(i16(a) - i16(b), 0))",
        "add_in_int": "u8(clamp(i32(a) + i32(b), 0, 255))",
        "mix_audio": "i16(clamp(i32(p) + i32(q), -32768, 32767))",
        "mix_three": "i16_sat(i32(p) + i32(q) + i32(r))",
        "alpha_shift": "u8((u16(a) * u16(c) + u16(b) * u16(255 - c) + 128) >> 8)",
        "alpha_exact": "u8((u16(a) * u16(c) + u16(b) * (255 - u16(c)) + 127) / 255)",
        "alpha_two_shifts": _DIV_255("u16(a) * u16(c) + u16(b) * u16(255 - c)"),
        "multiply": _DIV_255("u16(a) * u16(b)"),
        "multiply_shift": "u8((u16(a) * u16(b)) >> 8)",
        "screen": "255 - u8((u16(255 - a) * u16(255 - b) + 128) >> 8)",
        "over": "u8_sat(u16(a) + ((u16(b) * u16(255 - c) + 128) >> 8))",
        "quarter": "u8((u16(a) * 3 + u16(b) + 2) >> 2)",
        "bilinear_upsample": f"u8(({_dot('u16', 'a', [9, 3, 3, 1])} + 8) / 16)",
        "lerp_q15": "i16_sat(i32(p) + ((i32(q) * i32(r) + 16384) >> 15))",
        "average_u16": "u16((u32(u) + u32(v) + 1) >> 1)",
        "average_i32": "i32((i64(k0) + i64(k1)) >> 1)",
        "linear_burn": "u8(max(i16(a) + i16(b) - 255, 0))",
    },
    "requantisation": {
        "q15_multiply": "i16(clamp((i32(p) * i32(q) + 16384) >> 15, -32768, 32767))",
        "q15_truncated": "i16_sat((i32(p) * i32(q)) >> 15)",
        "q31_multiply": "i32_sat((i64(k0) * i64(k1) + 1073741824) >> 31)",
        "q7_multiply": "i8_sat((i16(s) * i16(t) + 64) / 128)",
        "high_half": "i16((i32(p) * i32(q)) >> 16)",
        "high_half_u16": "u16((u32(u) * u32(v)) / 65536)",
        "scale_by_literal": "i16((i32(p) * 23170 + 16384) >> 15)",
        "to_u8": "u8_sat(i32((i64(k) * 1518500250 + 68719476736) >> 37) + 128)",
        "to_i8_relu": "i8(clamp((i32(p) * 77 + 512) >> 10, 0, 127))",
        "relu6": "u8(clamp((i32(p) + 8) >> 4, 0, 96))",
        "round_shift": "u8((u16(a) + 8) / 16)",
        "round_shift_i16": "i16((i32(p) + 32) >> 6)",
        "narrow_u16": "u8(min((u32(u) + 128) >> 8, 255))",
        "narrow_i32": "i16(max(min(k, 32767), -32768))",
        "quantised_add": "u8_sat((((i32(a) - 120) * 90 + (i32(b) - 131) * 77 + 64) >> 7) + 125)",
        "quantised_multiply": "u8_sat((((i32(a) - 128) * (i32(b) - 128) + 64) >> 7) + 128)",
        "dot4": " + ".join(f"i32(a{n}) * i32(s{n})" for n in range(4)),
        "accumulate": "w + u32(a) * u32(b) + u32(c) * u32(d)",
        "dequantise": "(i16(a) - 128) * 16",
    },
    "pooling": {
        "average2x2": "u8((u16(a) + u16(b) + u16(c) + u16(d) + 2) / 4)",
        "average2x2_i8": f"i8(({_dot('i16', 's', [1] * 4)} + 2) >> 2)",
        "average2x2_in_int": f"u8(({_dot('i32', 'a', [1] * 4)} + 2) / 4)",
        "average4x4": f"u8(({_dot('u16', 'a', [1] * 16)} + 8) >> 4)",
        "average2x2_u16": f"u16(({_dot('u32', 'u', [1] * 4)} + 2) >> 2)",
        "average_tree": "u8((((u16(a) + u16(b) + 1) >> 1) + ((u16(c) + u16(d) + 1) >> 1)) >> 1)",
        "max2x2": "u8(max(max(i32(a), i32(b)), max(i32(c), i32(d))))",
        "max_relu": "i8(max(max(i16(s0), i16(s1)), 0))",
        "min3": "min(min(u16(a), u16(b)), u16(c))",
        "median3": "u8(max(min(i16(a), i16(b)), min(max(i16(a), i16(b)), i16(c))))",
        "mid_range": "u8((u16(max(a, b)) + u16(min(c, d)) + 1) / 2)",
        "running_sum": "u + u16(a) - u16(b)",
        "sum_of_squares": "w + u32(a) * u32(a) + u32(b) * u32(b)",
    },
    "colour": {
        "grey": "u8((u16(a) * 77 + u16(b) * 150 + u16(c) * 29 + 128) >> 8)",
        "grey_q16": "u8((u32(a) * 19595 + u32(b) * 38470 + u32(c) * 7471 + 32768) >> 16)",
        "grey_quick": "u8((u16(a) + u16(b) * 2 + u16(c)) >> 2)",
        "luma": "u8(((66 * i32(a) + 129 * i32(b) + 25 * i32(c) + 128) >> 8) + 16)",
        "chroma_blue": "u8(((112 * i32(c) - 38 * i32(a) - 74 * i32(b) + 128) >> 8) + 128)",
        "chroma_red": "u8(((112 * i16(a) - 94 * i16(b) - 18 * i16(c) + 128) >> 8) + 128)",
        "to_red": _YUV + "u8(clamp((y + 409 * cr + 128) >> 8, 0, 255))",
        "to_green": _YUV + "u8(clamp((y - 100 * cb - 208 * cr + 128) >> 8, 0, 255))",
        "to_blue": _YUV + "u8_sat((y + 516 * cb + 128) >> 8)",
        "ycocg_green": "(2 * i16(b) - i16(a) - i16(c) + 2) >> 2",
        "pack565": "(u16(a >> 3) << 11) | (u16(b >> 2) << 5) | u16(c >> 3)",
        "expand5": "u8((u16(a & 31) * 527 + 23) >> 6)",
        "to_ten_bits": "u16(a) * 4 + u16(a) / 64",
        "white_balance": "u16(min((u32(u) * u32(v) + 512) >> 10, 65535))",
        "colour_matrix": f"u8_sat(({_dot('i32', 'p', [430, -120, -54])} + 128) >> 8)",
        "brightness": "u8(min(u16(a) + 40, 255))",
        "contrast": "u8(clamp((((i16(a) - 128) * 80) >> 6) + 128, 0, 255))",
        "demosaic_green": f"u8_sat(({_dot('i16', 'a', [4, 2, 2, 2, 2, -1, -1, -1, -1])} + 4) >> 3)",
    },
}


def kernels(variants: int = 2) -> Iterator[Kernel]:
    """Each kernel, and up to `variants` distinct regroupings of it."""
    for family, members in FAMILIES.items():
        for name, text in members.items():
            term, random = parse(text, "halide", TYPES), Random(name)
            forms = dict.fromkeys([term, *[regrouped(term, random) for _ in range(3 * variants)]])
            for variant, form in enumerate(list(forms)[: variants + 1]):
                yield Kernel(name, family, variant, form)


def regrouped(root: Term, random: Random) -> Term:
    """The same value, with the terms of each sum shuffled and bracketed anew, and other operands swapped."""
    new: dict[Term, Term] = {}
    for term in walk(root):
        args = [new[arg] for arg in term.args]
        if term.op.plain in (ops.ADD, ops.SUB):
            new[term] = _shuffled(_signed_terms(make(term.op, *args), 1), random)
        else:
            swaps = term.op.commutes and random.random() < 0.5
            new[term] = make(term.op, *(args[::-1] if swaps else args)) if args else term
    return new[root]


def _signed_terms(term: Term, sign: int) -> list[tuple[Term, int]]:
    if term.op.plain not in (ops.ADD, ops.SUB):
        return [(term, sign)]
    second = sign if term.op.plain is ops.ADD else -sign
    return _signed_terms(term.args[0], sign) + _signed_terms(term.args[1], second)


def _shuffled(parts: list[tuple[Term, int]], random: Random) -> Term:
    while len(parts) > 1:
        random.shuffle(parts)
        (a, a_sign), (b, b_sign) = sorted([parts.pop(), parts.pop()], key=lambda part: -part[1])
        parts.append((make(ops.ADD if a_sign == b_sign else ops.SUB, a, b), a_sign))
    return parts[0][0]


if __name__ == "__main__":
    for kernel in kernels():
        print(json.dumps(kernel.case()))
