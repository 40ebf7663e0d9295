"""The rule language: what a rule is, how rule files are read, and the bundled library."""
