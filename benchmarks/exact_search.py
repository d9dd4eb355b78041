"""Exact and stepwise search beside lmSubsets, leaps and R's step: python benchmarks/exact_search.py [SEED...]

Each time runs from a loaded table to the fitted models, on one thread unless it says otherwise.
A full run takes under ten minutes.
"""

import math
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from harness import best_time, has_r_package, print_header, print_row, problem_file, run_r
from threadpoolctl import threadpool_limits

from regsel.analysis.design.build import build_design
from regsel.analysis.job import Job, Threads
from regsel.analysis.methods.registry import METHODS
from regsel.analysis.path import ModelPath
from regsel.analysis.plan import Plan
from regsel.analysis.settings import updated
from regsel.data.load import from_frame

SEEDS = (101, 102, 103)
CAP = 15.0  # seconds for the peer on one problem
LONG_CAP = 120.0
R_START = 2.0  # allowed on top of a cap, for R to start and read the table
EVERY_SIZE = ("mild40", "mild60", "mild80", "tight50", "tight60", "noise60")
BY_BIC = (*EVERY_SIZE, "mild150", "tall100")


def ours(frame: pd.DataFrame, threads: int = 1, **settings: object) -> tuple[float, ModelPath]:
    dataset, plan = from_frame(frame), updated(Plan(), {"response": "y"} | settings)
    paths: list[ModelPath] = []

    def work() -> None:
        paths[:] = [
            METHODS[plan.search.method](build_design(dataset, plan), plan, Job(executor=Threads(threads)))
        ]

    return best_time(work), paths[0]


