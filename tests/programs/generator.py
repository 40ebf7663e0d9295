"""Random .stmt programs, small enough to run whole."""

from random import Random

PARAMETERS = ("a", "b", "c")


class Distinct(Random):
    """Makes programs in which no name is bound twice. In the others, names often shadow one another."""


def _name(rng):
    return f"t{rng.getrandbits(32)}" if isinstance(rng, Distinct) else rng.choice("tuva")


def inputs(rng):
    centre = rng.choice([0, 0, 2**31 - 9, -(2**31) + 9, 2**30, 2**28])
    return {name: rng.choice([0, centre, centre]) + rng.randint(-8, 8) for name in PARAMETERS}


def program(rng, loops_have_max=False):
    return "\n".join(_block(rng, list(PARAMETERS), 3, loops_have_max)) + "\n"


def _integer(rng, names, depth):
    if depth <= 0 or rng.random() < 0.15:
        return rng.choice(names[-4:]) if rng.random() < 0.75 else str(rng.randint(-3, 8))
    a, b, name = _integer(rng, names, depth - 1), _integer(rng, names, depth - 1), _name(rng)
    k = rng.choice([2, 2, 3, 4, 8, -2])
    forms = [
        *[lambda: f"({a} + {b})", lambda: f"({a} - {b})", lambda: f"min({a}, {b})", lambda: f"max({a}, {b})"]
        * 3,
        *[lambda: f"({a}*{k})", lambda: f"({a}/{k})", lambda: f"({a} + {k})"] * 2,
        lambda: f"({a} % {k})",
        lambda: f"({a}{rng.choice('*/%')}{b})",
        lambda: f"(int32)g[{a}]",
        lambda: f"int32(min(int64({a})*(int64){k}, int64({b})))",
        lambda: f"{rng.choice(['select', 'branch'])}({_condition(rng, names, depth - 1)}, {a}, {b})",
        lambda: f"(let {name} = {a} in {_integer(rng, [*names, name], depth - 1)})",
        lambda: rng.choice([f"h({a})", f"likely({a})", f"require({_condition(rng, names, 1)}, {a}, 0)"]),
    ]
    return rng.choice(forms)()


def _condition(rng, names, depth):
    if depth > 1 and rng.random() < 0.3:
        a, b = _condition(rng, names, depth - 1), _condition(rng, names, depth - 1)
        return rng.choice([f"({a} && {b})", f"({a} && {b})", f"({a} || {b})", f"!{a}"])
    relation = rng.choice(["<", "<", "<=", "<=", "==", "!="])
    return f"({_integer(rng, names, depth)} {relation} {_integer(rng, names, depth - 1)})"


def _block(rng, names, depth, loops_have_max):
    lines = []
    for _ in range(rng.randint(1, 3)):
        kind = rng.choice(["let", "let", "store", "assert", *["if", "loop", "loop"] * (depth > 0)])
        name = _name(rng)
        if kind == "let":
            lines.append(f"let {name} = {_integer(rng, names, 2)}")
            names = [*names, name]
        elif kind == "assert" and rng.random() < 0.4:
            lines.append(f"assert({_condition(rng, names, 1)}, {len(names)})")
        elif kind == "if":
            lines += [
                f"if ({_condition(rng, names, 2)}) {{",
                *_block(rng, names, depth - 1, loops_have_max),
                "} else {",
            ]
            lines += [*_block(rng, names, 0, loops_have_max), "}"]
        elif kind == "loop":
            extent = rng.choice(["0", "1", "4", *[f"min({_integer(rng, names, 1)}, 5)"] * 3])
            first = rng.choice(names) if loops_have_max else _integer(rng, names, 1)
            bound = f"{first} + ({extent} - 1)" if loops_have_max else extent
            lines.append(f"for ({name}, {first}, {bound}) {{")
            body = _block(rng, [*names, name], depth - 1, loops_have_max)
            if rng.random() < 0.4:
                index = f"({name}*{rng.choice([1, 1, 3, -2])}) + {rng.choice(names)}"
                guard = f"({index}) < {_integer(rng, names, 1)}"
                body = [f"if ({guard}) {{", *body, "}"]
            lines += [*body, "}"]
    return [*lines, f"f[{_integer(rng, names, 3)}] = {_integer(rng, names, 3)}"]
