"""The app corpora, the peers and the studies. Run its modules from the repository root."""
