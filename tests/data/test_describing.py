import numpy as np
import pandas as pd
import pytest

from regsel.data.errors import RegselError
from regsel.data.examples import EXAMPLES
from regsel.data.hints import hints
from regsel.data.load import from_frame, load
from regsel.data.source import ReadOptions, Source
from regsel.data.summary import summarise


def test_a_numeric_summary_agrees_with_pandas(table):
    summary, expected = summarise(from_frame(table), "share"), table.share.describe()
    figures = [summary.mean, summary.sd, summary.minimum, summary.lower_quartile, summary.median]
    np.testing.assert_allclose(
        [*figures, summary.upper_quartile, summary.maximum], expected.iloc[1:], rtol=1e-14
    )
    assert summary.distinct == table.share.nunique()
    assert summary.histogram == tuple(np.histogram(table.share.dropna(), 10)[0])


def test_summaries_of_other_and_degenerate_columns():
    dataset = from_frame(
        pd.DataFrame(
            {
                "g": list("abbbca"),
                "name": list("uvwxyy"),
                "day": pd.date_range("2020-03-01", periods=6),
                "same": 4.0,
                "none": np.nan,
                "huge": [1e308, -1e308] * 3,
            }
        )
    )
    assert summarise(dataset, "g").commonest == (("b", 3), ("a", 2), ("c", 1))
    assert (summarise(dataset, "name").distinct, summarise(dataset, "name").commonest[0]) == (5, ("y", 2))
    assert summarise(dataset, "day").latest == "2020-03-06"
    assert (summarise(dataset, "same").sd, sum(summarise(dataset, "same").histogram)) == (0, 6)
    assert summarise(dataset, "none").mean is None
    assert summarise(dataset, "huge").sd == pytest.approx(1e308 * 1.2**0.5)


@pytest.fixture
def sensors():
    random = np.random.default_rng(1)
    return pd.DataFrame(
        {"co": random.gamma(2, 1, 200), "nox": random.uniform(600, 2600, 200), "t": random.normal(9, 9, 200)}
    )


def test_a_recurring_impossible_value_becomes_missing_in_one_step(sensors):
    assert not hints(from_frame(sensors))
    sensors.iloc[::20] = -200
    (hint,) = hints(from_frame(sensors))
    assert (hint.action, hint.value) == ("missing-code", "-200") and "30 cells" in hint.message
    cleaned = from_frame(sensors, options=ReadOptions(missing=(hint.value,)))
    assert [column.missing for column in cleaned.columns.values()] == [10, 10, 10]
    assert not hints(cleaned)


def test_a_code_that_is_an_ordinary_value_elsewhere_stays_with_its_column(sensors):
    sensors.loc[:3, ["co", "nox"]] = 999
    assert [hint.value for hint in hints(from_frame(sensors))] == ["co=999"]


def test_integer_codes_stay_numeric_with_a_suggestion(sensors):
    random = np.random.default_rng(2)
    dataset = from_frame(
        sensors.assign(
            origin=random.integers(1, 4, 200),
            flag=random.integers(0, 2, 200),
            code=random.choice(90_000, 200, replace=False),
            age=random.integers(18, 80, 200),
            date=random.integers(45_000, 45_100, 200),
        )
    )
    assert {hint.column: hint.action for hint in hints(dataset)} == {
        "origin": "factor",
        "code": "drop",
        "date": "drop",
    }
    assert {column.kind for column in dataset.columns.values()} == {"numeric"}


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_loads_with_a_numeric_response_and_its_credit(name):
    dataset = load(Source(example=name))
    assert dataset.columns[EXAMPLES[name].response].kind == "numeric"
    assert EXAMPLES[name].credit in dataset.how_read


def test_the_generated_example_has_a_factor_a_dependency_and_an_interaction():
    houses = load(Source(example="houses")).frame
    assert (houses.total_area == houses.ground_area + houses.upper_area).all()
    slopes = {
        name: np.polyfit(rows.total_area, rows.price, 1)[0] for name, rows in houses.groupby("district")
    }
    assert slopes == pytest.approx({"centre": 2.3, "suburb": 1.5, "village": 1.1}, abs=0.2)


def test_an_unknown_example_lists_the_known_ones():
    with pytest.raises(RegselError, match="houses"):
        load(Source(example="boston"))
