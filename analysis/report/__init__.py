"""The written report, and code that reproduces a model elsewhere."""
