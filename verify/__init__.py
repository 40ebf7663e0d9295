"""The soundness campaign. Run a script from the repository root, as `python -m verify.fuzz`."""
