"""From a question to a `Solution`: the planner chooses engines, and a ledger merges answers."""
