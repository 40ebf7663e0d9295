import sys

from eqsat.cli import command

sys.exit(command())
