import asyncio
import contextlib

import pytest
from textual import events
from textual.keys import _character_to_key

from regsel.analysis.plan import Plan
from regsel.analysis.settings import updated
from regsel.data.source import Source
from regsel.tui.app import RegselApp
from regsel.tui.kernels import KERNELS
from regsel.tui.widgets.document import Document


class User:
    """Types as a terminal does, in bursts, and reads the screen once the app has caught up."""

    def __init__(self, app, pilot):
        self.app, self.pilot = app, pilot

    @property
    def bench(self):
        return self.app.bench

    def send(self, *keys):
        for key in keys:
            character = " " if key == "space" else key if len(key) == 1 else None
            name = _character_to_key(key) if len(key) == 1 else key
            self.app.post_message(events.Key(name, character))

    async def press(self, *keys, wait=True):
        self.send(*keys)
        await self.settle(wait)

    async def type(self, text, *keys):
        await self.press(*text, *keys)

    async def settle(self, work=True):
        """Wait for the keys and, with `work`, for the workers too."""
        async with asyncio.timeout(240):
            quiet = 0
            while quiet < 2:
                await self.pilot.pause(0)
                await self.app.typed.join()
                drawing = any(document.drawing for document in self.app.screen.query(Document))
                busy = self.app.frame.page is None or drawing or (work and self.bench.tasks.running)
                quiet = 0 if busy else quiet + 1
                await asyncio.sleep(0.005 if busy else 0)

    async def until(self, text):
        async with asyncio.timeout(240):
            while text not in self.screen:
                await asyncio.sleep(0.02)

    @property
    def screen(self):
        return "\n".join(strip.text.rstrip() for strip in self.app.screen._compositor.render_strips())


@pytest.fixture
def launch(tmp_path, monkeypatch):
    """Open the app in an empty folder. Any fault of its own fails the test."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(KERNELS, "started", True)  # kernels compile when they are called
    for event in KERNELS.ready.values():
        event.set()

    @contextlib.asynccontextmanager
    async def launched(file=None, example=None, size=(80, 24), ascii_only=False, **settings):
        plan = updated(Plan(Source(file and str(file), example)), settings)
        app = RegselApp(plan, ascii_only)
        try:
            async with app.run_test(size=size) as pilot:
                user = User(app, pilot)
                await user.settle()
                yield user
        finally:
            app.finish()
        assert not app.faults, app.faults[0]

    return launched
