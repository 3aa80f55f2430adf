"""What the rules of thumb share: runs packed into words, seeded simulation, and their tables."""

from dynamics.engines.simulation.tables import USUAL_SHARE, check_size

__all__ = ["USUAL_SHARE", "check_size"]
