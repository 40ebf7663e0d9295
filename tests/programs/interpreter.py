"""Runs a .stmt file's control flow and addresses, and records what it loads, stores, calls and asserts.

It looks names up by their spelling, and shares no arithmetic with eqsat. Data is made up: a load gives a hash
of its address, and floats are small integers. So iterations are independent, and long loops can be sampled.
"""

import operator
import zlib
from collections import ChainMap
from dataclasses import dataclass, field

from eqsat.programs.stmt import ir
from eqsat.programs.stmt.reader import read_stmt


class Overflow(Exception):
    """Signed 32- or 64-bit arithmetic overflowed, which Halide leaves undefined."""


class _AssertFailed(Exception):
    pass


def _mod(a, b):
    return a % abs(b) if b else 0


OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": lambda a, b: (a - _mod(a, b)) // b if b else 0,
    "%": _mod,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "&&": lambda a, b: bool(a and b),
    "||": lambda a, b: bool(a or b),
    "!": operator.not_,
    "min": min,
    "max": max,
    "select": lambda c, a, b: a if c else b,
}
KNOWN_CALLS = {"abs": abs, "likely": lambda a: a}


def made_up(*key):
    return zlib.crc32(repr(key).encode()) % 61


def wrapped(value, type_):
    if not isinstance(value, int) or type_.code == "handle":
        return value
    if type_.code == "int":
        half = 1 << type_.bits - 1
        return (value + half) % (2 * half) - half
    return value % (1 << type_.bits) if type_.code == "uint" else value % 251


@dataclass
class Buffer:
    shape: list  # [min, extent, stride] for each dimension
    type: int = 0
    is_query: bool = False


