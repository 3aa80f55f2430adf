"""Arithmetic and arrays for every layer: exact fractions, residues, and sums of logs."""
