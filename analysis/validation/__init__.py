"""Estimates of prediction error and of sampling variation."""
