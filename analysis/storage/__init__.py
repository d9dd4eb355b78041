"""Files that regsel writes and opens again: exports, plans, models and the state of the app."""
