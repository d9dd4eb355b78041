"""Each Python snippet is run. With REGSEL_CHECK_R=1 and R installed, each R snippet is run too."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from model_helpers import noise
from work_helpers import searched, table, written

from regsel import analysis
from regsel.analysis.report.snippets import snippet
from regsel.data.source import Source

ODD_NAMES = {
    "a": "floor area",
    "b": "class",
    "c": "größe'); x(\"\\",
    "g": "a:b",
    "h": "C",
    "w": "=1+1",
    "y": "2nd",
}


def with_gaps(frame):
    frame.loc[[3, 9], "c"] = -200
    frame.loc[[4, 11, 30, 31, 32], "g"] = None
    frame.loc[5, "w"] = 0
    return frame.assign(h=frame.h.map({"no": "None", "yes": 'it\'s "é"'}), k=np.arange(len(frame)) % 3)


CASES = {
    "plain": (table(), {"method": "best"}),
    "nothing": (table(), {"formula": "y ~ 1"}),
    "products": (table(), {"formula": "log(y) ~ a * g + I(b^2) + sqrt(c) + g * h", "reference": ["g=mid"]}),
    "arithmetic": (
        table(),
        {"formula": "I(y/2) ~ I(a/c - 1) + I(b > 0):c + pmax(a, 10) + I(-b^2) + I(2^-b)"},
    ),
    "poly": (table(), {"formula": "y ~ poly(a, 3) * h + poly(log(c), 1)"}),
    "weighted poly": (with_gaps(table()), {"formula": "y ~ poly(a, 2) + g", "weights": "w"}),
    "gaps": (with_gaps(table()), {"missing": ["-200"], "factor": ["k"], "test_fraction": 0.2}),
    "lost elsewhere": (with_gaps(table()), {"missing": ["-200"], "method": "forward", "max_size": 2}),
    "split": (
        with_gaps(table()),
        {"method": "best", "split_factors": True, "interactions": 2, "max_size": 4},
    ),
    "no margins": (table(), {"formula": "y ~ 0 + g:h + a:g"}),
    "aliased": (
        table().assign(s=lambda f: f.a + f.b).query("g != 'top' or h != 'no'"),
        {"formula": "y ~ a + b + s + g*h"},
    ),
    "large integers": (
        table().assign(n=lambda f: (f.a * 1e6).astype(int)),
        {"formula": "y ~ I(n * n * n + n)"},
    ),
    "odd names": (with_gaps(table()).rename(columns=ODD_NAMES), {"response": "2nd", "weights": "=1+1"}),
    "lasso": (table(), {"formula": "y ~ a * b + g + poly(c, 2)", "method": "lasso", "lambdas": [0.05]}),
}


@pytest.fixture(autouse=True)
def in_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def check(model):
    """The same coefficients, in whatever order, and the same fitted values."""
    block = model.design.rows.gathered()
    fitted = block.matrix[:, :-1] @ model.solution + model.design.candidates.response.shift
    names = {}
    exec(snippet(model, "statsmodels"), names)
    wanted, found = fitted, names.get("fitted")
    if model.is_least_squares:
        wanted = np.r_[np.sort(model.estimates[model.in_use]), fitted]
        found = np.r_[np.sort(names["fit"].params), names["fit"].fittedvalues]
    np.testing.assert_allclose(found, wanted, rtol=1e-8)
    if os.environ.get("REGSEL_CHECK_R"):
        values = "c(sort(coef(fit)), fitted(fit))" if model.is_least_squares else "fitted"
        Path("model.R").write_text(f"{snippet(model, 'r')}write(sprintf('%.17g', {values}), 'values')\n")
        done = subprocess.run(["Rscript", "model.R"], capture_output=True, text=True, check=False)
        assert (done.returncode, "Warning" in done.stderr) == (0, False), done.stderr
        np.testing.assert_allclose(np.loadtxt("values"), wanted, rtol=1e-8)


@pytest.mark.parametrize("case", CASES)
def test_a_snippet_reproduces_the_model_without_regsel(case):
    frame, settings = CASES[case]
    model = searched(written("data.csv", frame), **{"method": "full", **settings})[1].chosen
    assert "subprocess" not in snippet(model, "statsmodels")
    check(model)


@pytest.mark.parametrize(
    "save",
    [
        lambda frame: frame.to_csv(),
        lambda frame: frame.assign(np=1.0, I=frame.c).to_csv(index=False),
        lambda frame: frame.to_csv(index=False).replace("yes", '15" screen', 2),
        lambda frame: frame.to_csv(index=False).replace("\n", ",\n").replace(",\n", "\n", 1),
    ],
    ids=["row names", "names of functions", "inch marks", "trailing commas"],
)
def test_other_columns_do_not_disturb_a_snippet(save):
    Path("data.csv").write_text(save(table()))
    check(searched(Source("data.csv"), method="full", formula="log(y) ~ a + I(b^2) + g")[1].chosen)


def test_an_untidy_file_is_read_through_regsel():
    frame = with_gaps(table()).rename(columns=ODD_NAMES).replace("top", "-top")
    frame["day"] = np.datetime64("2020-01-01") + np.arange(80) * 7 % 80
    Path("data.csv").write_text("A title\n\n" + frame.to_csv(sep=";", decimal=",", index=False))
    settings = {"formula": "`2nd` ~ . + day", "missing": ["-200"], "factor": ["k"], "test_fraction": 0.2}
    check(searched(Source("data.csv"), method="full", **settings)[1].chosen)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "ridge", "lambdas": 1},
        {"split_factors": True, "force": "g[v]"},
        {"hierarchy": "none", "force": "a:g"},
    ],
)
def test_a_formula_that_cannot_give_the_model_says_so(options):
    frame = noise(60, "y a").assign(g=["u", "v", "w"] * 20)
    assert "fits another model" in snippet(
        analysis.fit(frame, "y ~ a * g", **{"method": "best", **options}), "formula"
    )


def test_the_formula_fits_the_same_model():
    source = written("data.csv", table().rename(columns=ODD_NAMES))
    model = searched(source, response="2nd", interactions=2, method="forward")[1].chosen
    again = searched(source, formula=snippet(model, "formula").strip(), method="full")[1].chosen
    assert (again.size, again.rss) == (model.size, pytest.approx(model.rss))
