"""One fair comparison of all methods."""
