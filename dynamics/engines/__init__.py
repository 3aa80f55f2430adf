"""The algorithms. Each is an `Engine`, and none knows of the planner that chooses among them."""
