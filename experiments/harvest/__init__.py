"""Runs real compilers on our own programs, and writes what they leave to `experiments/corpora/`."""
