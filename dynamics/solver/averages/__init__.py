"""Mean errors over a random graph and a random agent in it."""

from dynamics.solver.averages.draws import Draws, solve_draws
from dynamics.solver.averages.laws import solve_law
from dynamics.solver.averages.solution import ROOT, MeanSolution, stand_in

__all__ = ["ROOT", "Draws", "MeanSolution", "solve_draws", "solve_law", "stand_in"]