def peer(
    frame: pd.DataFrame, package: str, call: str, rss: str, cap: float = CAP
) -> tuple[float, list[float]]:
    """The time of an R call on the table `d` and the RSS of its `fit`; or else the cap and nothing."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "table.bin")
        frame[[*frame.columns.drop("y"), "y"]].to_numpy(np.float64).tofile(file)
        code = f"""
            library({package})
            d <- as.data.frame(matrix(readBin("{file}", "double", {frame.size}), {len(frame)}, byrow = TRUE))
            names(d)[ncol(d)] <- "y"
            emit(best_time(function() fit <<- {call}))
            emit({rss})
        """
        lines = run_r(code, cap + R_START)
    return (cap, []) if lines is None else (lines[0][0], lines[1])


def lm_subsets(frame: pd.DataFrame, only_best: bool, cap: float = CAP) -> tuple[float, list[float]]:
    call = "lmSelect(y ~ ., d, penalty = 'BIC')" if only_best else "lmSubsets(y ~ ., d)"
    return peer(frame, "lmSubsets", call, "deviance(fit)", cap)


def report(label: str, own: tuple[float, ModelPath], other: tuple[float, list[float]]) -> float:
    """Print a row and return the ratio. Ends the run if the answers differ."""
    (seconds, path), (peer_seconds, peer_rss) = own, other
    rss = [model.rss for model in (path.models[1:] if path.final is None else [path.models[path.final]])]
    if peer_rss and not np.allclose(rss, peer_rss, rtol=1e-7, atol=0):
        sys.exit(f"{label}: the answers differ.\n{rss}\n{peer_rss}")
    over, ratio = "" if peer_rss else "over ", peer_seconds / seconds
    print_row(label, seconds, f"{over}{peer_seconds:.3g}", f"{over}{ratio:,.1f}", "yes" if peer_rss else "")
    return ratio


def table(name: str, seed: int) -> pd.DataFrame:
    return pd.read_csv(problem_file(name, seed))


def public(name: str, response: str) -> pd.DataFrame:
    frame = table(name, 0).dropna().rename(columns={response: "y"})
    return pd.get_dummies(frame, drop_first=True, dtype=float)


def against_lm_subsets(seeds: list[int]) -> None:
    print_header("Problem", "regsel (s)", "lmSubsets (s)", "Ratio", "Same optima")
    ratios, losses = [], []
    small = [("cement", public("cement", "y")), ("Hitters", public("Hitters", "Salary"))]
    for only_best, names in ((False, EVERY_SIZE), (True, BY_BIC)):
        simulated = ((f"{name}, seed {seed}", table(name, seed)) for name in names for seed in seeds)
        for problems in (small, simulated):
            for label, frame in problems:
                # lmSubsets never considers the intercept alone.
                own, other = ours(frame, only_best=only_best, min_size=1), lm_subsets(frame, only_best)
                ratio = report(f"{label}, {'BIC' if only_best else 'every size'}", own, other)
                ratios += [ratio] * (other[0] > 1)
                losses.append(own[0] - other[0])
    print_header("Summary", "Measured", "Target")
    mean = math.exp(np.mean(np.log(ratios)))
    print_row(f"Geometric mean ratio on the {len(ratios)} that take lmSubsets over 1 s", f"{mean:.0f}", "50")
    print_row("Smallest of those ratios", f"{min(ratios):.0f}", "10")
    print_row("Most milliseconds behind lmSubsets", f"{1000 * max(0, *losses):.1f}", "5")


def energy() -> None:
    """lmSubsets gets the 35 aliased columns ready made, and its answer is wrong, so it is not compared."""
    frame = public("ENB2012_train", "Y1").drop(columns="X2")
    mains = list(frame.columns.drop("y"))
    products = {f"{a}{b}": frame[a] * frame[b] for i, a in enumerate(mains) for b in mains[i:]}
    seconds, rss = lm_subsets(frame.assign(**products), only_best=False)
    print_header("Energy", "regsel (s)", "lmSubsets on 35 columns (s)", "Lowest RSS", "Its lowest RSS")
    for degree, hierarchy in ((1, "none"), (2, "none"), (2, "weak"), (2, "strong")):
        own, path = ours(frame, interactions=2, degree=degree, hierarchy=hierarchy)
        label = f"{'quadratic' if degree == 2 else 'interactions'}, hierarchy {hierarchy}"
        print_row(label, own, seconds, f"{path.models[-1].rss:.1f}", f"{min(rss):.1f}")


def diabetes(seed: int, with_peer: bool) -> None:
    frame = table("diabetes64", seed)
    one, two = ours(frame), ours(frame, threads=2)
    if [model.terms for model in one[1].models] != [model.terms for model in two[1].models]:
        sys.exit("One thread and two give different models.")
    print_header("diabetes64, every size", "One thread (s)", "Two threads (s)", "Ratio")
    print_row(one[1].summary, one[0], two[0], one[0] / two[0])
    if with_peer:
        other = lm_subsets(frame, only_best=True, cap=LONG_CAP)
        print_header("diabetes64", "regsel (s)", "lmSubsets for BIC alone (s)", "Ratio", "Same optima")
        report("BIC", ours(frame, only_best=True), other)
        print_row("every size", one[0], other[0], other[0] / one[0], "")


def against_leaps_and_step(seeds: list[int]) -> None:
    print_header("Problem", "regsel (s)", "Peer (s)", "Ratio", "Same models")
    for seed in seeds:
        if has_r_package("leaps"):
            for name, method, theirs in (
                ("mild40", "best", "exhaustive"),
                ("mild80", "forward", "forward"),
                ("mild80", "backward", "backward"),
            ):
                frame = table(name, seed)
                call = f"regsubsets(y ~ ., d, nvmax = ncol(d) - 1, method = '{theirs}', really.big = TRUE)"
                other = peer(frame, "leaps", call, "summary(fit)$rss", 2 * CAP)
                report(f"{name}, seed {seed}, leaps {theirs}", ours(frame, method=method), other)
        frame = table("mild80", seed)
        other = peer(frame, "stats", "step(lm(y ~ 1, d), formula(lm(y ~ ., d)), trace = 0)", "deviance(fit)")
        report(f"mild80, seed {seed}, step by AIC", ours(frame, method="stepwise", stop_rule="aic"), other)


def main() -> None:
    seeds = [int(word) for word in sys.argv[1:]] or list(SEEDS)
    for method in ("best", "stepwise"):  # load the kernels
        ours(public("cement", "y"), method=method)
    if with_peer := has_r_package("lmSubsets"):
        against_lm_subsets(seeds)
        energy()
    else:
        print("lmSubsets is not installed, so it is left out.")
    diabetes(seeds[0], with_peer)
    if has_r_package("stats"):
        against_leaps_and_step(seeds)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
