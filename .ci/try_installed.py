"""Open the installed app for the first time and search in it, then search from the command line."""

import asyncio
import importlib.util
import json
import subprocess
import sys
from pathlib import Path

import regsel.tui.app
from regsel.analysis.plan import Plan
from regsel.data.source import Source


async def search_in_the_app():
    app = regsel.tui.app.RegselApp(Plan(Source(example="houses")))
    async with app.run_test() as pilot, asyncio.timeout(400):
        await pilot.press("4", "enter")
        while app.bench is None or not app.bench.work.runs:
            assert not app.faults, app.faults[0]
            await asyncio.sleep(0.2)
    app.finish()
    return app.bench.work.runs[0].chosen.formula


assert Path(regsel.tui.app.__file__).is_relative_to(sys.prefix)
assert not any(map(importlib.util.find_spec, ("analysis", "cli", "data", "tui")))
formula = asyncio.run(search_in_the_app())
command = [
    Path(sys.executable).with_name("regsel"),
    "search",
    "--example",
    "houses",
    "-y",
    "price",
    "--format",
    "json",
]
found = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
assert found["proved"] and found["chosen"]["formula"] == formula
print("The wheel, built from the git URL, opens the app and searches.")
