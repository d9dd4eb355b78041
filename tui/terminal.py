"""Textual's terminal driver, adjusted for keys that arrive in bursts and for a prompt exit."""

import re
from collections.abc import Iterable

from textual._xterm_parser import XTermParser
from textual.drivers import linux_driver
from textual.message import Message

# Left alone: the starts of control sequences, and what terminals send for word keys and Shift+Tab.
_BEFORE_A_KEY = re.compile("\x1b(?=[^\\[Obf\x7f\t])")
_UNAMBIGUOUS = "\x1b[27u"


class EscapeApartParser(XTermParser):
    """Over SSH, Esc and the next key can arrive together, and would read as one key with Alt held."""

    def feed(self, data: str) -> Iterable[Message]:
        return super().feed(_BEFORE_A_KEY.sub(_UNAMBIGUOUS, data))


class Terminal(linux_driver.LinuxDriver):
    def run_input_thread(self) -> None:
        vars(linux_driver)["XTermParser"] = EscapeApartParser  # the driver has no setting for its parser
        super().run_input_thread()

    def disable_input(self) -> None:
        """Tell the input thread to end, but do not wait out its last two polls of 100 ms each."""
        self._key_thread = None
        super().disable_input()
        self.exit_event.set()
