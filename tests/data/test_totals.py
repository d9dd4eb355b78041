import numpy as np
import pandas as pd
import pytest

from regsel.data.load import load_like
from regsel.data.source import Source


@pytest.fixture
def rows():
    values = np.random.default_rng(0).normal(50, 9, (30, 2)).round(2)
    return pd.DataFrame({"name": [f"n{i}" for i in range(30)], "y": values[:, 0], "x": values[:, 1]})


def summary(label, rows, statistic="sum"):
    return pd.DataFrame([{"name": label, **rows[["y", "x"]].agg(statistic).round(2)}])


LAYOUTS = {
    "on top": lambda t: [summary("Total", t), t],
    "subtotals": lambda t: [
        t[:12], summary("North Total", t[:12]), t[12:], summary("Subtotal", t[12:]), summary("Grand Total", t)
    ],
    "above each group": lambda t: [summary("Total A", t[:12]), t[:12], summary("Total B", t[12:]), t[12:]],
    "mean first": lambda t: [t, summary("Average", t, "mean"), summary("Std dev", t, "std"), summary("N", t)],
    "mean last": lambda t: [t, summary("Min", t, "min"), summary("Max", t, "max"), summary("Avg", t, "mean")],
}  # fmt: skip


@pytest.mark.parametrize("layout", LAYOUTS)
def test_summary_rows_are_left_out_with_a_note(read, rows, layout):
    whole = pd.concat(LAYOUTS[layout](rows))
    dataset = read(whole.to_csv(index=False))
    assert dataset.fingerprint == read(rows.to_csv(index=False)).fingerprint
    assert "left out" in dataset.notes[0].message
    assert read(whole.to_csv(index=False), footer_lines=0).row_count == len(whole)


def test_rows_that_only_sound_like_summaries_stay(read, rows):
    rows.loc[[4, 11, 29], "name"] = ["Total Energies", "Total", "Max"]
    assert read(rows.to_csv(index=False)).row_count == 30
    assert read(pd.concat([rows, summary("Sum", rows)]).to_csv(index=False)).row_count == 30


def test_each_labelled_row_is_judged_by_its_own_numbers(read, rows):
    rows.loc[[2, 20], "name"] = "Colgate Total", "Total Recall"
    rows.loc[2, "y"] = rows.y[:2].sum().round(2)
    whole = pd.concat(LAYOUTS["subtotals"](rows)).to_csv(index=False)
    assert read(whole).fingerprint == read(rows.to_csv(index=False)).fingerprint


def test_totals_leave_a_test_file_but_not_one_to_predict(read, rows, write):
    training, whole = read(rows.to_csv(index=False)), pd.concat(LAYOUTS["subtotals"](rows))
    source = Source(str(write(whole.to_csv(index=False), "new.csv")))
    assert load_like(source, training, every_row=False).row_count == 30
    assert load_like(source, training).row_count == 33
