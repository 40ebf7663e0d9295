"""Proofs with Z3: of rules (`verify`) and of single answers (`check`)."""