@dataclass
class Run:
    """`strict` raises Overflow where the other kind of run wraps."""

    module: object
    inputs: dict
    strict: bool = False
    loops_have_max: bool = False
    notes_loads: bool = True
    whole_loops: object = None  # the counters whose loops are not sampled; None for all
    events: list = field(default_factory=list)
    accesses: list = field(default_factory=list)
    steady: dict = field(default_factory=dict)  # the names bound outside every loop
    loads: list = field(default_factory=list)
    depth: int = 0

    def __post_init__(self):
        self.functions = {f"::{function.name}": function for function in self.module.functions}
        try:
            self.block(self.module.functions[-1].body, dict(self.inputs))
            self.note("end")
        except _AssertFailed:
            pass

    def note(self, *event):
        """The loads between two effects have no order."""
        self.events.append((sorted(self.loads) if self.notes_loads else [], *event))
        self.loads = []

    def block(self, body, outside):
        names = dict(outside)
        for statement in body:
            exprs = statement.exprs
            match statement.kind:
                case "let":
                    names[statement.symbol.spelling] = value = self.value(exprs[0], names)
                    if not self.depth:
                        self.steady.setdefault(statement.symbol.spelling, value)
                case "assert":
                    self.require(*exprs, names)
                case "store":
                    places = self.places(exprs[0], names, writes=True)
                    value = self.value(exprs[1], names)
                    values = value if isinstance(value, list) else [value] * len(places)
                    stored = [pair for pair in zip(places, values, strict=False) if pair[0] is not None]
                    self.note("store", exprs[0].symbol.spelling, stored)
                case "if":
                    self.block(statement.blocks[0 if self.value(exprs[0], names) else 1], names)
                case "loop":
                    first, bound = [self.value(node, names) for node in exprs]
                    end = bound + 1 if self.loops_have_max else self.fitted(first + bound, exprs[0].type)
                    self.loop(statement.symbol.spelling, first, end, statement.blocks[0], names)
                case _:
                    values = [self.value(node, names) for node in exprs]
                    if statement.kind == "allocate":
                        names[statement.symbol.spelling] = 1
                        self.note("allocate", values)
                    for inner in statement.blocks:
                        self.block(inner, names)

    def loop(self, counter, first, end, body, names):
        values = range(first, end)
        if self.whole_loops is not None and counter not in self.whole_loops and len(values) > 2:
            values = [first, *[values[len(values) // 2]] * (self.depth < 2), end - 1]
        assert len(values) < 10_000, "a loop has run away"
        self.depth += 1
        for value in values:
            self.block(body, {**names, counter: value})
        self.depth -= 1

    def require(self, condition, message, names):
        if not self.value(condition, names):
            self.note("assert", self.value(message, names))
            raise _AssertFailed

    def places(self, access, names, writes):
        """The index of each lane; None where its predicate is off."""
        wanted = self.value(access.args[1], names) if len(access.args) == 2 else True
        lanes = max(access.args[0].type.lanes, 1)
        wanted = wanted if isinstance(wanted, list) else [wanted] * lanes
        if not any(wanted):
            return [None] * len(wanted)
        index = self.value(access.args[0], names)
        index = index if isinstance(index, list) else [index]
        places = [place if on else None for place, on in zip(index, wanted, strict=True)]
        self.accesses += [(access.symbol.spelling, writes, place) for place in places if place is not None]
        return places

    def fitted(self, value, type_):
        result = wrapped(value, type_)
        if result != value and self.strict and type_.code == "int" and type_.bits >= 32:
            raise Overflow
        return result

    def value(self, node, names):
        kind = node.kind
        if kind == "name":
            return names[node.symbol.spelling] if node.symbol.spelling in names else self.free(node)
        if kind == "int":
            return node.value
        if kind == "literal":
            return made_up(node.text)
        if kind == "let":
            bound = {node.symbol.spelling: self.value(node.args[0], names)}
            if not self.depth:
                self.steady = bound | self.steady
            return self.value(node.args[1], ChainMap(bound, names))
        if kind == "load":
            buffer, places = node.symbol.spelling, self.places(node, names, writes=False)
            self.loads += [(buffer, place) for place in places if place is not None]
            values = [made_up(buffer, place) for place in places]
            return values if len(values) > 1 else values[0]
        if node.is_branch:
            return self.branch(node.args, names)
        if node.calls("require"):
            self.require(node.args[0], node.args[2], names)
            return self.value(node.args[1], names)
        args = [self.value(arg, names) for arg in node.args]
        if kind in OPERATORS:
            return lanewise(lambda *a: self.fitted(OPERATORS[kind](*a), node.type), args)
        if kind == "cast":
            return lanewise(lambda a: wrapped(1 if isinstance(a, Buffer) else a, node.type), args)
        if kind == "broadcast":
            return as_list(args[0]) * int(node.text[1:])
        if kind == "ramp":
            steps = list(zip(as_list(args[0]), as_list(args[1]), strict=True))
            return [self.fitted(a + b * lane, node.type) for lane in range(args[2]) for a, b in steps]
        return self.call(node, args)

    def free(self, node):
        spelling = node.symbol.spelling
        assert node.type.code == "handle", f"{spelling} is not in scope"
        return self.functions.get(spelling, 1)

    def branch(self, args, names):
        for condition, arm in zip(args[::2], args[1::2], strict=False):
            taken = self.value(condition, names)
            if isinstance(taken, list) and len(set(taken)) > 1:
                arms = [self.value(other, names) for other in args[1:]]
                return lanewise(OPERATORS["select"], [taken, *arms, 0][:3])
            if as_list(taken)[0]:
                return self.value(arm, names)
        return self.value(args[-1], names) if len(args) % 2 else 0

    def call(self, node, args):
        name = node.text
        if name == "make_struct":
            return tuple(args)
        if name == ir.UNPACK:
            assert len(args[0]) == len(args[1]), "a closure does not match its prototype"
            return args[0][args[2]]
        if name == "halide_do_par_for":
            function, first, extent, closure = args
            _, counter, argument = [parameter.spelling for parameter in function.parameters]
            self.loop(counter, first, first + extent, function.body, {argument: closure})
            return 0
        if name == "halide_do_parallel_tasks":
            for start in range(0, len(args[2]), 9):
                function, closure, _, _, _, first, extent = args[2][start : start + 7]
                passed = zip(function.parameters, (0, first, extent, closure, 0), strict=True)
                self.loop("", 0, int(extent > 0), function.body, {p.spelling: value for p, value in passed})
            return 0
        if name.startswith("_halide_buffer_") and isinstance(args[0], Buffer):
            return self.buffer_call(name.removeprefix("_halide_buffer_"), *args)
        if name in ("concat_vectors", "interleave_vectors", "slice_vectors", "extract_element", "shuffle"):
            return shuffled(name, args, node.type.lanes)
        if name in KNOWN_CALLS:
            return lanewise(KNOWN_CALLS[name], args)
        plain = [arg if isinstance(arg, int | list) else 0 for arg in args]
        if node.is_impure_call:
            self.note("call", name, repr(plain).replace("True", "1").replace("False", "0"))
            if name.startswith("halide_"):
                return -1 if name.startswith("halide_error") else 0
        if name.startswith("vector_reduce"):
            return [made_up(name, plain)] * node.type.lanes if node.type.lanes > 1 else made_up(name, plain)
        return lanewise(lambda *a: wrapped(made_up(name, *map(int, a)), node.type), plain)

    def buffer_call(self, what, buffer, *args):
        if what == "init" and buffer.is_query:
            code, bits, _, shape = args[4:8]
            buffer.type = code | bits << 8 | 1 << 16
            buffer.shape = [list(shape[start : start + 3]) for start in range(0, len(shape), 4)]
            self.note("query", shape)
        if what in ("get_min", "get_extent", "get_stride"):
            return buffer.shape[args[0]][("get_min", "get_extent", "get_stride").index(what)]
        answers = {"get_type": buffer.type, "get_dimensions": len(buffer.shape), "get_host": 1}
        return buffer.is_query if what == "is_bounds_query" else answers.get(what, 0)


def as_list(value):
    return value if isinstance(value, list) else [value]


def lanewise(function, args):
    lanes = max([len(arg) for arg in args if isinstance(arg, list)], default=0)
    if not lanes:
        return function(*args)
    return [
        function(*lane)
        for lane in zip(*[a if isinstance(a, list) else [a] * lanes for a in args], strict=True)
    ]


def shuffled(name, args, lanes):
    if name == "interleave_vectors":
        return [value for lane in zip(*map(as_list, args), strict=True) for value in lane]
    numbers = {"concat_vectors": 0, "slice_vectors": 3, "extract_element": 1, "shuffle": lanes}[name]
    joined = [value for arg in args[: len(args) - numbers] for value in as_list(arg)]
    if name == "slice_vectors":
        return [joined[args[-3] + args[-2] * lane] for lane in range(args[-1])]
    picked = [joined[index] for index in args[-numbers:]] if numbers else joined
    return picked if len(picked) > 1 else picked[0]


def run(text, inputs, **options):
    return Run(read_stmt(text), inputs, **options)


def pipeline_inputs(module, rng):
    """Random sizes and offsets, some near 2^31, mostly adjusted by the pipeline's own bounds query."""
    main = module.functions[-1]
    inputs = {parameter.spelling: rng.randint(1, 4) for parameter in main.parameters}
    inputs |= {p.spelling: rng.randint(0, 1) for p in main.parameters if p.type.bits == 1}
    ranks = {}
    for node in ir.all_nodes(main.body):
        if node.calls("_halide_buffer_get_min"):
            buffer = node.args[0].symbol.spelling
            ranks[buffer] = max(ranks.get(buffer, 0), node.args[1].value + 1)
    ranks = {
        f"{name}.buffer": 0 for name in inputs if any(s.spelling == f"{name}.buffer" for s in main.free)
    } | ranks
    far = rng.choice([0, 0, 0, 2**31 - 400, -(2**31) + 400, 2**30 - 400])
    spread = rng.choice([0, 20])  # some pipelines need all their buffers alike, and at the origin
    extents = [rng.randint(1, 150) for _ in range(max(ranks.values()))]
    for buffer, rank in ranks.items():
        offsets = [far * (dimension == 0) + rng.randint(-spread, spread) for dimension in range(rank)]
        sizes = [rng.randint(1, 150) if spread else extent for extent in extents]
        inputs[buffer] = Buffer([[*pair, 1] for pair in zip(offsets, sizes, strict=False)], is_query=True)
    buffers = [inputs[buffer] for buffer in ranks]
    for _ in range(2):
        Run(module, inputs, whole_loops=())
    for buffer in buffers:
        buffer.is_query = False
    if rng.random() < 0.25:  # so that some asserts fail
        rng.choice(rng.choice([b for b in buffers if b.shape]).shape)[rng.randint(0, 1)] += rng.choice(
            [-1, 1]
        )
    return inputs


def trimmable_counters(module):
    """The loops that `opt` may shorten, and that sampling would therefore visit differently."""
    loops = [s for f in module.functions for s in ir.statements(f.body) if s.kind == "loop"]
    bodies = {loop: [s for s in loop.blocks[0] if s.kind != "let"] for loop in loops}
    return {
        loop.symbol.spelling
        for loop, body in bodies.items()
        if len(body) == 1 and body[0].kind == "if" and not body[0].blocks[1]
    }


def compare_runs(before, after, inputs, **options):
    """Asserts that two modules do the same, and returns the run of the first; None where that overflows."""
    try:
        expected = Run(before, inputs, strict=True, **options)
    except Overflow:
        return None
    assert Run(after, inputs, **options).events == expected.events, inputs
    return expected
