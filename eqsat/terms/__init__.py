"""Terms: their operators and types, and how they are read, printed, evaluated and priced."""
