"""Penalised and component regressions: their solvers, and the views of their paths."""
