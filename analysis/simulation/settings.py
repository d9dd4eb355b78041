"""The settings of each study. The defaults are its preset. Imports nothing heavy."""

from dataclasses import dataclass

from regsel.data.fields import option

MAX_RUNS = 100_000_000
MAX_ROWS = 1_000_000
MAX_PREDICTORS = 5_000
_HUGE = 1e12  # beyond this, a coefficient swamps the digits of the noise
RANDOM_IDENTITY = "random"


def _runs(default: int) -> int:
    return option(default, "Runs", "simulated samples for each cell of the study", low=2, high=MAX_RUNS)


def _rows(default: int, help: str = "rows of each sample") -> int:
    return option(default, "Rows", help, low=3, high=MAX_ROWS)


def _sigmas(*default: float) -> tuple[float, ...]:
    return option(default, "Noise σ", "standard deviations of the noise", flag="--sigma", low=0, high=_HUGE)


def _slopes(*default: float) -> tuple[float, ...]:
    help = "true slopes, one for each predictor; a data set's further columns get 0"
    return option(default, "Slopes", help, low=-_HUGE, high=_HUGE)


def _intercept(default: float) -> float:
    return option(default, "Intercept", "the true intercept", low=-_HUGE, high=_HUGE)


def _correlation() -> float:
    return option(0.0, "Correlation", "between any two drawn predictors", low=0, high=0.999)


def _alpha() -> float:
    return option(0.05, "α", "the level of the test", low=1e-12, high=0.5)


def _use_data(help: str = "take the predictors from the data set, and do not draw them") -> bool:
    return option(False, "Use the data set", help)


def _seed() -> int:
    return option(1, "Seed", "fixes every random number", low=0)


@dataclass(frozen=True)
class SignificanceSettings:
    rows: int = _rows(25)
    intercept: float = _intercept(3.0)
    slopes: tuple[float, ...] = _slopes(1.0, 1.0, 1.0)
    sigmas: tuple[float, ...] = _sigmas(1.0, 5.0, 10.0)
    correlation: float = _correlation()
    alpha: float = _alpha()
    use_data: bool = _use_data()
    runs: int = _runs(2000)
    seed: int = _seed()


@dataclass(frozen=True)
class SelectionSettings:
    rows: int = _rows(500)
    intercept: float = _intercept(0.0)
    slopes: tuple[float, ...] = _slopes(3.0, -4.0, 1.6, -1.1, 0.7, 0.5, 0.0, 0.0, 0.0)
    sigmas: tuple[float, ...] = _sigmas(1.0, 2.0, 4.0)
    correlation: float = _correlation()
    test_share: float = option(0.5, "Test share", "of the rows, drawn anew in each run", low=0, high=1)
    compare: tuple[str, ...] = option(
        (),
        "Compare",
        "methods to compare in place of the nested models, such as best:bic, stepwise:p or lasso:cv-1se",
        metavar="METHOD[:CRITERION]",
    )
    use_data: bool = _use_data()
    runs: int = _runs(1000)
    seed: int = _seed()


@dataclass(frozen=True)
class PowerSettings:
    sizes: tuple[int, ...] = option((10, 20, 30), "Rows", "sample sizes", flag="--rows", low=3, high=MAX_ROWS)
    sigmas: tuple[float, ...] = _sigmas(1.0, 2.0, 4.0)
    slope_from: float = option(-2.0, "Slopes from", "the lowest true slope", low=-_HUGE, high=_HUGE)
    slope_to: float = option(2.0, "Slopes to", "the highest true slope", low=-_HUGE, high=_HUGE)
    slope_step: float = option(0.1, "Slope step", "between one true slope and the next", low=0)
    x_from: float = option(0.0, "x from", "the first of the evenly spaced x", low=-_HUGE, high=_HUGE)
    x_to: float = option(5.0, "x to", "the last of the evenly spaced x", low=-_HUGE, high=_HUGE)
    alpha: float = _alpha()
    target_power: float = option(0.8, "Target power", "for the rows needed", low=0.01, high=0.9999)
    use_data: bool = _use_data()
    tested: str | None = option(
        None, "Tested column", "the data set's column whose slope is tested (default: the first)"
    )
    runs: int = _runs(1000)
    seed: int = _seed()


@dataclass(frozen=True)
class SamplingSettings:
    statistic: str = option(
        "(var(y) - cov(x, y)) / (var(x) + var(y) - 2 * cov(x, y))",
        "Statistic",
        "an expression in the variables, such as cor(x, y) or median(x) / sd(x)",
    )
    variables: tuple[str, ...] = option(("x", "y"), "Variables", "their names", metavar="NAME")
    means: tuple[float, ...] = option(
        (), "Means", "one for each variable (default: zeros)", low=-_HUGE, high=_HUGE
    )
    variances: tuple[float, ...] = option(
        (1.0, 1.25), "Variances", "one for each variable", low=0, high=_HUGE
    )
    covariances: tuple[float, ...] = option(
        (0.5,), "Covariances", "of each pair, in the order 1-2, 1-3, ..., 2-3, ...; one value serves for all"
    )
    rows: int = _rows(100)
    use_data: bool = _use_data("take the rows, means and covariances from the data set's columns")
    runs: int = _runs(1000)
    seed: int = _seed()


@dataclass(frozen=True)
class SyntheticSettings:
    rows: int = option(200, "Rows", "of the data set", low=3, high=100 * MAX_ROWS)
    informative: int = option(5, "Informative", "predictors with a slope", low=0, high=MAX_PREDICTORS)
    noise_predictors: int = option(5, "Noise predictors", "those without one", low=0, high=MAX_PREDICTORS)
    correlation: float = _correlation()
    intercept: float = _intercept(2.0)
    sigma: float = option(1.0, "Noise σ", "the standard deviation of the noise", low=0, high=_HUGE)
    seed: int = _seed()


@dataclass(frozen=True, repr=False)
class CourseworkSettings:
    identity: str | None = option(
        None,
        "Identity number",
        f"such as an eight-digit DNI, or {RANDOM_IDENTITY} (default: one drawn from the seed)",
        metavar="NUMBER",
    )
    show_identity: bool = option(False, "Show the number", "put the identity number into exports")
    seed: int = _seed()

    def __repr__(self) -> str:
        return f"CourseworkSettings(identity=..., show_identity={self.show_identity}, seed={self.seed})"


@dataclass(frozen=True)
class RecoverySettings:
    noise_scales: tuple[float, ...] = option(
        (1.0,), "Noise", "multiples of the model's residual standard error", low=0, high=1000
    )
    runs: int = _runs(200)
    seed: int = _seed()
