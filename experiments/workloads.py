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
