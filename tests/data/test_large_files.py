import csv
import gzip
import pickle

import numpy as np
import pandas as pd
import pytest

from regsel.data import assemble, kept_rows, limits
from regsel.data.errors import RegselError, Stopped
from regsel.data.formats import decoding, delimited, parquet, text_piece
from regsel.data.load import from_frame, load
from regsel.data.progress import Progress
from regsel.data.source import Source


@pytest.fixture
def long_table():
    """The surprises come after the rows that show the layout."""
    random = np.random.default_rng(5)
    rows = np.arange(1500)
    return pd.DataFrame(
        {
            "id": rows + 1,
            "x": np.where(rows % 400 == 399, np.nan, random.normal(size=1500)),
            "late level": np.where(rows > 1490, "a", random.choice(["b", "c"], 1500)),
            "late words": np.where(rows > 1100, "3+", random.choice(["01", "2"], 1500)),
            "late values": np.where(rows > 1200, "u", None),
            "name": [f"n{row}" for row in rows],
            "day": np.datetime64("2020-01-01") + rows,
        }
    )


def streamed(dataset, names=None):
    return pd.concat(dataset.blocks(names or list(dataset.columns)))


def test_a_streamed_file_equals_the_same_file_in_memory(read, write, long_table, small_pieces):
    path = write(long_table.to_csv(index=False).replace("\n1300,", "\n\n,,,,,,\n1300,"))
    held, large = read(path), read(path, hold="stream")
    assert held.fingerprint == from_frame(long_table).fingerprint
    assert held.columns["late words"].levels == ("01", "2", "3+")
    assert large.columns == held.columns and not large.in_memory
    assert held.frame.index[-1] == 1503
    pd.testing.assert_frame_equal(streamed(large), held.frame, check_exact=True)
    pd.testing.assert_frame_equal(streamed(large, ["x"]), held.frame[["x"]], check_exact=True)
    for part in pickle.loads(pickle.dumps(large.parts))[::9]:
        rows = held.frame.iloc[part.first_row : part.first_row + part.row_count]
        pd.testing.assert_frame_equal(pd.concat(part.blocks(["late level"])), rows[["late level"]])
    assert sum(part.row_count for part in large.parts) == large.row_count == 1500


@pytest.mark.parametrize("seed", range(8))
def test_pieces_agree_with_the_csv_module(read, write, small_pieces, seed):
    random = np.random.default_rng(seed)
    delimiter, ending = ",\t;|"[seed % 4], ["\n", "\r\n", "\r"][seed % 3]
    labels = ["a", "b c", "", f"d{delimiter}e", 'f"g', f"h{ending}i", "é"]
    rare = np.array([60, 60, 9, 1, 1, 0.5, 1])
    frame = pd.DataFrame(
        {
            "first": np.where(random.random(900) < 0.1, np.nan, random.normal(size=900)),
            "label": random.choice(labels, 900, p=rare / rare.sum()),
            "count": random.integers(0, 99, 900),
            "last": np.where(random.random(900) < 0.1, np.nan, random.random(900).round(2)),
        }
    )
    quoting = csv.QUOTE_NONNUMERIC if seed > 4 else csv.QUOTE_MINIMAL
    path = write(frame.to_csv(index=False, sep=delimiter, lineterminator=ending, quoting=quoting))
    found = streamed(read(path, hold="stream"))
    np.testing.assert_array_equal(found.drop(columns="label"), frame.drop(columns="label"))
    assert found.label.astype("str").fillna("").tolist() == frame.label.tolist()


@pytest.mark.parametrize(("line", "words"), [("7,8", "2 cells"), ("7,8,9,1", "4 cells"), ('7,8,"9', "quote")])
def test_a_bad_row_deep_in_the_file_is_named(read, small_pieces, line, words):
    with pytest.raises(RegselError, match=f"Line 1402 .*{words}"):
        read("a,b,c\n" + "1,2.5,3\n" * 1400 + f"{line}\n" + "4,5,6\n" * 500)


def test_a_stray_word_deep_in_the_file_is_named(read, small_pieces):
    dataset = read("a,b\n" + "1,2.5\n" * 1400 + "3,oops\n" + "4,5\n" * 500, hold="stream")
    assert 'line 1402: "oops"' in dataset.notes[0].message
    assert streamed(dataset).b.isna().sum() == dataset.columns["b"].missing == 1


