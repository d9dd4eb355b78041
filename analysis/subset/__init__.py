"""Searching over subsets of terms: the exact search, and the steps of the greedy methods."""
