"""The ways of holding out test rows."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from regsel.analysis.plan import SplitSettings
from regsel.data.formats.opening import sheet_names
from regsel.tui.dialogs.chooser import Choice, Chooser
from regsel.tui.dialogs.files import FilePicker
from regsel.tui.dialogs.form import settings_form

if TYPE_CHECKING:
    from regsel.tui.workbench import Workbench


def split_chooser(bench: "Workbench") -> Chooser:
    now, columns = bench.plan.split, list(bench.dataset.columns) if bench.dataset else []
    share = now.test_fraction or 0.25

    def use(split: SplitSettings) -> None:
        bench.apply(replace(bench.plan, split=split))

    def ask(split: SplitSettings, *names: str) -> None:
        bench.app.push_screen(
            settings_form("Test set", replace(bench.plan, split=split), bench.apply, names, columns)
        )

    def pick_file() -> None:
        bench.app.push_screen(FilePicker("Test file", pick_sheet))

    def pick_sheet(file: str) -> None:
        if len(sheets := sheet_names(file)) < 2:
            use(SplitSettings(file))
            return
        choices = [Choice(sheet, "", partial(use, SplitSettings(file, sheet))) for sheet in sheets]
        bench.app.push_screen(Chooser("Test sheet", choices, ("Sheet", "")))

    random = SplitSettings(test_fraction=share, test_strata=now.test_strata)
    last = SplitSettings(test_fraction=share, test_last=True)
    marked = SplitSettings(test_column=now.test_column, test_value=now.test_value)
    choices = [
        Choice(
            "Random",
            "a seeded share of the rows, optionally stratified",
            partial(ask, random, "test_fraction", "test_strata", "seed"),
        ),
        Choice("File", "a second file with the same columns", pick_file),
        Choice("Column", "the rows that a column marks", partial(ask, marked, "test_column", "test_value")),
        Choice("Last", "the last rows, for data in time order", partial(ask, last, "test_fraction")),
        Choice("None", "fit on all rows", partial(use, SplitSettings())),
    ]
    return Chooser("Test set", choices, ("From", ""))
