"""The two exact engines: `whole` solves a small graph at once, `cone` one agent at a time."""
