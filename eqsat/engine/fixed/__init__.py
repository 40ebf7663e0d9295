"""The engine at fixed-width types.

A typed term becomes a normal form over unbounded integers, with an atom for each wrap that bounds cannot
remove (`widen`). The ordinary engine reasons about that form. Rules then offer typed spellings of each
value (`saturate`), and extraction picks the cheapest under a target's prices (`select`).
"""
