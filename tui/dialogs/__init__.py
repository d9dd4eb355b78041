"""Questions and messages that cover the page."""
