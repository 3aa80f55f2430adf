"""Labelled probabilities, what an engine returns, and their tables and plots."""
