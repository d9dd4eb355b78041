"""Numerical building blocks: the rank rule and triangular factors."""
