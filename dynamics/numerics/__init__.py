"""Arithmetic that every layer needs: exact fractions, and sums of logs."""