@pytest.mark.parametrize("cell", ["1,5", "1,500"])
def test_a_decimal_comma_that_first_appears_deep_in_the_file_is_not_guessed_at(read, cell):
    content = "a;b\n" + "1;2\n" * 1400 + f"3;{cell}\n" * 5 + "4;5\n" * 500
    with pytest.raises(RegselError, match=r"line 1402 .* --decimal"):
        read(content)
    assert read(content, decimal=",").frame.b[1402] == 1.5


LATE = {
    "fraction": "2.5,1.5,2024-01-05,x",
    "large whole number": "9007199254740991,1.5,2024-01-05,x",
    "marks": "NA,?,NA,NA",
    "gaps": "-,None,-,-",
    "hexadecimal": "0x1F,0x1p3,2024-01-05,x",
    "padding": " 3 , 1.5 , 2024-01-05 , x ",
    "other date": "3,1.5,5 Jan 2024,x",
    "impossible date": "3,1.5,2024-02-31,x",
    "inch marks": '3,1.5,2024-01-05,5" nail\n4,1.5,2024-01-05,7" nail',
    "space before a quote": '3,1.5,2024-01-05, "x"',
    "line break": '3,1.5,2024-01-05,"x\ny"',
    "carriage return": "3,1.5,2024-01-05,x\r4,1.5,2024-01-05,y",
    "blank rows": "\n,,,\n  ",
    "comment": "# second batch",
    "trailing separator": "3,1.5,2024-01-05,x,",
}


@pytest.mark.parametrize("late", LATE)
def test_a_late_surprise_reads_the_same_in_a_small_and_a_large_file(read, write, monkeypatch, late):
    rows = [f"{row % 7},{row}.5,2024-01-{row % 28 + 1:02},id{row}" for row in range(1500)]
    path = write("\n".join(["a,b,c,d", *rows[:1200], LATE[late], *rows[1200:]]))
    small = read(path)
    assert [column.kind for column in small.columns.values()] == ["numeric", "numeric", "date", "text"]
    monkeypatch.setattr(delimited, "PIECE_BYTES", 9000)
    monkeypatch.setattr(text_piece, "LARGE_FILE_BYTES", 0)
    large = read(path, hold="stream")
    assert (large.columns, large.notes) == (small.columns, small.notes)
    for names in (list("abcd"), ["a"], ["d", "b"]):
        pd.testing.assert_frame_equal(streamed(large, names), small.frame[names], check_exact=True)


def test_labels_that_start_out_distinct_can_still_be_a_factor(read, small_pieces):
    labels = [f"shop {row % 1100}" for row in range(4400)] + ["NA", " shop 7 "]
    dataset = read("y,shop\n" + "".join(f"1.5,{label}\n" for label in labels))
    shop = dataset.columns["shop"]
    assert (shop.kind, len(shop.levels), shop.missing) == ("factor", 1100, 1)
    assert dataset.frame.shop.dropna().tolist() == [*labels[:-2], "shop 7"]


def test_labels_that_start_out_as_dates_keep_their_spelling(read, small_pieces):
    dataset = read("y,when\n" + "1.5,2024-01-05\n" * 1200 + "2.5,never\n" * 800)
    assert dataset.frame.when.value_counts().to_dict() == {"2024-01-05": 1200, "never": 800}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-16-be", "cp1252"])
def test_the_encoding_is_found_wherever_its_sample_ends(read, monkeypatch, encoding):
    for shift in range(8):
        monkeypatch.setattr(decoding, "SAMPLE_BYTES", 400 + 4 * shift)
        assert read(("y,g\n" + "1,€€€ é\n" * 99).encode(encoding)).columns["g"].levels == ("€€€ é",)


def test_a_late_byte_that_is_not_utf8_names_the_option(read, small_pieces, monkeypatch):
    monkeypatch.setattr(decoding, "SAMPLE_BYTES", 400)
    content = ("y,g\n" + "1,a\n" * 1400 + "2,é\n" + "3,b\n" * 500).encode("cp1252")
    with pytest.raises(RegselError, match=r"not UTF-8 .* --encoding"):
        read(content)
    assert read(content, encoding="cp1252").columns["g"].levels == ("a", "b", "é")


