import csv
import io
import json
import random
import shutil
import subprocess

import numpy as np
import pytest
from markdown_it import MarkdownIt

from regsel.analysis.output.blocks import Chart, Heading, Paragraph, Section, Series, Table
from regsel.analysis.output.plain import display_width
from regsel.analysis.output.render import FORMATS, format_of, render, strict_json
from regsel.data.errors import RegselError

ODD = [
    "net_cost", "A&B", "5%", "a|b", "[bold]", "=1+1", "größe", "_a_", "*b*", "<b>x</b>", "[a](b)", "&amp;",
    "a\\|b", "`c`", "$x$", "~~s~~", "# h", "1. x", "- y", "a:b:c", "me@example.org", "R² λ · Δ χ²", "价格",
    "\\input{x}", "{#^}", "Łódź ę ð", "[x]: y", "![a](b)", "a--b", '"q"', "\\end{verbatim}", "цена", "^^5c",
]  # fmt: skip


def table_of(names):
    headings = [Heading("Term", "term"), Heading("R²", "r2"), Heading("p", "p", "p")]
    return Table("Fit", headings, [[name, i + 1 / 3, 1e-9] for i, name in enumerate(names)], ["A note."])


def rendered(markdown):
    """The text of each cell, heading and paragraph, having checked that none of it became markup."""
    texts = []
    for token in MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown):
        assert not any(kind in token.type for kind in ("html", "list", "blockquote", "hr", "code_block"))
        if token.type == "inline":
            assert {child.type for child in token.children} <= {"text", "code_inline"}
            texts.append("".join(child.content for child in token.children))
    return texts


def test_markdown_puts_each_number_under_its_heading():
    cells = rendered(render([Section("Fit", [table_of(ODD)])], "markdown"))[1:-1]
    assert cells[:3] == ["Term", "R²", "p"]
    assert cells[3::3] == ODD
    assert cells[4::3] == [f"{i + 1 / 3:.5g}" for i in range(len(ODD))]
    assert set(cells[5::3]) == {"<0.0001"}


def test_any_text_renders_as_itself_in_markdown():
    rng = random.Random(1)
    noise = ["".join(rng.choices("\\`*_[]()<>|&#;!~$:@-+=.1ab/ ", k=rng.randint(1, 9))) for _ in range(3000)]
    for text in filter(None, map(str.strip, ODD + noise)):
        section = Section(text, [Paragraph(text), Table("", [Heading(text)], [[text]])])
        assert rendered(render([section], "markdown")) == [text] * 4


def test_code_cannot_close_its_fence():
    tokens = MarkdownIt().parse(render([Section("", [Paragraph("a\n```\nb", "r")])], "markdown"))
    assert [(token.type, token.content) for token in tokens] == [("fence", "a\n```\nb\n")]


@pytest.mark.parametrize("format", ["table", "markdown"])
def test_wide_and_combining_characters_align(format):
    lines = render([Section("", [table_of(["价格", "e\u0301", "plain"])])], format).splitlines()
    assert display_width("价格e\u0301") == 5
    assert len({display_width(line) for line in lines if "0.0001" in line or "Term" in line}) == 1


@pytest.mark.parametrize("format", FORMATS)
def test_control_characters_never_get_out(format):
    text = "a\x1b[2Jb\x9b\u202e\r"
    table = Table(text, [Heading(text)], [[text]], [text])
    output = render([Section(text, [table, Paragraph(text), Paragraph(text, "r")])], format, title=text)
    assert not set(output) & set("\x1b\x9b\u202e\r")


def test_csv_is_exact_and_safe_in_a_spreadsheet():
    names = ["=1+1", "+a", "-a", "@a", " =a", "-1", 'a,"b"']
    header, *rows = csv.reader(io.StringIO(render([Section("Fit", [table_of(names)])], "csv")))
    assert header == ["term", "r2", "p"]
    assert [row[0] for row in rows] == ["'=1+1", "'+a", "'-a", "'@a", "' =a", "-1", 'a,"b"']
    assert [float(row[1]) for row in rows] == [i + 1 / 3 for i in range(len(names))]


def test_json_is_strict_and_keeps_columns_of_one_name():
    table = Table("", [Heading("a"), Heading("a")], [[float("inf"), np.float64(0.1)]])
    block = json.loads(render([Section("", [table])], "json"))["sections"][0]["blocks"][0]
    assert block["rows"] == [{"a": None, "a_2": 0.1}]
    assert json.loads(strict_json({"x": np.array([1, np.nan]), "n": np.int64(2)})) == {"x": [1, None], "n": 2}


def test_charts_appear_only_where_they_can_be_drawn():
    sections = [Section("Plot", [Chart("BIC", [Series([1], [2])])])]
    assert "```text\n<BIC>\n```" in render(sections, "markdown", lambda chart: f"<{chart.title}>")
    assert not render(sections, "table").strip()


def test_formats_by_name():
    assert [format_of(name) for name in ("a.MD", "a.tex", "a")] == ["markdown", "latex", None]
    with pytest.raises(RegselError, match="no format"):
        render([], "html")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("main", ["table", "paper"])
def test_latex_compiles_alone_and_within_a_document(tmp_path, main):
    letters = [chr(code) for code in (*range(32, 0x180), *range(0x370, 0x400), *range(0x2010, 0x2090))]
    names = ODD + ["".join(letters[at : at + 8]) for at in range(0, len(letters), 8)]
    text = "\n".join(ODD)
    blocks = [
        table_of(names),
        Table(" ".join(ODD), [Heading("a")], []),
        Paragraph(text),
        Paragraph(text, "r"),
    ]
    source = render([Section(ODD[1], blocks), Section(ODD[21], [Paragraph("x")])], "latex", title="5% & λ")
    (tmp_path / "table.tex").write_text(source)
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{table}\typeout{REACHED}\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", main]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=120
    )
    assert done.returncode == 0, done.stdout[-1500:]
    assert ("REACHED" in done.stdout) == (main == "paper")
    assert r"R${}^2$ $\lambda$ $\cdot$ $\Delta$" in source
