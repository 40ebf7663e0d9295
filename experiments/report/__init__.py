"""Writes results/README.md from the tables beside it. It measures nothing itself."""
