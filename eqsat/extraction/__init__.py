"""DAG extraction, which pays once for a shared term. `dag.py` is the way in."""
