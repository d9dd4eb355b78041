import numpy as np
import pytest
from scipy import stats

from regsel.analysis.model import fit_terms
from regsel.analysis.plan import Plan
from regsel.analysis.run import run_search
from regsel.analysis.settings import updated
from regsel.analysis.simulation.nested import _nested_squares, _shuffle_front
from regsel.analysis.simulation.procedures import parse_procedure
from regsel.analysis.simulation.recovery import recovery
from regsel.analysis.simulation.settings import RecoverySettings
from regsel.analysis.simulation.world import World, design_on
from regsel.data.errors import RegselError


def test_nested_fits_equal_least_squares_also_where_train_rows_lack_a_level():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(5, 30)), rng.normal(size=(20, 30))
    x[2] = np.arange(30) == 7
    orders = np.array([rng.permutation(30) for _ in y])
    squares = np.empty((20, 2, 6))
    _nested_squares(x, np.full(5, 1e-11), y, orders, 14, np.frombuffer(bytearray(1), np.uint8), squares)
    assert 0 < (orders[:, :14] == 7).sum() < 20
    for run, k in np.ndindex(20, 6):
        train, test = np.split(orders[run], [14])
        errors = y[run] - np.linalg.lstsq(x[:k, train].T, y[run, train])[0] @ x[:k]
        np.testing.assert_allclose(
            squares[run, :, k], [errors[train] @ errors[train], errors[test] @ errors[test]]
        )


def test_every_split_is_equally_likely():
    orders = np.empty((6000, 5), np.int64)
    _shuffle_front(np.random.default_rng(0).random((6000, 2)), orders)
    assert (np.sort(orders) == np.arange(5)).all()
    counts = np.unique(np.sort(orders[:, :2]), axis=0, return_counts=True)[1]
    assert len(counts) == 10 and stats.chisquare(counts).pvalue > 0.001


def test_preset_has_the_chi_distributed_train_error_and_the_true_size_wins(study):
    rows = study("selection").rows
    assert [row["size"] for row in rows] == [*range(1, 10)] * 3
    for row in rows:
        if row["size"] >= 6:
            expected = row["sigma"] * stats.chi.mean(250 - row["size"] - 1) / np.sqrt(250)
            assert abs(row["train_rmse"] - expected) < 4 * row["train_rmse_se"]
            assert row["test_rmse"] > row["sigma"]
    for start in (0, 9, 18):
        assert sum(row["wins"] for row in rows[start : start + 9]) == pytest.approx(1)
        assert max(rows[start : start + 9], key=lambda row: row["wins"])["true_model"]


def test_a_factor_enters_whole_and_a_null_truth_has_its_model(study, design_of):
    design = design_of("y ~ a + g + c + I(2 * c)", weights="weight")
    rows = study("selection", design=design, slopes=(0,), sigmas=(1,), runs=50).rows
    assert [(row["size"], row["adds"]) for row in rows] == [(0, ""), (1, "a"), (3, "g"), (4, "c")]
    assert [row["true_model"] for row in rows] == [True, False, False, False]


def test_false_terms_of_aic_and_bic_follow_the_t_test(study):
    """With one noise predictor, a criterion takes it when F passes a known threshold."""
    compare = ("best:aic", "backward:bic", "stepwise:p:p-enter=0.2:p-remove=0.3", "full")
    result = study("selection", rows=40, slopes=(5, 0), sigmas=(1,), compare=compare, runs=400)
    chances = [stats.f.sf(37 * np.expm1(penalty / 40), 1, 37) for penalty in (2, np.log(40))] + [0.2, 1]
    for row, chance in zip(result.rows, chances, strict=True):
        assert abs(row["false_terms"] - chance) <= 3.5 * np.sqrt(chance * (1 - chance) / 400)
        assert row["missed_terms"] == 0
        assert row["found"] == pytest.approx(1 - row["false_terms"])
    full = result.rows[-1]
    expected = stats.chi2(3).expect(lambda excess: np.sqrt(1 + excess / 40))
    assert abs(full["prediction_rmse"] - expected) < 4 * full["prediction_rmse_se"]


