import bz2
import csv
import gzip
import io
import lzma
import os
import subprocess
import sys
import threading
import unicodedata
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from regsel.data.errors import RegselError
from regsel.data.limits import MAX_COLUMNS
from regsel.data.load import from_frame, load
from regsel.data.source import ReadOptions, Source


def text(table, **how):
    return table.to_csv(index=False, **how)


def grouped(table, marks, **how):
    spelled = {c: table[c].map("{:,}".format, na_action="ignore") for c in ("price", "größe", "share")}
    return text(
        table.assign(**{c: s.str.translate(str.maketrans(",.", marks)) for c, s in spelled.items()}), **how
    )


def with_line(table, position, line):
    lines = text(table).splitlines()
    lines.insert(position, line)
    return "\n".join(lines) + "\n"


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("data/table.csv", content)
        archive.writestr("__MACOSX/data/._table.csv", "x")
    return buffer.getvalue()


SAME = {
    "clean": text,
    "semicolons": lambda t: text(t, sep=";"),
    "tabs": lambda t: text(t, sep="\t"),
    "pipes": lambda t: text(t, sep="|"),
    "spaces": lambda t: text(t, sep=" ", na_rep="NA"),
    "aligned": lambda t: t.assign(town='"' + t.town + '"').to_string(index=False),
    "decimal comma": lambda t: text(t, sep=";", decimal=","),
    "quoted decimal comma": lambda t: text(t, decimal=","),
    "thousands commas": lambda t: grouped(t, ",."),
    "thousands points": lambda t: grouped(t, ".,", sep=";"),
    "thousands spaces": lambda t: grouped(t, "\u202f,", sep=";"),
    "thousands apostrophes": lambda t: grouped(t, "'.", sep=";"),
    "all quoted": lambda t: text(t, quoting=csv.QUOTE_ALL),
    "space before quotes": lambda t: text(t, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "padded": lambda t: text(t).replace(",", " , "),
    "crlf": lambda t: text(t, lineterminator="\r\n"),
    "cr": lambda t: text(t, lineterminator="\r"),
    "no last newline": lambda t: text(t).rstrip(),
    "trailing separators": lambda t: text(t, lineterminator=",\n"),
    "separators after rows only": lambda t: text(t, lineterminator=",\n").replace(",\n", "\n", 1),
    "empty first column": lambda t: "".join(f",{line}\n" for line in text(t).splitlines()),
    "blank rows": lambda t: "\n" + with_line(t, 9, "\n,,,") + ",,,\n\n",
    "line of spaces": lambda t: with_line(t, 9, "   "),
    "comment": lambda t: with_line(t, 9, "# second batch"),
    "sep line": lambda t: "sep=;\n" + text(t, sep=";"),
    "decomposed accents": lambda t: unicodedata.normalize("NFD", text(t)),
    **{
        f"missing {m}": lambda t, m=m: text(t, na_rep=m)
        for m in ("?", "NA", "-", ".", "#N/A", "None", "null")
    },
    **{e: lambda t, e=e: text(t).encode(e) for e in ("utf-8-sig", "utf-16", "utf-16-le", "utf-32")},
    "gzip": lambda t: gzip.compress(text(t).encode("utf-16")),
    "bzip2": lambda t: bz2.compress(text(t).encode()),
    "xz": lambda t: lzma.compress(text(t).encode()),
    "zstd": lambda t: pa.compress(text(t).encode(), "zstd", asbytes=True),
    "zip": lambda t: zipped(text(t)),
}
SAME_WITH_NOTE = {
    "title": (lambda t: "Sales, by town\n\n" + text(t), "above the table"),
    "details": (lambda t: "Export,today,,\nRows,60,,\n,,,\n" + text(t), "2 lines above"),
    "group names": (lambda t: "Money,,Place,\n" + text(t), "above the table"),
    "units": (lambda t: with_line(t, 1, "EUR,m2,-,"), "units"),
    "source line": (lambda t: text(t) + "\nSource: the land registry\n", "land registry"),
    "code fence": (lambda t: f"```csv\n{text(t)}```\n", "```"),
    "labelled totals": (lambda t: text(t) + f"Total,{t.größe.sum()},,\nMean,3,,\n", "last 2 lines"),
    "bare totals": (lambda t: text(t) + f"{t.price.sum():.2f},{t.größe.sum()},,\n", "Line 62 holds totals"),
    "windows": (lambda t: text(t).encode("cp1252"), "Western European"),
}


@pytest.mark.parametrize("form", SAME)
def test_a_form_of_the_file_gives_the_clean_result(read, table, form):
    dataset = read(SAME[form](table))
    assert dataset.columns == from_frame(table).columns
    assert dataset.fingerprint == from_frame(table).fingerprint
    assert not dataset.notes


@pytest.mark.parametrize("form", SAME_WITH_NOTE)
def test_what_is_left_out_or_assumed_is_said(read, table, form):
    make, words = SAME_WITH_NOTE[form]
    dataset = read(make(table))
    assert dataset.fingerprint == from_frame(table).fingerprint
    assert any(words in note.message for note in dataset.notes)


def test_values_are_those_of_the_file(read, table):
    frame = read(text(table)).frame
    np.testing.assert_array_equal(frame.iloc[:, :3], table.iloc[:, :3])
    assert frame.town.tolist() == table.town.tolist()


@pytest.mark.parametrize("how", [{}, {"sep": ";", "decimal": ","}, {"na_rep": "-"}])
def test_floats_are_exact(read, small_pieces, how):
    random = np.random.default_rng(0)
    values = random.normal(size=(400, 3)) * 10.0 ** random.integers(-300, 300, (400, 3))
    values[::50, 0] = np.nan
    np.testing.assert_array_equal(read(text(pd.DataFrame(values, columns=list("abc")), **how)).frame, values)


def test_rows_are_indexed_by_their_line(read):
    dataset = read("A title\n\na,b,c\n1,2,3\n\n4,5,7\n")
    assert dataset.frame.index.tolist() == [4, 6]
    assert dataset.how_read == "comma-separated, UTF-8, header on line 3"


def test_any_header_keeps_its_label(read):
    names = ["floor area", "a:b", "2nd", "log", "class", "größe", "=1+1", "[bold]", "5%", "NA", "a|b", "#"]
    assert list(read(text(pd.DataFrame(np.eye(12), columns=names))).columns) == names


def test_repeated_and_empty_names_are_made_distinct(read):
    dataset = read("x,x,,x.1\n1,2,3,4\n5,6,7,9\n")
    assert list(dataset.columns) == ["x", "x.2", "V3", "x.1"]
    assert "x.2" in dataset.notes[0].message


def test_a_file_without_header_keeps_its_first_row(read, table):
    dataset = read(text(table, header=False))
    assert list(dataset.columns) == ["V1", "V2", "V3", "V4"]
    assert dataset.frame.V1.tolist() == table.price.tolist()
    assert "--header-line 1" in dataset.notes[0].message


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,2021", "octane,900,904"])
def test_numbers_can_be_names(read, header):
    content = f"{header}\n1.5,2,3\n4,5.5,1\n7,1,9\n"
    assert list(read(content).columns) == header.split(",")
    assert read(content, header_line=0).row_count == 4


@pytest.mark.parametrize(
    "content",
    [
        '"","y","x"\n"2",1.5,3\n"5",2.5,1\n"9",0.5,8\n',
        '"y" "x"\n"2" 1.5 3\n"5" 2.5 1\n"9" 0.5 8\n',
        "y\tx\n2\t1.5\t3\n5\t2.5\t1\n9\t0.5\t8\n",
        "Unnamed: 0,y,x\n2,1.5,3\n5,2.5,1\n9,0.5,8\n",
    ],
)
def test_row_names_are_not_a_predictor(read, content):
    dataset = read(content)
    assert dataset.columns["row names"].row_counter
    assert dataset.frame[["y", "x"]].to_numpy().tolist() == [[1.5, 3], [2.5, 1], [0.5, 8]]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("y\n1.5\n2\n", {"y": [1.5, 2]}),
        ("floor area\n1.5\n2\n7\n", {"floor area": [1.5, 2, 7]}),
        ("# x y\n1e0 2e0\n3e0 5e0\n", {"x": [1, 3], "y": [2, 5]}),
        ("# by me\n# Monday, late\nx,y\n1,2\n3,5\n", {"x": [1, 3], "y": [2, 5]}),
        ("My data\n\nmy x,g\n1,a b\n2,c d\n", {"my x": [1, 2], "g": ["a b", "c d"]}),
        ("g,y\nGood,1\nAverage,2\n", {"g": ["Good", "Average"], "y": [1, 2]}),
        ("  x\t y\n 1.5   2\n\n13.5  21 \n", {"x": [1.5, 13.5], "y": [2, 21]}),
        ("x,y\n1,2\n", {"x": [1], "y": [2]}),
        ("Rows,3\nYear,2020\n\nx,y\n1,2\n4,3\n5,9\n7,1\n", {"x": [1, 4, 5, 7], "y": [2, 3, 9, 1]}),
        ('a,b\n1,"x, ""y"""\n2,"two\nlines"\n', {"a": [1, 2], "b": ['x, "y"', "two\nlines"]}),
        ('a,b\n1,5" nail\n2,7" nail\n', {"a": [1, 2], "b": ['5" nail', '7" nail']}),
        ("a,b\n1,a;b\n2,c;d;e\n", {"a": [1, 2], "b": ["a;b", "c;d;e"]}),
        ("a,b\nx,u\ny,v\n", {"a": ["x", "y"], "b": ["u", "v"]}),
        ("g,b\nTotal,1\nPart,2\nTotal,4\n", {"g": ["Total", "Part", "Total"], "b": [1, 2, 4]}),
    ],
)
def test_small_and_odd_tables(read, content, columns):
    assert read(content).frame.to_dict("list") == columns


