"""Keep the saved state up with the work, from a thread of its own."""

import threading
from typing import TYPE_CHECKING

from regsel.analysis.run import Run
from regsel.analysis.storage.autosave import Autosave
from regsel.analysis.work import Work
from regsel.data.dataset import Dataset
from regsel.data.errors import RegselError
from regsel.tui.app import FromWorker

if TYPE_CHECKING:
    from regsel.tui.app import RegselApp

_PROGRESS_INTERVAL = 2.0  # seconds between saves of a running search, and between tries after a failure


class Saver:
    def __init__(self, app: "RegselApp") -> None:
        self.app = app
        self.autosave = Autosave()
        self.running: Run | None = None  # a search's best so far; its worker sets this
        self.failure: RegselError | None = None
        self._latest: tuple[Work, Dataset] | None = None
        self._changed = threading.Event()
        self._closing = False
        self._thread = threading.Thread(target=self._keep_saving, name="regsel-saver", daemon=True)
        self._thread.start()

    def save(self, work: Work, dataset: Dataset) -> None:
        self._latest = work, dataset
        self._changed.set()

    def _keep_saving(self) -> None:
        saved = None
        while True:
            self._changed.wait(_PROGRESS_INTERVAL)
            self._changed.clear()
            # The best so far is read first: it is cleared only after the finished run has joined the work.
            closing, running, latest = self._closing, self.running, self._latest
            if latest is not None and saved != (running, latest):
                try:
                    self.autosave.save(*latest, running)
                    saved, failure = (running, latest), None
                except Exception as error:
                    failure = self.failure or self.app.explained(error)
                if failure is not self.failure:
                    self.failure = failure
                    self.app.post_message(FromWorker(self.app.frame.refresh_bars))
            if closing:
                return

    def close(self) -> None:
        """Save what is outstanding, and let go of the state folder."""
        self._closing = True
        self._changed.set()
        self._thread.join()
        self.autosave.close()
