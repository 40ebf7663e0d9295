"""`eqsat lower`: the same saturation as `eqsat lift`, with every intrinsic priced out."""

from eqsat.cli.lift import add_arguments, run

__all__ = ["add_arguments", "run"]
