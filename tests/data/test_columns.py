import datetime
import decimal

import numpy as np
import pandas as pd
import pytest

from regsel.data.errors import RegselError
from regsel.data.load import frame_like, from_frame, load_like
from regsel.data.source import ReadOptions, Source


@pytest.fixture
def column(read):
    """Read cells as the column x, beside another."""

    def column(cells, **options):
        frame = pd.DataFrame({"y": np.sin(np.arange(len(cells))), "x": cells})
        return read(frame.to_csv(index=False), **options)

    return column


def test_a_stray_word_is_named_and_the_column_stays_numeric(column):
    cells = [str(value) for value in range(100, 400)]
    cells[41] = "ask Bob"
    dataset = column(cells)
    assert (dataset.columns["x"].kind, dataset.columns["x"].missing) == ("numeric", 1)
    assert 'x, line 43: "ask Bob"' in dataset.notes[0].message
    assert not column(cells, numeric=("x",)).notes


def test_a_word_that_recurs_among_few_numbers_is_a_level(column):
    cells = ["1", "2", "3+", "1"] * 9
    assert column(cells).columns["x"].levels == ("1", "2", "3+")
    assert "--numeric" in column(cells).notes[0].message
    assert column(cells, numeric=("x",)).columns["x"].missing == 9


def test_none_is_a_level_among_labels_and_a_gap_among_numbers(column):
    labels = column(["None", "Brick", "?", "-"] * 5).columns["x"]
    assert (labels.levels, labels.missing) == (("-", "Brick", "None"), 5)
    numbers = column(["None", "1.5", "?", "2"] * 5).columns["x"]
    assert (numbers.kind, numbers.missing) == ("numeric", 10)


def test_na_can_be_a_level(column):
    cells = ["NA", "EU", "", "AS"] * 5
    assert "--not-missing NA" in column(cells).notes[0].message
    assert column(cells, not_missing=("NA",)).columns["x"].levels == ("AS", "EU", "NA")


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("$1,234.50", 1234.5), ("-$3.5", -3.5), ("(12.5)", -12.5), ("12.5-", -12.5), ("12.5%", 12.5),
        ("−2.5", -2.5), ("１２．５", 12.5), ("1,23,456.5", 123456.5), ("+.5E1", 5), ("7 €", 7),
        ("Inf", np.nan), ("-inf", np.nan), ("1e999", np.nan), ("10²", np.nan),
        ("0x1F", np.nan), ("1-2", np.nan),
    ],
)  # fmt: skip
def test_spellings_of_a_number(column, cell, value):
    dataset = column(["1.5", "2.25", "3.5", cell, "4.5"])
    np.testing.assert_array_equal(dataset.frame.x, [1.5, 2.25, 3.5, value, 4.5])
    assert dataset.notes or not np.isnan(value)


def test_missing_codes_match_by_value_in_all_columns_or_one(read):
    content = "a;b;c\n-200,0;99;x\n1,5;-200;unknown\n99;3;x\n"
    dataset = read(content, missing=("-200", "b=99", "unknown"))
    assert [column.missing for column in dataset.columns.values()] == [1, 2, 1]


def test_levels_sort_as_in_r(column):
    # sort(c("b", "A", "a", "B", "é", "f", "a10", "a2", "_z", "1")) in en_US.UTF-8, with ICU
    expected = ("_z", "1", "a", "A", "a10", "a2", "b", "B", "é", "f")
    assert column(sorted(expected) * 3).columns["x"].levels == expected


def test_levels_that_nearly_agree_are_pointed_out(column):
    assert '"male" and "Male"' in column(["Male", "male", "Female"] * 4).notes[0].message
    assert column(["True", "TRUE", "FALSE"] * 4).columns["x"].levels == ("FALSE", "TRUE")


def test_labels_keep_their_spelling(column):
    assert column(["01", "1", "1.0"] * 3, as_text=("x",)).columns["x"].levels == ("01", "1", "1.0")


@pytest.mark.parametrize(("distinct", "kind"), [(10, "factor"), (11, "text")])
def test_text_with_more_than_half_as_many_values_as_rows_is_no_factor(column, distinct, kind):
    assert column([f"id{row % distinct}" for row in range(20)]).columns["x"].kind == kind


@pytest.mark.parametrize("gap", [0.5, np.nan])
def test_row_counters_are_told_from_years(gap):
    up = np.arange(8)
    frame = pd.DataFrame({"n": up + 1, "year": up + 1990, "ID": up + 500, "rank": up[::-1], "y": gap})
    assert [name for name, column in from_frame(frame).columns.items() if column.row_counter] == ["n", "ID"]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y",
        "%d.%m.%Y",
        "%d-%b-%Y",
        "%B %d, %Y",
        "%Y/%m/%d %H:%M",
        "%Y-%m-%dT%H:%M:%SZ",
    ],
)
def test_dates_do_not_become_factors(column, form):
    dates = pd.to_datetime(["2024-02-01", "2024-02-25", "2023-11-03"] * 4)
    dataset = column(dates.strftime(form))
    assert dataset.columns["x"].kind == "date"
    assert dataset.frame.x.tolist() == dates.tolist()
    assert not dataset.notes


