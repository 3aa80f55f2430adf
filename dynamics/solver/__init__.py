"""From a question to a `Solution`: check it, choose the engines, and bound what they leave."""

from dynamics.solver.calls import plan, solve

__all__ = ["plan", "solve"]
