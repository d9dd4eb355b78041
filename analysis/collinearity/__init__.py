"""Dependencies among the candidates: exact, near, and their effect on the coefficients."""