def test_the_sample_is_seeded_even_and_the_same_for_any_format(read, long_table, tmp_path, monkeypatch):
    monkeypatch.setattr(kept_rows, "SAMPLE_ROWS", 100)
    monkeypatch.setattr(parquet, "BLOCK_CELLS", 100)
    monkeypatch.setattr(assemble, "STREAM_ABOVE_CELLS", 1000)
    long_table.to_parquet(tmp_path / "t.parquet", row_group_size=400)
    binary, text = read(tmp_path / "t.parquet"), read(long_table.to_csv(index=False))
    assert binary.fingerprint == text.fingerprint
    assert len(binary.frame) == 100 and 600 < binary.frame.id.mean() < 900
    pd.testing.assert_frame_equal(binary.frame, streamed(binary).loc[binary.frame.index])
    assert [part.first_row for part in binary.parts] == [0, 400, 800, 1200]
    unsampled = next(row for row in range(1500) if row + 1 not in binary.frame.index)
    long_table.loc[unsampled, "x"] += 1
    assert read(long_table.to_csv(index=False)).fingerprint != text.fingerprint


@pytest.mark.parametrize("suffix", ["csv", "parquet", "csv.gz"])
def test_a_folder_of_parts_is_one_table(read, long_table, tmp_path, suffix):
    (tmp_path / "_SUCCESS").touch()
    for number in range(12):
        part = long_table.iloc[125 * number : 125 * (number + 1)]
        (part.to_parquet if suffix == "parquet" else part.to_csv)(
            tmp_path / f"part-{number}.{suffix}", index=False
        )
    expected = from_frame(long_table)
    assert read(tmp_path).fingerprint == expected.fingerprint
    large = read(tmp_path, hold="stream")
    pd.testing.assert_frame_equal(streamed(large), expected.frame)
    assert len(large.parts) == (0 if suffix == "csv.gz" else 12)


def test_folder_names_give_columns(read, table, tmp_path):
    table.to_parquet(tmp_path / "parts", partition_cols=["town"])
    dataset = read(tmp_path / "parts", hold="stream")
    assert dict(streamed(dataset, ["price", "town"]).to_numpy()) == dict(table[["price", "town"]].to_numpy())
    assert len(streamed(dataset, ["town"])) == 60


def test_a_folder_of_different_tables_is_refused(read, write, tmp_path):
    with pytest.raises(RegselError, match="without CSV"):
        read(tmp_path)
    write("a,b\n1,2\n", "one.csv")
    write("a,c\n1,2\n", "two.csv")
    with pytest.raises(RegselError, match="different columns"):
        read(tmp_path)


def test_a_compressed_file_streams_again_and_again(read, long_table):
    dataset = read(gzip.compress(long_table.to_csv(index=False).encode()), hold="stream")
    assert len(streamed(dataset)) == len(streamed(dataset)) == 1500


def test_a_file_that_changes_between_passes_is_noticed(read, write):
    dataset = read("a,b\n1,2\n3,5\n", hold="stream")
    write("a,b\n1,2\n")
    with pytest.raises(RegselError, match="has changed"):
        streamed(dataset)


def test_loading_reports_progress_and_stops(write, long_table, small_pieces, monkeypatch):
    updates = []
    monkeypatch.setattr("regsel.data.progress.REPORT_INTERVAL", 0)
    progress = Progress(lambda update: update.fraction and (updates.append(update), progress.cancel()))
    with pytest.raises(Stopped):
        load(Source(str(write(long_table.to_csv(index=False)))), progress)
    assert len(updates) == 1 and 0 < updates[0].fraction < 0.5


def test_memory_is_refused_before_it_is_taken(read, monkeypatch):
    limits.require_memory(100e6, "a small thing")
    with pytest.raises(RegselError, match=r"The design would take 1,000,000\.0 GB"):
        limits.require_memory(1e15, "the design")
    monkeypatch.setattr(limits, "_ALWAYS_AVAILABLE", 0)
    monkeypatch.setattr(limits, "available_memory", lambda: 10)
    with pytest.raises(RegselError, match="--hold stream"):
        read("a,b\n1,2\n3,5\n", hold="memory")
    assert read("a,b\n1,2\n3,5\n", hold="stream").row_count == 2
