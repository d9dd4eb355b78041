"""Cross-validation, the search by degree and the bootstrap beside R, on one thread."""

import numpy as np
import pandas as pd
from harness import best_time, has_r_package, print_header, print_row, problem_file, run_r
from threadpoolctl import threadpool_limits

from regsel.analysis.bootstrap.coefficients import bootstrap_coefficients
from regsel.analysis.bootstrap.settings import BootstrapSettings
from regsel.analysis.bootstrap.stability import stability
from regsel.analysis.bootstrap.statistic import bootstrap_statistic
from regsel.analysis.design.build import build_design
from regsel.analysis.job import SERIAL, Job
from regsel.analysis.methods.by_degree import DegreeSearch
from regsel.analysis.model import fit_terms
from regsel.analysis.plan import Plan
from regsel.analysis.run import run_search
from regsel.analysis.settings import updated
from regsel.data.dataset import Dataset
from regsel.data.load import from_frame

SEED = 1
JOB = Job(executor=SERIAL)


def table(name: str, with_folds: bool = False) -> Dataset:
    frame = pd.read_csv(problem_file(name, SEED)).dropna()
    return from_frame(frame.assign(fold=np.arange(len(frame)) % 10) if with_folds else frame)


def plan_of(**settings: object) -> Plan:
    return updated(Plan(), settings)


def in_r(name: str, package: str, code: str) -> list[list[float]] | None:
    """The code's emitted numbers, with the complete rows of the table as `d`."""
    if not has_r_package(package):
        return None
    read = f"d <- na.omit(read.csv('{problem_file(name, SEED)}', stringsAsFactors = TRUE)); set.seed(1)"
    return run_r(f"suppressMessages(library({package})); {read}\n{code}", timeout=50)


def report(task: str, peer: str, ours: float, theirs: float | None, target: int, check: str) -> None:
    if theirs is None:
        print_row(task, peer, ours, "not run", "", target, "")
    else:
        print_row(task, peer, ours, theirs, f"{theirs / ours:.1f}", target, check)


def agreement(ours: object, theirs: object, within: float, relative: bool = True) -> str:
    gap = np.max(np.abs(np.subtract(ours, theirs)) / (np.abs(theirs) if relative else 1))
    return f"{'agree' if gap <= within else 'DIFFER'} ({gap:.1g})"


def by_degree() -> None:
    """The whole search, set-up and final fits included, over the number of candidates that it tried."""
    dataset = table("Auto", with_folds=True)
    plan = plan_of(
        formula="mpg ~ horsepower + weight + acceleration + year",
        method="cv-forward", fold_column="fold", cv_average="folds",
    )  # fmt: skip

    def work() -> DegreeSearch:
        search = DegreeSearch(build_design(dataset, plan), plan, JOB)
        ending = search.run()
        search.path(search.steps, search.reduced, ending)
        return search

    search = work()
    seconds = best_time(work, 20) / search.tried
    # A candidate from the middle of the search: its sixth product.
    added = " + ".join(search.products.label(step.products[0]) for step in search.steps[2:8])
    r = in_r("Auto", "stats", f"""
        f <- mpg ~ horsepower + weight + acceleration + year + {added}; fold <- (seq_len(nrow(d)) - 1) %% 10
        work <- function() mean(sapply(0:9, function(k)
          sqrt(mean((d$mpg[fold == k] - predict(lm(f, d[fold != k, ]), d[fold == k, ]))^2))))
        emit(best_time(work, 20), work())""")  # fmt: skip
    check = agreement(search.steps[7].error, r[0][1], 1e-9) if r else ""
    report("A candidate of the search by degree, Auto", "ten lm fits", seconds, r and r[0][0], 500, check)


def exact_search_stability() -> None:
    dataset, plan = table("Hitters"), plan_of(response="Salary")

    def work() -> dict[str, float]:
        return stability(build_design(dataset, plan), plan, BootstrapSettings(1000), JOB).term_frequencies

    shares = work()
    r = in_r("Hitters", "leaps", """
        X <- model.matrix(Salary ~ ., d)[, -1]; y <- d$Salary
        work <- function() shares <<- rowMeans(replicate(1000, {
          i <- sample.int(nrow(X), replace = TRUE); s <- summary(regsubsets(X[i, ], y[i], nvmax = 19))
          s$which[which.min(s$bic), -1] }))
        emit(best_time(work, 3, 6)); emit(shares)""")  # fmt: skip
    ours = [shares[name] for name in dataset.columns if name in shares]
    check = agreement(ours, r[1], 0.08, relative=False) if r else ""
    report("1,000 exact searches, Hitters", "a leaps loop", best_time(work), r and r[0][0], 10, check)


