"""Files in, typed columns out; examples and synthetic data."""
