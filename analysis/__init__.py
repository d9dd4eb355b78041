"""All statistics and reports."""