def coefficients() -> None:
    dataset, plan = table("Hitters"), plan_of(response="Salary")

    def work() -> list[float]:
        model = fit_terms(build_design(dataset, plan))
        return list(
            bootstrap_coefficients(model, BootstrapSettings(2000), SEED, JOB).standard_errors.values()
        )

    errors = work()
    r = in_r("Hitters", "boot", """
        X <- model.matrix(Salary ~ ., d); y <- d$Salary
        work <- function() boot(y, function(y, i) .lm.fit(X[i, ], y[i])$coefficients, 2000)
        emit(best_time(work)); emit(apply(work()$t, 2, sd))""")  # fmt: skip
    check = agreement(errors, r[1], 0.1) if r else ""
    report("2,000 bootstrap fits, Hitters", "boot with .lm.fit", best_time(work), r and r[0][0], 2, check)


def statistic() -> None:
    dataset, share = table("Portfolio"), "(var(Y) - cov(X, Y)) / (var(X) + var(Y) - 2 * cov(X, Y))"

    def work() -> list[float]:
        found = bootstrap_statistic(dataset, share, BootstrapSettings(10_000), SEED, JOB)
        return list(found.standard_errors.values())

    errors = work()
    r = in_r("Portfolio", "boot", """
        share <- function(P, i) { v <- cov(P[i, ]); (v[2, 2] - v[1, 2]) / (v[1, 1] + v[2, 2] - 2 * v[1, 2]) }
        work <- function() boot(as.matrix(d), share, 10000)
        emit(best_time(work), sd(work()$t))""")  # fmt: skip
    check = agreement(errors, r[0][1], 0.05) if r else ""
    report("10,000 resamples of a statistic, Portfolio", "boot", best_time(work), r and r[0][0], 2, check)


def cross_validated_search() -> None:
    dataset, plan = table("Hitters", with_folds=True), plan_of(response="Salary", fold_column="fold")

    def work() -> np.ndarray:
        return run_search(build_design(dataset, plan), plan, JOB).scores["cv_rmse"][1:]

    errors = work()
    r = in_r("Hitters", "leaps", """
        X <- model.matrix(Salary ~ ., d); y <- d$Salary; fold <- (seq_along(y) - 1) %% 10
        work <- function() { regsubsets(X[, -1], y, nvmax = 19); sqrt(rowSums(sapply(0:9, function(k) {
          held <- fold == k; s <- regsubsets(X[!held, -1], y[!held], nvmax = 19)
          sapply(coef(s, 1:19), function(b) sum((y[held] - X[held, names(b)] %*% b)^2)) })) / length(y)) }
        emit(best_time(work)); emit(work())""")  # fmt: skip
    check = agreement(errors, r[1], 1e-9) if r else ""
    report(
        "Ten-fold CV of the exact search, Hitters", "a leaps loop", best_time(work), r and r[0][0], 2, check
    )


def tall() -> None:
    """Reading the rows once for each fold would take about ten times as long as the search alone."""
    dataset = table("tall100")

    def seconds(**settings: object) -> float:
        plan = plan_of(response="y", method="forward", **settings)
        return best_time(lambda: run_search(build_design(dataset, plan), plan, JOB), 4, 5)

    alone, validated = seconds(), seconds(cv="10")
    print_header("Task", "Search alone (s)", "With ten-fold CV (s)", "Ratio")
    print_row("Forward selection, tall100", alone, validated, validated / alone)


if __name__ == "__main__":
    with threadpool_limits(1):
        print_header("Task", "Peer", "regsel (s)", "R (s)", "Times faster", "Target", "Answers (largest gap)")
        for benchmark in (by_degree, exact_search_stability, coefficients, statistic, cross_validated_search):
            benchmark()
        tall()
