"""Other simplifiers and provers, one file each, behind `eqsat.bench.engine.Engine`."""

PEERS = ("halide", "tvm", "z3", "isl", "sympy", "mlir")
SLOW_PEERS = ("isl", "sympy")  # tens of milliseconds a case
