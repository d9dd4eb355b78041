import gzip

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from regsel.data.errors import RegselError
from regsel.data.formats.opening import sheet_names
from regsel.data.load import from_frame

WRITERS = {
    "t.xlsx": lambda table, path: table.to_excel(path, index=False),
    "offset.XLSX": lambda table, path: table.to_excel(
        path, index=False, startrow=2, startcol=3, engine="openpyxl"
    ),
    "t.parquet": lambda table, path: table.to_parquet(path, row_group_size=7),
    "no extension": lambda table, path: table.to_parquet(path),
    "t.parquet.gz": lambda table, path: path.write_bytes(gzip.compress(table.to_parquet())),
    "t.dta": lambda table, path: table.to_stata(path, write_index=False, version=118),
    "t.dta.gz": lambda table, path: table.to_stata(path, write_index=False, version=118),
    "t.sav": lambda table, path: pyreadstat.write_sav(table, path),
    "t.xpt": lambda table, path: pyreadstat.write_xport(table, path),
    "tabs.xls": lambda table, path: table.to_csv(path, sep="\t", index=False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_table(read, table, tmp_path, name):
    table = table.rename(columns={"größe": "area"}).assign(
        sold=pd.date_range("2020-01-01", periods=len(table))
    )
    WRITERS[name](table, tmp_path / name)
    dataset = read(tmp_path / name)
    assert dataset.columns == from_frame(table).columns
    assert dataset.fingerprint == from_frame(table).fingerprint
    assert not dataset.notes


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.dta", "t.sav", "t.xpt"])
def test_a_file_cut_short_is_refused(read, table, tmp_path, write, name):
    WRITERS[name](table.rename(columns={"größe": "area"}), tmp_path / name)
    with pytest.raises(RegselError, match="cannot be"):
        read(write((tmp_path / name).read_bytes()[:300], name))


def test_a_sheet_of_notes_is_passed_over_and_any_sheet_can_be_chosen(read, table, tmp_path):
    path = tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"About": ["Prices", "Version"], "": ["", 2]}).to_excel(
            book, sheet_name="Notes", index=False
        )
        table.to_excel(book, sheet_name="Train", index=False)
        table.head(9).to_excel(book, sheet_name="Test", index=False)
    dataset = read(path)
    assert dataset.row_count == 60 and "--sheet" in dataset.notes[0].message
    assert dataset.sheets == sheet_names(str(path)) == ("Notes", "Train", "Test")
    assert read(path, sheet="Test").row_count == read(path, sheet="3").row_count == 9
    with pytest.raises(RegselError, match="Notes, Train, Test"):
        read(path, sheet="Other")


def test_a_sheet_as_people_type_it(read, tmp_path):
    book = openpyxl.Workbook()
    rows = [
        ["Survey"],
        [],
        ["who", 2020, "ok"],
        ["a", 1.234, True],
        [],
        ["b", "2,5", False],
        ["c", "#DIV/0!", True],
    ]
    for row in [*rows, ["Total", 3.734]]:
        book.active.append(row)
    book.save(tmp_path / "t.xlsx")
    frame = read(tmp_path / "t.xlsx").frame
    assert frame.index.tolist() == [4, 6, 7]
    assert frame["2020"].fillna(-1).tolist() == [1.234, 2.5, -1]
    assert frame.ok.tolist() == ["TRUE", "FALSE", "TRUE"]


@pytest.mark.parametrize(
    ("name", "writer"), [("t.sav", pyreadstat.write_sav), ("t.dta", pyreadstat.write_dta)]
)
def test_value_labels_make_factors_in_the_order_of_their_codes(read, tmp_path, name, writer):
    frame = pd.DataFrame({"grade": [3, 1, 2, 1] * 3, "age": [30, 99, 41, 52] * 3})
    labels = {"grade": {1: "low", 2: "NA", 3: "high", 4: "unused"}, "age": {99: "refused"}}
    writer(frame, tmp_path / name, variable_value_labels=labels)
    dataset = read(tmp_path / name)
    assert dataset.columns["grade"].levels == ("low", "NA", "high")
    assert dataset.frame.grade.tolist()[:2] == ["high", "low"]
    assert dataset.columns["age"].kind == "numeric"
    again = read(tmp_path / name, missing=(dataset.notes[0].value,), numeric=("grade",))
    assert again.columns["age"].missing == 3 and not again.notes
    assert again.frame.grade.tolist()[:2] == [3, 1]


def test_the_energy_workbook_equals_its_clean_twin(read, shared):
    workbook, twin = (read(shared / "data" / name) for name in ("ENB2012_data.xlsx", "ENB2012.csv"))
    assert workbook.columns == twin.columns
    pd.testing.assert_frame_equal(workbook.frame, twin.frame, check_exact=True)


def test_a_merged_cell_holds_for_all_its_rows(read, table, tmp_path):
    table = table.sort_values("town")[["town", "price", "share"]]
    table.to_excel(tmp_path / "merged.xlsx", index=False, startrow=1, startcol=2)
    book, first = openpyxl.load_workbook(tmp_path / "merged.xlsx"), 3
    for count in table.groupby("town").size():
        book.active.merge_cells(f"C{first}:C{first + count - 1}")
        first += count
    book.save(tmp_path / "merged.xlsx")
    assert read(tmp_path / "merged.xlsx").fingerprint == from_frame(table).fingerprint


def test_a_record_that_is_two_rows_tall_counts_once(read, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    for n in range(10):
        for letter, value in (("A", n * 1.5), ("B", n**2 + 0.5)):
            book.active[f"{letter}{2 * n + 2}"] = value
            book.active.merge_cells(f"{letter}{2 * n + 2}:{letter}{2 * n + 3}")
    book.save(tmp_path / "tall.xlsx")
    assert read(tmp_path / "tall.xlsx").row_count == 10