@pytest.mark.parametrize(
    ("content", "words", "options", "values"),
    [
        ('a,b\n1,"1,234"\n2,"5,678"\n', "--decimal", {"decimal": "."}, [1234, 5678]),
        ("a;b\n1;1,234\n2;5,678\n", "--decimal", {"decimal": ","}, [1.234, 5.678]),
        ("b\n1,5\n2,25\n", "--delimiter none", {"delimiter": "none"}, [1.5, 2.25]),
        ("a;b\n1;1.234\n2;5.678\n", "--decimal", {"thousands": "."}, [1234, 5678]),
        ("a\tb\n1\t950\n2\t1.200\n", "--decimal", {"decimal": ","}, [950, 1200]),
        (
            "a,b,c\n1,2,3\n4,5\n6,7,8\n9,1,2\n",
            "Line 3 .* 2 cells.*--pad-rows",
            {"pad_rows": True},
            [2, 5, 7, 1],
        ),
        ("a,b\n1,2\n3,4\n5,7\n8,1\n9,9,9\n", "Line 6 .* 3 cells", {"footer_lines": 1}, [2, 4, 7, 1]),
        (
            "a,b\n1,中\x81\n".encode("gb18030") + b"2,\x81\x40\n",
            "--encoding",
            {"encoding": "gb18030"},
            ["中\x81", "丂"],
        ),
    ],
)
def test_an_ambiguous_file_is_refused_with_the_option_that_settles_it(read, content, words, options, values):
    with pytest.raises(RegselError, match=words):
        read(content)
    assert read(content, **options).frame.b.tolist() == values


