import threading
import tracemalloc

import numpy as np
import pandas as pd
import pytest

from regsel.analysis.design.build import build_design
from regsel.analysis.job import SERIAL, Job, Threads
from regsel.analysis.plan import Plan
from regsel.analysis.run import run_search
from regsel.analysis.settings import updated
from regsel.data.errors import RegselError, Stopped
from regsel.data.formats.text_piece import TextPiece
from regsel.data.load import load
from regsel.data.source import ReadOptions, Source


def opened(file, hold="stream"):
    return load(Source(str(file), read=ReadOptions(hold=hold)))


def planned(**changes):
    return updated(Plan(), {"response": "y", **changes})


def search(dataset, job=None, **changes):
    plan = planned(**changes)
    return run_search(build_design(dataset, plan), plan, job)


@pytest.fixture
def reads(monkeypatch):
    """Each read of a piece of text, by thread."""
    threads, blocks = [], TextPiece.blocks

    def counted(piece, names):
        threads.append(threading.get_ident())
        return blocks(piece, names)

    monkeypatch.setattr(TextPiece, "blocks", counted)
    return threads


@pytest.mark.parametrize("form", ["csv", "parquet", "folder"])
@pytest.mark.parametrize(
    "changes",
    [
        {"cv": "10"},
        {"drop": ("b",), "cv": "3", "strata": "g", "weights": "w"},
        {"method": "lasso", "holdout": 0.3},
        {"method": "forward", "test_fraction": 0.4, "test_last": True, "cv": "4", "blocks": True},
    ],
)
def test_a_streamed_file_gives_what_one_in_memory_gives(table, tmp_path, small_pieces, form, changes):
    table = table.assign(w=1 + table.a.abs(), h=table.h.mask(table.index % 97 == 0))
    table.loc[4321, "g"] = "once"
    file = tmp_path / f"table.{form}"
    if form == "folder":
        file.mkdir()
        for k in range(3):
            table[2000 * k : 2000 * k + 2000].to_parquet(file / f"part-{k}.parquet", index=False)
    else:
        getattr(table, f"to_{form}")(file, index=False)
    streamed, whole = (search(opened(file, hold), **changes) for hold in ("stream", "memory"))
    assert streamed.path.design.rows.source.dataset.parts
    assert streamed.chosen.coefficients == pytest.approx(whole.chosen.coefficients, rel=1e-7)
    assert streamed.cv.unseen == whole.cv.unseen
    for name in streamed.scores.keys() & {"rss", "bic", "cv_rmse", "cv_se", "test_rmse"}:
        np.testing.assert_allclose(streamed.scores[name], whole.scores[name], rtol=1e-7)


@pytest.mark.parametrize(
    ("changes", "passes"),
    [
        ({"drop": ("b", "g", "h"), "cv": "10"}, 1),
        ({"drop": ("b",)}, 1),  # the first pass has found the levels
        ({"drop": ("b",), "cv": "10"}, 2),  # one for both factors
        ({"cv": "10", "strata": "g", "method": "lasso"}, 2),  # the gaps and the factors together
        ({"cv": "10", "test_fraction": 0.2, "test_strata": "h"}, 3),  # and one to score the test rows
    ],
)
def test_passes_after_the_first(csv_file, reads, changes, passes):
    dataset = opened(csv_file)
    assert len(reads) == len(dataset.parts) > 5
    search(dataset, **changes)
    assert len(reads) == (1 + passes) * len(dataset.parts)


def test_parts_are_read_on_the_jobs_threads_with_the_same_result(csv_file, reads):
    dataset, plan = opened(csv_file), planned(drop=("b",))
    reads.clear()
    serial = build_design(dataset, plan).summarise(Job(executor=SERIAL))
    assert set(reads) == {threading.get_ident()}
    np.testing.assert_array_equal(
        build_design(dataset, plan).summarise(Job(executor=Threads(9))).factor, serial.factor
    )
    assert len(set(reads)) > 1


def test_a_resample_reads_only_the_parts_that_it_draws_from(csv_file, reads):
    streamed, whole = (build_design(opened(csv_file, hold), planned()) for hold in ("stream", "memory"))
    index = np.sort(np.random.default_rng(0).integers(2500, 3000, 400))
    reads.clear()
    factors = [design.resample(index).shown_factor[:, :-1] for design in (streamed, whole)]
    assert 1 <= len(reads) <= 2
    np.testing.assert_allclose(factors[0].T @ factors[0], factors[1].T @ factors[1], atol=1e-8)


def test_passes_report_and_stop(csv_file):
    dataset, updates = opened(csv_file), []

    def stopping():
        job = Job(lambda update: (updates.append(update), job.cancel()))
        return job

    with pytest.raises(Stopped):
        build_design(dataset, planned(), progress=stopping())
    design = build_design(dataset, planned())
    with pytest.raises(Stopped):
        design.summarise(stopping())
    assert [update.message.partition(":")[0] for update in updates] == [
        "Checking gaps and levels",
        "Reducing rows",
    ]
    assert design.summarise().n == dataset.row_count - design.account.lost


def test_an_undefined_value_is_named_with_its_line(table, tmp_path, small_pieces):
    table.assign(a=np.where(table.index == 5000, -1, 1 + table.a.abs())).to_csv(
        tmp_path / "t.csv", index=False
    )
    with pytest.raises(RegselError, match=r"line 5002 of t\.csv"):
        search(opened(tmp_path / "t.csv"), formula="y ~ log(a) + c")


def test_memory_for_each_row_is_a_few_numbers_and_not_the_row(tmp_path, monkeypatch):
    monkeypatch.setattr("regsel.data.formats.delimited.PIECE_BYTES", 300_000)

    def peak(rows):
        values = np.random.default_rng(0).integers(100, size=(rows, 16))
        pd.DataFrame(values).add_prefix("x").to_csv(tmp_path / f"{rows}.csv", index=False)
        dataset = opened(tmp_path / f"{rows}.csv")
        tracemalloc.start()
        search(dataset, Job(executor=SERIAL), response="x0", cv="10")
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    peak(100)
    assert (peak(160_000) - peak(60_000)) / 100_000 < 48  # a row itself takes 128 bytes
