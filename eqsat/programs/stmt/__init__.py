"""Halide's lowered statements, as `compile_to_lowered_stmt` writes them."""