def test_an_open_date_order_is_said_and_can_be_set(column):
    cells = ["01/02/2024", "03/04/2024"]
    assert "--date-order" in column(cells).notes[0].message
    assert column(cells, date_order="dmy").frame.x.dt.month.tolist() == [2, 4]


def test_an_impossible_date_is_not_lost_in_silence(column):
    dataset = column(["2024-01-05"] * 6 + ["2024-02-31"])
    assert dataset.columns["x"].missing == dataset.frame.x.isna().sum() == 1
    assert "2024-02-31" in dataset.notes[0].message


def test_every_pandas_type_is_understood():
    frame = pd.DataFrame(
        {
            "nullable": pd.array([1, None, 3, 9], "Int64"),
            "arrow": pd.array([1.5, None, 3, 9], "double[pyarrow]"),
            "infinite": [np.inf, 1, 2, 5],
            "decimal": [decimal.Decimal("0.1"), None, decimal.Decimal("2"), decimal.Decimal("7")],
            "mixed": [1.5, "?", 3, 4],
            "sparse": pd.arrays.SparseArray([np.nan, 1, 2, 7]),
            "duration": pd.to_timedelta([1, None, 3, 9], "min"),
            "flag": pd.array([True, False, None, True], "boolean"),
            "string": pd.array([" b", "a ", None, "b"], "string"),
            "ordered": pd.Categorical(["low", "high", None, "low"], ["unused", "low", "high"]),
            "coded": pd.Categorical([10, 2, None, 2]),
            "digits": ["1", "2", None, "1"],
            "zoned": pd.to_datetime(["2020-01-01", None, "2020-01-03", "2020-01-04"], utc=True),
            "day": [datetime.date(2020, 1, 1), None, datetime.date(2020, 1, 2), datetime.date(2020, 1, 3)],
            "month": pd.PeriodIndex(["2020-01", None, "2020-03", "2020-04"], freq="M"),
            "lists": [[1], [2], None, [3]],
        }
    ).set_axis([7, 7, 3, 1])
    before = frame.copy()
    dataset = from_frame(frame)
    kinds = [column.kind for column in dataset.columns.values()]
    assert kinds == ["numeric"] * 7 + ["factor"] * 5 + ["date"] * 3 + ["text"]
    assert (
        [column.missing for column in dataset.columns.values()]
        == dataset.frame.isna().sum().tolist()
        == [1] * 16
    )
    levels = [column.levels for column in dataset.columns.values() if column.levels]
    assert levels == [("FALSE", "TRUE"), ("a", "b"), ("low", "high"), ("2", "10"), ("1", "2")]
    assert dataset.frame.decimal[1] == 0.1 and dataset.frame.duration[1] == 60
    assert dataset.frame.index.tolist() == [1, 2, 3, 4]
    pd.testing.assert_frame_equal(frame, before)


def test_the_short_route_for_numbers_agrees_with_the_general_one():
    frame = pd.DataFrame({0: np.arange(9), "c": 2.0, " x ": np.float32(np.sin(np.arange(9)))})
    short, general = from_frame(frame), from_frame(frame, options=ReadOptions())
    assert short.columns == general.columns
    pd.testing.assert_frame_equal(short.frame, general.frame)
    frame.iloc[0, 1] = 5
    assert short.frame.c[1] == general.frame.c[1] == 2


@pytest.mark.parametrize("frame", [pd.DataFrame(), pd.DataFrame({"a": []}), pd.DataFrame(index=[1, 2])])
def test_an_empty_frame_is_refused(frame):
    with pytest.raises(RegselError, match=r"no rows|no columns"):
        from_frame(frame)


def test_the_fingerprint_follows_values_and_names(table):
    changed = [table, table.iloc[::-1], table.rename(columns={"town": "city"}), table.replace("None", "Bern")]
    changed.append(table.assign(price=np.nextafter(table.price, 0)))
    assert len({from_frame(frame).fingerprint for frame in changed}) == 5


