"""The real app in a terminal, hung up on or killed, and then opened again."""

import contextlib
import os
import re
import select
import signal
import subprocess
import sys
import termios
import time
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from work_helpers import searched, written

from regsel.analysis.comparison.entry import Entry
from regsel.analysis.job import Job
from regsel.analysis.settings import updated
from regsel.analysis.storage.autosave import Autosave
from regsel.analysis.storage.plans import save_plan
from regsel.analysis.storage.saved_work import find_saved
from regsel.analysis.work import Work

PATIENCE = 300  # seconds; the first launch compiles

# The app, except that a save waits with its index half written for as long as the file "hold" exists.
LAUNCH = """
import fcntl, os, termios, time
fcntl.ioctl(0, termios.TIOCSCTTY, 0)
replace = os.replace

def held_replace(draft, target):
    if os.path.basename(target) == "work" and os.path.exists("hold"):
        content = open(draft, "rb").read()
        os.truncate(draft, len(content) // 2)
        open("holding", "w").close()
        while os.path.exists("hold"):
            time.sleep(0.01)
        with open(draft, "wb") as file:
            file.write(content)
    replace(draft, target)

os.replace = held_replace
from regsel.tui.main import main
main()
"""


class App:
    def __init__(self, file):
        self.terminal, inner = os.openpty()
        termios.tcsetwinsize(inner, (24, 80))
        command = [sys.executable, "-P", "-c", LAUNCH, file, "--threads", "1"]
        environment = os.environ | {"TERM": "xterm-256color"}
        self.process = subprocess.Popen(
            command, stdin=inner, stdout=inner, stderr=inner, env=environment, start_new_session=True
        )
        os.close(inner)
        self.output = b""

    def wait_for(self, condition):
        """Keeps reading the screen, since a full terminal would block the app."""
        deadline = time.monotonic() + PATIENCE
        while not (condition.encode() in self.output if isinstance(condition, str) else condition()):
            assert time.monotonic() < deadline and b"fault of its own" not in self.output, self.screen_text()
            if self.terminal is None:
                time.sleep(0.02)
            elif select.select([self.terminal], [], [], 0.02)[0]:
                self.output += os.read(self.terminal, 1 << 16)

    def screen_text(self):
        return " ".join(re.sub(r"\x1b\[[\d;?]*\w|[│─]", "", self.output.decode(errors="replace")).split())[
            -1400:
        ]

    def press(self, keys):
        self.output = b""
        os.write(self.terminal, keys.encode())

    def hang_up(self):
        """As a dropped connection does: the terminal goes, and the system sends SIGHUP."""
        if self.terminal is not None:
            os.close(self.terminal)
            self.terminal = None

    def survivors(self):
        """The processes of the app's session that still run."""
        self.process.poll()
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(OSError, psutil.Error):
                if os.getsid(process.pid) == self.process.pid and process.status() != psutil.STATUS_ZOMBIE:
                    found.append(process)
        return found


@pytest.fixture
def launch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    apps = []

    def start(file):
        apps.append(App(file))
        return apps[-1]

    yield start
    for app in apps:
        for process in app.survivors():
            process.kill()
        app.hang_up()
        app.process.wait()


@pytest.mark.parametrize("moment", ["search", "save"])
@pytest.mark.parametrize("ending", [signal.SIGHUP, signal.SIGKILL], ids=["SIGHUP", "SIGKILL"])
def test_nothing_finished_is_lost_and_no_process_is_left(launch, ending, moment):
    noise = np.random.default_rng(0).normal(size=(200, 151))  # no exact search of this ever ends
    source = written("data.csv", pd.DataFrame(noise).add_prefix("x").rename(columns={"x0": "y"}))
    dataset, finished = searched(source, method="forward", max_size=4)
    plan = updated(finished.plan, {"method": "best", "max_size": 40})
    save_plan("plan.toml", Work(plan, (finished,), (Entry("kept", finished.models[2]),)), dataset)

    def saved():
        return find_saved(dataset, source)

    app = launch("plan.toml")
    app.wait_for(saved)
    app.press("3")
    app.wait_for("Best subset")
    app.press("\r")
    app.wait_for(lambda: "interrupted" in saved()[0].description)
    if moment == "save":
        Path("hold").touch()
        app.wait_for(Path("holding").exists)
    if ending == signal.SIGKILL:
        app.process.kill()
        app.process.wait()
    app.hang_up()
    Path("hold").unlink(missing_ok=True)
    app.wait_for(lambda: not app.survivors())

    (left,) = saved()
    app = launch("data.csv")
    app.wait_for("There is saved work")
    app.press("\r")
    app.wait_for(lambda: not left.folder.exists())  # the new app has saved all that it took over
    app.hang_up()
    app.wait_for(lambda: not app.survivors())

    work = Autosave().restore(saved()[0], dataset, source, Job(), pytest.fail)[1]
    assert work.plan == plan
    forward, interrupted = work.runs
    assert forward.scores["rss"] == pytest.approx(finished.scores["rss"], rel=1e-12)
    assert [(pin.name, pin.model) for pin in work.pinned] == [("kept", forward.models[2])]
    assert interrupted.path.stopped
    assert not interrupted.path.proved
    assert interrupted.path.at(4).rss <= finished.path.at(4).rss * (1 + 1e-12)
