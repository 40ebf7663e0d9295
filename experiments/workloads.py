"""Generated inputs of a chosen size. Another seed gives other names and constants, so no cache can help."""

from __future__ import annotations

from random import Random


def expression(operators: int, seed: int) -> str:
    """A sum of clamped and split indices over `i`, `j` and `n`, with about this many operators."""
    random = Random(seed)
    parts = []
    for _ in range(max(1, operators // 5)):
        tile, shift = 2 ** random.randint(2, 6), random.randint(1, 10_000)
        shapes = (
            f"min(i * {tile} + j, n + {shift})",
            f"(i * {4 * tile} + j + {shift}) / {tile}",
            f"max(j - {shift}, 0) * {tile} % n",
            f"select(i < n + {shift}, j, i - {tile})",
        )
        parts.append(random.choice(shapes))
    return " + ".join(parts)


def goal(operators: int, seed: int) -> str:
    return f"0 <= {expression(operators, seed)}"


LOOP_FACTS = ["0 <= i", "i < n", "0 <= j", "j < 4", "n % 4 == 0"]


def unrelated_facts(count: int, seed: int = 0) -> list[str]:
    """Facts that share no variable with `expression`."""
    random = Random(seed)
    return [f"u{seed}_{k} < u{seed}_{k + 1} + {random.randint(0, 99)}" for k in range(count)]


def related_facts(count: int, seed: int = 0) -> list[str]:
    """A tree of bounds that hangs from `n`, so that every fact is connected to `expression`."""
    random = Random(seed)
    names = ["n", *(f"r{seed}_{k}" for k in range(count))]
    return [f"{names[k // 2]} <= {names[k + 1]} + {random.randint(0, 99)}" for k in range(count)]


def kernel(parts: int, seed: int) -> str:
    """Widened fixed-point arithmetic on the 8-bit `a` and `b`."""
    random = Random(seed)
    shapes = ("u8((u16(a) + u16(b ^ {}) + 1) / 2)", "u8(min(u16(a ^ {}) + u16(b), 255))")
    return " ^ ".join(random.choice(shapes).format(random.randint(1, 255)) for _ in range(parts))


def intrinsics(parts: int, seed: int) -> str:
    random = Random(seed)
    names = ("rounding_halving_add", "saturating_add", "absd")
    return " ^ ".join(f"{random.choice(names)}(a, b ^ {random.randint(1, 255)})" for _ in range(parts))


def rules(count: int, seed: int) -> str:
    """A file of sound rules."""
    shifts = Random(seed).sample(range(1, 10**6), count)
    return "".join(
        f"shift-{k}: min(x * c0 + {k}, y * c0 + {k}) => min(x, y) * c0 + {k} if c0 > 0\n" for k in shifts
    )


def statement(loops: int, seed: int) -> str:
    """A Halide statement with this many clamped loop nests."""
    nests = "".join(
        f"for (i, 0, n/8) {{\n for (j, 0, 8) {{\n"
        f"  out[(i*8) + j] = in[max(min(((i*8) + j) + {k}, n + {k}), 0)]\n }}\n}}\n"
        for k in Random(seed).sample(range(10**6), loops)
    )
    return f"module name=f, target=x86-64-linux\nexternal func f (in, out, n) {{\n{nests}}}\n"


def loop_nests(loops: int, seed: int) -> str:
    """An MLIR function with this many delinearised loop nests."""
    nests = "".join(
        f"affine.for %i = 0 to {k} {{ affine.for %j = 0 to 8 {{\n"
        f"  affine.store %v, %A[(%i * 8 + %j) floordiv 8 + {k}, (%i * 8 + %j) mod 8]"
        " : memref<?x8xf32>\n} }\n"
        for k in Random(seed).sample(range(2, 10**6), loops)
    )
    return f"func.func @f(%A: memref<?x8xf32>, %v: f32) {{\n{nests}return\n}}\n"