class TestNewRows:
    @pytest.fixture
    def training(self):
        return from_frame(
            pd.DataFrame(
                {
                    "x": [1.5, 2, 3, 4, 5, 6],
                    "rooms": ["01", "2", "3+"] * 2,
                    "new": [True, False] * 3,
                    "sold": pd.date_range("2020-01-01", periods=6),
                }
            )
        )

    def test_one_row_keeps_the_training_types(self, training, write):
        dataset = load_like(Source(str(write("new,rooms\ntrue,01\n"))), training)
        assert dataset.frame.to_dict("list") == {"new": ["TRUE"], "rooms": ["01"]}
        assert dataset.columns["rooms"] == training.columns["rooms"]

    def test_every_row_is_kept(self, training, write):
        content = "x,rooms,sold\nsoon,9,later\n,,\n\nNA,2.0,2021-03-04\nTotal,,\n"
        dataset = load_like(Source(str(write(content))), training)
        assert dataset.frame.index.tolist() == [2, 3, 5, 6]
        assert [column.kind for column in dataset.columns.values()] == ["numeric", "factor", "date"]
        assert dataset.frame.rooms.cat.codes.tolist() == [3, -1, 1, -1]
        assert dataset.columns["rooms"].levels == ("01", "2", "3+", "9")

    def test_a_blank_line_in_one_column_is_a_row(self, training, write):
        assert load_like(Source(str(write("x\n1\n\n3\n"))), training).row_count == 3

    def test_a_frame_of_numbers_finds_its_levels(self, training):
        dataset = frame_like(pd.DataFrame({"rooms": [1.0, 2.0], "new": [0, 1], "x": ["3", "4"]}), training)
        assert dataset.frame.to_dict("list") == {"rooms": ["01", "2"], "new": ["FALSE", "TRUE"], "x": [3, 4]}


@pytest.mark.parametrize("form", ["{} kg", "{}°C", "R$ {}", "CHF {}", "{} kr", "{}mm"])
@pytest.mark.parametrize("hold", ["memory", "stream"])
def test_numbers_that_share_a_unit_are_numbers(column, form, hold):
    values = np.arange(300) * 1.25 - 20
    cells = [form.format(value) for value in values]
    cells[7], values[7] = "NA", np.nan
    dataset = column(cells, hold=hold)
    np.testing.assert_array_equal(pd.concat(dataset.blocks(["x"]))["x"], values)
    assert dataset.columns["x"].missing == 1
    assert f"without {form.format('').strip()};" in dataset.notes[0].message


def test_a_unit_goes_with_a_decimal_comma_and_holds_for_new_rows(column, write):
    dataset = column([f"{n},5 kr" for n in range(20)])
    assert dataset.frame["x"].iloc[3] == 3.5
    assert load_like(Source(str(write('y,x\n1,"7,5 kr"\n', "new.csv"))), dataset).frame["x"].tolist() == [7.5]


@pytest.mark.parametrize(
    "cells",
    [
        [f"shop {n}" for n in range(20)],
        [f"{n}.jpg" for n in range(20)],
        [f"{n} {'kg' if n % 2 else 'lb'}" for n in range(20)],
        ["5 mg", "10 mg", "20 mg"],
    ],
)
def test_labels_with_numbers_in_them_stay_labels(column, cells):
    assert column(cells * 3).columns["x"].kind == "factor"


def test_new_rows_take_the_training_unit_and_no_other(column, write):
    training = column([f"{n} kg" for n in range(20)] + ["-999 kg"], missing=("-999",))
    assert training.columns["x"].missing == 1
    cells = [".5 kg", "−5 kg", "12kg", "7", "500 g", "5k", "<5", "unknown"]
    new = load_like(Source(str(write("y,x\n" + "".join(f"1,{c}\n" for c in cells), "new.csv"))), training)
    np.testing.assert_array_equal(new.frame["x"], [0.5, -5, 12, 7, *[np.nan] * 4])


def test_a_unit_holds_for_more_values_than_a_factor_could_have(column):
    assert column([f"{n}.5 kg" for n in range(60_000)]).frame["x"].iloc[-1] == 59_999.5


def test_a_short_file_of_signs_is_read_as_utf8(read):
    assert read("w,t\n5 kg,−5 °C\n6 kg,−7 °C\n").frame["t"].tolist() == ["−5 °C", "−7 °C"]


def test_numeric_reads_the_numbers_in_labels(column):
    assert column(["week-1", "week-12"] * 3, numeric=("x",)).frame["x"].tolist() == [1, 12] * 3
    assert column(["week 1", "week 12"] * 3, numeric=("x",)).frame["x"].tolist() == [1, 12] * 3


def test_codes_that_are_one_number_are_pointed_out_or_kept_apart(column):
    assert "both 3.1 and 3.10" in column(["3.1", "3.10", "3.2"] * 4).notes[0].message
    assert not column(["2", "2.0", "2.5"] * 4).notes
    long = [str(10**18 + n) for n in range(5)]
    assert column(long * 4).columns["x"].levels == tuple(long)


def test_new_rows_follow_the_date_order_of_the_training_rows(column, write):
    training = column(["25/01/2022", "03/02/2022", "14/03/2022"])
    new = load_like(Source(str(write("y,x\n1,01/02/2022\n2,01/03/2022\n", "new.csv"))), training)
    assert new.frame["x"].dt.month.tolist() == [2, 3]
    assert not new.notes
