"""Benchmarks: run an engine over case files in worker processes, then tabulate, compare and plot."""
