"""Compiled searches over subsets of terms."""
