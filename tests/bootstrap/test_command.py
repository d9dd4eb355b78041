import json

import numpy as np
import pytest
import statsmodels.formula.api as smf
from model_helpers import noise

from regsel import analysis
from regsel.cli.main import main


@pytest.fixture
def frame():
    frame = noise(80, "a b c d y")
    return frame.assign(y=frame.y + 3 * frame.a)


@pytest.fixture
def command(frame, tmp_path, capsys):
    frame.to_csv(tmp_path / "table.csv", index=False)

    def run(*words):
        status = main(["bootstrap", str(tmp_path / "table.csv"), "--resamples", "40", *words])
        out, err = capsys.readouterr()
        return (json.loads(out) if "json" in words else out) if not status else (status, err)

    return run


def test_the_model_as_written_or_as_searched(command, frame):
    record = command("--formula", "y ~ a + b", "--format", "json")
    wanted = np.linalg.lstsq(np.column_stack([np.ones(80), frame.a, frame.b]), frame.y)[0]
    assert [row["estimate"] for row in record["estimates"]] == pytest.approx(wanted)
    assert (record["rows_used"], record["resamples"]) == (80, 40)
    searched = command("-y", "y", "--method", "best", "--max-size", "1", "--format", "json")
    assert list(searched["standard_errors"]) == ["Intercept", "a"]
    assert "too narrow" in " ".join(searched["notes"])


def test_a_statistic_needs_no_response_and_follows_the_seed(command, frame):
    first, again, other = (command("--statistic", "sd(y)", "--seed", s, "--format", "json") for s in "112")
    assert first["estimates"][0]["estimate"] == pytest.approx(frame.y.std())
    assert first == again and first["standard_errors"] != other["standard_errors"]


def test_stability(command):
    record = command("-y", "y", "--stability", "--format", "json")
    assert record["term_frequencies"]["a"] == 1
    assert sum(model["frequency"] for model in record["models"]) == pytest.approx(1)
    assert "How often each model is chosen" in command("-y", "y", "--stability")


def test_formats_and_histograms(command):
    assert command("-y", "y", "--format", "csv").startswith("name,estimate,standard_error")
    assert "BCa low" in command("-y", "y", "--format", "markdown")
    assert "Histograms" not in command("-y", "y")
    assert "Resamples" in command("-y", "y", "--section", "Histograms")


@pytest.mark.parametrize(
    "words",
    [("--statistic", "a"), ("--statistic", "sd(a)", "--stability"), ("-y", "y", "--level", "95"), ()],
)
def test_bad_input_exits_with_one_message(command, words):
    status, message = command(*words)
    assert status == 2 and len(message.strip().splitlines()) == 1


@pytest.fixture
def panel(frame):
    """Forty subjects, measured two to four times with the same result."""
    return frame[:40].assign(subject=range(40)).iloc[np.repeat(range(40), 2 + np.arange(40) % 3)]


def test_groups_are_resampled_whole(panel):
    model = analysis.fit(panel, "y ~ a + b", groups="subject")
    found = analysis.bootstrap_model(model, resamples=3000)
    clustered = smf.ols("y ~ a + b", panel).fit(cov_type="cluster", cov_kwds={"groups": panel.subject})
    np.testing.assert_allclose(list(found.standard_errors.values()), clustered.bse, rtol=0.12)
    assert np.isfinite(found.intervals["a"].bca).all()
    assert "40 groups of subject" in " ".join(found.notes)
    by_rows = analysis.bootstrap_model(analysis.fit(panel, "y ~ a + b"))
    assert by_rows.standard_errors["a"] < 0.7 * found.standard_errors["a"]


def test_each_draw_of_groups_is_the_fit_to_its_rows(panel):
    def slope(rows):
        assert not (rows.groupby("subject").size() % panel.groupby("subject").size()).any()
        return np.polyfit(rows.a, rows.y, 1)[0]

    options = {"groups": "subject", "resamples": 30}
    found = analysis.bootstrap_model(analysis.fit(panel, "y ~ a"), **options)
    np.testing.assert_allclose(
        found.draws[:, 1], analysis.bootstrap_statistic(panel, slope, **options).draws[:, 0]
    )


@pytest.mark.parametrize(
    "words", ["-y y", "-y y --method lasso", "-y y --stability --criterion cv", "--statistic mean(a)"]
)
def test_every_kind_of_bootstrap_takes_groups(command, panel, tmp_path, words):
    panel.to_csv(tmp_path / "table.csv", index=False)
    words = [*words.split(), "--groups", "subject"]
    assert "40 groups of subject" in " ".join(command(*words).split())
    assert "--sample-rows" in command(*words, "--sample-rows", "50")[1]