def test_the_top_and_bottom_can_be_stated(read):
    content = 'a "preamble\nwith 3 numbers 4 5\n1 2\n3 5\n8 1\n'
    assert read(content, skip_lines=2, header_line=0).frame.V2.tolist() == [2, 5, 1]
    assert read(content, header_line=3, footer_lines=1).frame.to_dict("list") == {"1": [3], "2": [5]}
    assert read("g,b\nx,1\ny,2\nTotal,3\n", footer_lines=0).row_count == 3


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("", {}, "is empty"),
        ("\n  \n", {}, "is empty"),
        ("a,b\n", {}, "no rows"),
        ('a,b\n1,x\n2,"y\n3,z\n4,w\n', {}, "Line 3 .* quote"),
        ("a,b\n1,2,3\n1,5,6\n", {}, "has 2 names"),
        ('{"a": [1, 2]}', {}, "not in a format"),
        (bytes(np.random.default_rng(0).integers(0, 256, 999, np.uint8)), {}, "not text"),
        (gzip.compress(b"a,b\n1,2\n" * 99)[:-9], {}, "cannot be unpacked"),
        ("a,b\n1,2\n", {"encoding": "klingon"}, "no encoding named"),
        ("a,b\n1,2\n", {"encoding": "hex"}, "no encoding named"),
        ("a,b\n1,2\n", {"delimiter": "ab"}, "delimiter cannot"),
        ("a,b\n1,2\n", {"decimal": ";"}, "decimal mark cannot"),
        ("a,b\n1,2\n", {"header_line": 9}, "Line 9"),
        ("area,b\n1,2\n", {"numeric": ("aera",)}, "Did you mean area"),
        ("x," * MAX_COLUMNS + "x\n", {}, "limit is 50,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_bad_input_names_its_cause(read, content, options, words):
    with pytest.raises(RegselError, match=words):
        read(content, **options)


def test_a_missing_file_suggests_a_near_name(read, write):
    with pytest.raises(RegselError, match=r"no file named .* Did you mean .*houses\.csv"):
        read(write("a\n1\n", "houses.csv").with_name("house.csv"))


def test_standard_input_can_be_read_again_with_other_options(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(b"a,b\n1,-200\n3,4\n"))))
    assert load(Source("-")).columns["b"].missing == 0
    assert load(Source("-", read=ReadOptions(missing=("-200",)))).columns["b"].missing == 1


def test_a_named_pipe_is_read(read, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=("a,b\n1,2\n3,5\n",), daemon=True).start()
    assert read(pipe).frame.b.tolist() == [2, 5]


def test_a_small_clean_file_imports_nothing_slow(write):
    code = (
        "import sys, regsel.data.examples; assert 'pandas' not in sys.modules\n"
        "from regsel.data.load import load; from regsel.data.source import Source\n"
        "load(Source(sys.argv[1])); load(Source(example='longley')); print(*sys.modules)"
    )
    modules = subprocess.check_output(
        [sys.executable, "-c", code, write("a,b\n1,x\n2,y\n")], text=True
    ).split()
    assert not {"polars", "statsmodels", "scipy", "pyreadstat", "psutil"} & set(modules)


def test_raw_auto_equals_its_clean_twin(read, shared):
    raw, clean = (read(shared / "data" / name) for name in ("Auto_raw.csv", "Auto.csv"))
    assert raw.columns["horsepower"].missing == 5
    assert raw.frame.dropna().to_dict("list") == clean.frame.to_dict("list")