@pytest.mark.parametrize(
    "procedure",
    [
        "forward:test_rmse",
        "best:press",
        "best:cv:cv=3",
        "cv-forward:cv=3:max-power=1",
        "ridge:cv=3",
        "lasso:cv-1se",
    ]
    + [f"{method}:cv=3" for method in ("elastic-net", "relaxed-lasso", "pcr", "pls")],
)
def test_any_method_takes_part_without_changing_the_others(study, procedure):
    settings = {"rows": 60, "slopes": (3, -3, 0), "sigmas": (1,), "runs": 3}
    other, best = study("selection", compare=(procedure, "best"), **settings).rows
    assert other["missed_terms"] == 0 and 1 < other["prediction_rmse"] < 1.3
    assert [best] == study("selection", compare=("best",), **settings).rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("bset", "Did you mean 'best'"),
        ("best:bix", "one of bic"),
        ("lasso:p", "p-values"),
        ("best:x=1", "no setting"),
    ],
)
def test_bad_procedures_are_explained(text, message):
    with pytest.raises(RegselError, match=message):
        parse_procedure(text)


def test_a_drawn_design_is_the_design_of_the_drawn_table(design_of):
    design = design_of("log(y) ~ poly(a, 2) + c * g", weights="weight")
    model = fit_terms(design)
    world = World.of(design.rows, model.solution, design.plan)
    exact = fit_terms(design_on(design.plan, world.draw(0.0, np.random.default_rng(0))))
    assert exact.coefficients == pytest.approx(model.coefficients)
    drawn = world.draw(0.1, np.random.default_rng(0))
    table = drawn.source.dataset.frame
    refit = fit_terms(design_of("`log(y)` ~ poly(a, 2) + c * g", table, weights="weight"))
    assert fit_terms(design_on(design.plan, drawn)).coefficients == pytest.approx(refit.coefficients)
    assert refit.sigma == pytest.approx(0.1, rel=0.25)


def test_recovery_of_one_weak_term_is_the_power_of_its_test(design_of):
    design = design_of("y ~ a", weights="weight")
    model = fit_terms(design)
    scale = np.sqrt((design.tss - model.rss) / model.sigma**2) / 2  # brings its t down to 2
    (row,) = recovery(model, design.plan, RecoverySettings((scale,), runs=400)).rows
    assert abs(row["found"] - stats.ncf.sf(78 * np.expm1(np.log(80) / 80), 1, 78, 4)) < 3.5 * row["found_se"]


@pytest.mark.parametrize(
    "changes",
    [
        {"criterion": "test_rmse", "test_fraction": 0.3},
        {"method": "lasso", "cv": "3", "strata": "y"},
        {"method": "cv-forward", "cv": "3", "max_power": 2},
    ],
)
def test_recovery_repeats_the_users_own_search(design_of, changes):
    design = design_of("y ~ a + c + g", **changes)
    chosen = run_search(design, design.plan).chosen
    result = recovery(chosen, design.plan, RecoverySettings((0.01, 30), runs=4))
    quiet, noisy = result.rows
    assert quiet["missed_terms"] == 0 < noisy["missed_terms"]
    assert quiet["prediction_rmse"] < 0.02 * chosen.sigma
    assert {row[0] for row in result.sections()[1].blocks[0].rows if row[1]} == set(chosen.labels)


def test_what_cannot_be_simulated_is_refused(study, design_of, frame):
    exact = fit_terms(design_of("y ~ a + b", frame.assign(y=frame.a + frame.b)))
    with pytest.raises(RegselError, match="fits exactly"):
        recovery(exact, updated(Plan(), {}))
    with pytest.raises(RegselError, match="9 slopes for the 2"):
        study("selection", design=exact.design)
    with pytest.raises(RegselError, match="train rows"):
        study("selection", rows=12)
    with pytest.raises(RegselError, match="one part empty"):
        study("selection", test_share=1)
