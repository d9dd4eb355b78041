"""One module for each numbered screen."""
