"""Resampling rows: the spread of coefficients and statistics, and the stability of a search."""
