"""What help and reports say of the shrinkage methods. Imports nothing heavy."""

OBJECTIVE = "RSS / (2n) + λ·(mix·Σ|b| + (1 - mix) / 2·Σb²)"

PENALTY_HELP = f"""\
Penalised fits minimise {OBJECTIVE}, on columns scaled to unit variance (divisor n). \
Ridge has mix 0 and the lasso mix 1. The intercept and forced terms are not penalised, and coefficients are \
shown in the original units. The relaxed lasso is relax·lasso + (1 - relax)·least squares on its columns.

scikit-learn, on standardised columns: ElasticNet(alpha=λ, l1_ratio=mix), Lasso(alpha=λ), Ridge(alpha=n·λ).

glmnet: the lasso has lambda = λ. Its ridge term is divided by s, the response's SD with divisor n, so in \
general lambda = λ·(mix + (1 - mix)·s) and alpha = λ·mix / lambda. Its gamma is relax."""

COMPONENT_HELP = """\
PCR regresses on the principal components of the standardised columns. PLS builds each component from the \
columns' covariance with what is still unexplained, so it usually needs fewer, and each costs more than one \
degree of freedom. With all components, both equal least squares."""

NO_INFERENCE = (
    "Standard errors, p-values, F tests and PRESS are left out: their formulas hold for least squares, "
    "and these coefficients are shrunk on purpose. Use cross-validation and the bootstrap instead."
)
