"""Pinned models side by side, and which of them to use."""
