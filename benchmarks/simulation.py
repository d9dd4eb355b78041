"""The first three presets beside a loop over R's lm, both on one thread.

R makes a share of the runs where all would take minutes. Its runs cost the same each, so its time is scaled.
"""

import numpy as np
from harness import best_time, print_header, print_row, run_r

from regsel.analysis.job import SERIAL, Job
from regsel.analysis.simulation.predictors import true_model
from regsel.analysis.simulation.studies import STUDIES

# Each leaves `found`: one row for each cell of the study, one column for each run.
SIGNIFICANCE = """
d <- data.frame(x); found <- NULL
for (b in list(c(1, 1, 1), c(0, 0, 0))) for (sigma in c(1, 5, 10)) {
  found <- rbind(found, replicate(runs, {
    d$y <- drop(3 + x %*% b) + rnorm(25, 0, sigma)
    s <- summary(lm(y ~ X1 + X2 + X3, d)); f <- s$fstatistic
    c(f[1], pf(f[1], f[2], f[3], lower.tail = FALSE), s$r.squared)
  })[3, ])
}
"""
SELECTION = """
d <- data.frame(x); found <- NULL
formulas <- lapply(1:9, function(k) reformulate(paste0("X", 1:k), "y"))
for (sigma in c(1, 2, 4)) {
  found <- rbind(found, replicate(runs, {
    d$y <- drop(x %*% c(3, -4, 1.6, -1.1, 0.7, 0.5, 0, 0, 0)) + rnorm(500, 0, sigma)
    chosen <- sample(500, 250); train <- d[chosen, ]; test <- d[-chosen, ]
    sapply(formulas, function(f) {
      fit <- lm(f, train)
      c(sqrt(mean(resid(fit)^2)), sqrt(mean((test$y - predict(fit, test))^2)))
    })[2, ]
  }))
}
"""
POWER = """
found <- NULL
for (n in c(10, 20, 30)) for (sigma in c(1, 2, 4)) for (slope in seq(-2, 2, 0.1)) {
  x <- seq(0, 5, length.out = n)
  found <- rbind(found, replicate(runs, {
    y <- slope * x + rnorm(n, 0, sigma)
    coef(summary(lm(y ~ x)))[2, 4] < 0.05
  }))
}
"""
# The study, R's loop, the runs that R makes, the fits in one run, and the figure that is compared.
CASES = (
    ("significance", SIGNIFICANCE, 2000, 6, "mean_r2"),
    ("selection", SELECTION, 250, 27, "test_rmse"),
    ("power", POWER, 50, 369, "power"),
)


def r_program(name: str, loop: str, runs: int) -> str:
    predictors = ""
    if name != "power":
        design = true_model(STUDIES[name].settings, None, Job()).predictors.design
        x = design.rows.source.dataset.frame.iloc[:, 1:]
        values = ",\n".join(map(repr, x.to_numpy().ravel(order="F").tolist()))
        predictors = f"x <- matrix(c({values}), {len(x)})"
    return f"""set.seed(1); runs <- {runs}; {predictors}
        emit(system.time({{ {loop} }})[["elapsed"]]); emit(rowMeans(found))"""


def main() -> None:
    print_header("Study", "Fits", "regsel (s)", "R (s)", "Share of runs in R", "Times faster")
    for name, loop, r_runs, fits, key in CASES:
        study = STUDIES[name]
        runs, rows = study.settings.runs, study.run().rows
        seconds = best_time(lambda study=study: study.run(job=Job(executor=SERIAL)).rows)
        answer = run_r(r_program(name, loop, r_runs))
        assert answer is not None
        r_seconds = answer[0][0] * runs / r_runs
        ours, errors = (np.array([row[column] for row in rows]) for column in (key, f"{key}_se"))
        # R's error is ours at its number of runs; a share of 0 or 1 is allowed two odd runs.
        allowed = 5 * errors * np.sqrt(1 + runs / r_runs) + (2 / r_runs if name == "power" else 0)
        assert np.all(np.abs(ours - answer[1]) <= allowed), f"{name} disagrees with R"
        print_row(
            name, f"{runs * fits:,}", seconds, r_seconds, f"{r_runs / runs:.0%}", round(r_seconds / seconds)
        )


if __name__ == "__main__":
    main()
