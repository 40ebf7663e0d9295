"""The engine: normal forms, the egglog encoding, the schedule and extraction."""
