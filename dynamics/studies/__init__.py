"""The calls that build on the solver: sequences, runs, agreement and the theorems."""
