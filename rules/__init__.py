"""The rule library's files, installed as `eqsat.rules`."""
