"""What holds for every study."""

import json
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

from regsel.analysis.job import SERIAL, Job, Threads
from regsel.analysis.output.blocks import Table
from regsel.analysis.output.render import FORMATS, render
from regsel.analysis.simulation.runs import repeat
from regsel.data.errors import Stopped

CASES = [
    ("significance", {"runs": 9000}),
    ("selection", {"runs": 600}),
    ("selection", {"runs": 8, "rows": 40, "sigmas": (4,), "compare": ("forward", "stepwise:p")}),
    ("power", {"runs": 200}),
    ("sampling", {"runs": 4000}),
]


@pytest.mark.parametrize(("name", "changes"), CASES)
def test_the_seed_alone_fixes_the_numbers(study, name, changes):
    rows = study(name, Job(executor=SERIAL), **changes).rows
    assert study(name, Job(executor=Threads(5)), **changes).rows == rows
    assert study(name, seed=2, **changes).rows != rows


@pytest.mark.parametrize(("name", "changes"), CASES)
def test_results_come_live_and_survive_a_stop(study, name, changes):
    partials = []
    job = Job(lambda update: (partials.append(update.partial), job.cancel()))
    result = study(name, job, **changes)
    assert result.stopped and 0 < result.rows[0]["runs"] < changes["runs"]
    assert partials[0]().rows == result.rows
    assert f"of {changes['runs']:,} runs" in render(result.sections(), "markdown")
    with pytest.raises(Stopped):
        study(name, job, **changes)


@pytest.mark.parametrize(("name", "changes"), [*CASES, ("synthetic", {}), ("coursework", {})])
def test_results_export_and_fit_a_small_screen(study, name, changes):
    result = study(name, **changes | ({"runs": 2} if changes else {}))
    assert json.loads(json.dumps(result.rows, allow_nan=False)) == result.rows
    assert all(render(result.sections(), format) for format in FORMATS)
    for section in result.sections():
        for table in (block for block in section.blocks if isinstance(block, Table)):
            text = render([type(section)("", [Table("", table.headings, table.rows)])], "table")
            assert max(map(len, text.splitlines())) <= 78


def test_batches_merge_to_the_mean_and_error_of_all_runs():
    def draw(offset, runs, rng, job):
        return offset + rng.exponential(size=(runs, 2))

    tally = repeat(draw, 1e8, lambda tally: tally, Job(), runs=103, seed=0, batch=10, keep=2)
    assert len(np.unique(tally.values)) == 206
    np.testing.assert_allclose(tally.mean, tally.values.mean(axis=0), rtol=1e-14)
    np.testing.assert_allclose(tally.se, tally.values.std(axis=0, ddof=1) / np.sqrt(103), rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "runs", "kept"), [("power", 100, 0), ("selection", 300, 0), ("significance", 4000, 48)]
)
def test_memory_grows_only_by_the_values_kept(study, name, runs, kept):
    def peak(count):
        peaks = []
        for _ in range(3):  # the tracer also counts what other threads and first calls take
            tracemalloc.start()
            study(name, Job(executor=SERIAL), runs=count)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        return min(peaks)

    peak(2)
    assert peak(10 * runs) - peak(runs) < 9 * runs * kept + 50_000


def test_the_list_of_studies_imports_nothing_heavy():
    code = "import sys, regsel.analysis.simulation.studies; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
