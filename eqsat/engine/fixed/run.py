"""The engine's entry points for queries with fixed-width types."""

from eqsat.errors import EqsatError


def _refuse(*_: object) -> None:
    raise EqsatError("fixed-width types are not supported here")


simplify = prove = bounds = _refuse
