"""One model in depth: coefficients, diagnostics and edits."""
