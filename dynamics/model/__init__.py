"""What is common knowledge besides the graph: the signals, the prior, and how agents act."""

from dynamics.model.model import RULES, Model, as_model

__all__ = ["RULES", "Model", "as_model"]
