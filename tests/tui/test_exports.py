import json
from pathlib import Path

import pandas as pd
import pytest

from regsel.analysis.output.blocks import Paragraph, Section
from regsel.analysis.output.render import FORMATS
from regsel.data.errors import Stopped
from regsel.data.progress import Progress
from regsel.tui.export_text import exported
from regsel.tui.plotting import plain_chart
from regsel.tui.widgets.frame_rows import frame_table


async def test_every_view_exports_in_every_format(launch):
    async with launch(example="stackloss", test_fraction=0.25) as user:
        await user.press("3", "enter", "r")
        await user.press("4", "space", "5", "a", "6", *"b50", "enter", "7", *"jjj", "enter")
        for number in "1234567":
            await user.press(number)
            page = user.app.frame.page
            for _ in page.titles:
                await user.press("tab")
                scopes = page.exportable()
                assert "this view" in scopes, page.view
                for name, sections in scopes.items():
                    if name == "all views" and page.view != page.titles[0]:
                        continue
                    only_text = all(isinstance(b, Paragraph) for s in sections for b in s.blocks)
                    forms = [form for form in FORMATS if form != "csv" or not only_text]
                    texts = {form: exported(sections, form, plain_chart, Progress()) for form in forms}
                    assert all(text.strip() for text in texts.values()), (page.view, name)
                    assert json.loads(texts["json"]), (page.view, name)
            assert "all views" in scopes, number


async def test_no_export_is_an_empty_file(launch):
    async with launch(example="stackloss") as user:
        await user.press("6", *["tab"] * 4, *"eplots.csv", "enter")
        assert len(Path("plots.csv").read_text().splitlines()) > 2 * 21
        await user.press(*["tab"] * 5, *"ecode.csv", "enter")
        assert "only text" in user.screen and not Path("code.csv").exists()


def test_rows_export_as_they_are_shown_and_the_export_can_be_stopped():
    frame = pd.DataFrame(
        {
            "x": [0.5, None],
            "k": [1, 2],
            "g": pd.Categorical(["u", None]),
            "day": pd.to_datetime(["2020-01-31", None]),
        }
    )
    sections, progress = [Section("", [frame_table("Rows", frame)])], Progress()
    text = exported(sections, "csv", plain_chart, progress)
    assert text.splitlines() == ["Line,x,k,g,day", "0,0.5,1.0,u,2020-01-31", "1,,2.0,,"]
    progress.cancel()
    with pytest.raises(Stopped):
        exported(sections, "csv", plain_chart, progress)
