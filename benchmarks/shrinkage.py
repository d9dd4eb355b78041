"""Cross-validated lasso and PLS, and the race, beside R's glmnet, pls and leaps: python shrinkage.py [SEED]

Both sides use one thread, the same folds and the same grid, and are timed from a loaded table to the result.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import best_time, has_r_package, print_header, print_row, problem_file, run_r
from threadpoolctl import threadpool_limits

from regsel.analysis.design.build import build_design
from regsel.analysis.job import SERIAL, Job
from regsel.analysis.plan import Plan
from regsel.analysis.race.race import run_race
from regsel.analysis.run import run_search
from regsel.analysis.settings import updated
from regsel.data.load import from_frame

FOLDS = 10
COMPONENTS = 20

LASSO = """
suppressMessages(library(glmnet))
emit(best_time(function() fit <<- cv.glmnet(X, y, foldid = fold), 15))
emit(fit$lambda); emit(sqrt(fit$cvm))
sd_n <- sqrt(colMeans(scale(X, scale = FALSE)^2))
at <- match(fit$lambda, fit$glmnet.fit$lambda)
rss <- colSums((y - predict(fit$glmnet.fit, X)[, at])^2)
emit(rss / (2 * length(y)) + fit$lambda * colSums(abs(as.matrix(fit$glmnet.fit$beta[, at])) * sd_n))
"""
PLS = f"""
suppressMessages(library(pls))
emit(best_time(function() fit <<- plsr(y ~ X, ncomp = {COMPONENTS}, scale = TRUE, validation = "CV",
                                       segments = split(seq_along(y), fold))))
emit(sqrt(MSEP(fit, "CV", intercept = FALSE)$val))
"""
RACE = """
suppressMessages({library(glmnet); library(leaps)})
cv_leaps <- function() {
  regsubsets(X, y, nvmax = ncol(X))
  for (k in unique(fold)) {
    found <- regsubsets(X[fold != k, ], y[fold != k], nvmax = ncol(X))
    held <- cbind(`(Intercept)` = 1, X[fold == k, ])
    sapply(coef(found, seq_len(ncol(X))), function(b) sum((y[fold == k] - held[, names(b)] %*% b)^2))
  }
}
emit(best_time(function() for (i in 1:10) { cv.glmnet(X, y, foldid = fold); cv_leaps() }, 3, 5))
"""


class Problem:
    """One table, loaded for both sides."""

    def __init__(self, name: str, seed: int, folder: Path) -> None:
        frame = pd.read_csv(problem_file(name, seed)).dropna().rename(columns={"Salary": "y"})
        self.name = name
        self.dataset = from_frame(frame.copy().assign(fold=np.arange(len(frame)) % FOLDS))
        x = pd.get_dummies(frame.drop(columns="y"), drop_first=True).astype(float)
        self.sd = x.std(ddof=0)
        file = folder / f"{name}.bin"
        np.column_stack([frame["y"], x]).T.tofile(file)
        self.setup = f"""
            M <- matrix(readBin("{file}", "double", {x.size + len(x)}), {len(x)})
            y <- M[, 1]; X <- M[, -1]; colnames(X) <- paste0("x", seq_len(ncol(X)))
            fold <- (seq_along(y) - 1) %% {FOLDS} + 1
        """

    def in_r(self, code: str) -> list[list[float]]:
        return run_r(self.setup + code)

    def timed(self, work, **settings):
        """The seconds that `work` takes with its design, and its result."""
        plan = updated(Plan(), {"response": "y", "fold_column": "fold"} | settings)

        def whole():
            return work(build_design(self.dataset, plan), plan, Job(executor=SERIAL))

        result = whole()  # compiles
        return best_time(whole, 15), result

    def lasso_objective(self, model) -> float:
        # A factor's column is g[level] here and g_level in pandas.
        slopes = {name.replace("[", "_").rstrip("]"): b for name, b in model.coefficients.items()}
        penalty = sum(abs(b) * self.sd[name] for name, b in slopes.items() if name != "Intercept")
        return model.rss / (2 * model.design.n) + model.position * penalty


def lasso_row(problem: Problem, target: int) -> None:
    (theirs,), lambdas, rmse, objectives = problem.in_r(LASSO)
    ours, run = problem.timed(run_search, method="lasso", lambdas=lambdas)
    models = run.models[-len(lambdas) :]
    excess = max(problem.lasso_objective(m) / value - 1 for m, value in zip(models, objectives, strict=True))
    assert excess < 1e-12, f"glmnet reaches a lower objective on {problem.name}"
    automatic, _ = problem.timed(run_search, method="lasso")
    best = f"{run.cv.rmse.min():.5g} / {min(rmse):.5g}"
    print_row(
        problem.name, len(lambdas), ours, theirs, theirs / ours, target, automatic, "never higher", best
    )


def pls_row(problem: Problem, target: int) -> None:
    (theirs,), rmse = problem.in_r(PLS)
    ours, run = problem.timed(run_search, method="pls", max_size=COMPONENTS)
    # The path ends early once it has reached least squares, which further components repeat.
    found = run.cv.rmse[np.minimum(np.arange(1, COMPONENTS + 1), len(run.models) - 1)]
    difference = float(np.abs(found / rmse - 1).max())
    assert difference < 1e-8, f"PLS differs from plsr on {problem.name}"
    print_row(problem.name, ours, theirs, theirs / ours, target, difference)


def main(seed: int) -> None:
    if missing := [name for name in ("glmnet", "pls", "leaps") if not has_r_package(name)]:
        sys.exit(f"This benchmark needs R with {', '.join(missing)}.")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        names = "tall100", "wide2000", "Hitters"
        tall, wide, hitters = (Problem(name, seed, Path(folder)) for name in names)
        print_header(
            "Ten-fold lasso", "Penalties", "regsel, s", "cv.glmnet, s", "Ratio", "Target", "Own grid, s",
            "Objective", "Best CV RMSE, regsel / R",
        )  # fmt: skip
        for problem, target in ((tall, 20), (wide, 2), (hitters, 2)):
            lasso_row(problem, target)
        print_header("Ten-fold PLS", "regsel, s", "plsr, s", "Ratio", "Target", "CV RMSE differs by")
        for problem, target in ((tall, 30), (wide, 3)):
            pls_row(problem, target)

        print_header("Race", "regsel, s", "10 × (cv.glmnet + CV of leaps), s", "Ratio", "Target")
        ((theirs,),) = hitters.in_r(RACE)
        ours, race = hitters.timed(run_race)
        assert all(entry.cv_rmse for entry in race.entries), "a method was skipped"
        print_row(hitters.name, ours, theirs, theirs / ours, 1)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
