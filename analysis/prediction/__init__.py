"""Applying a model to new rows. `regsel.analysis.predict` holds the entry points."""
