"""Over SSH, Esc and the next key can arrive together. Textual reads the pair as one key with Alt held."""

import re
from collections.abc import Iterable

from textual._xterm_parser import XTermParser
from textual.drivers import linux_driver
from textual.message import Message

# Left alone: the starts of control sequences, and what terminals send for word keys and Shift+Tab.
_BEFORE_A_KEY = re.compile("\x1b(?=[^\\[Obf\x7f\t])")
_UNAMBIGUOUS = "\x1b[27u"


class EscapeApartParser(XTermParser):
    def feed(self, data: str) -> Iterable[Message]:
        return super().feed(_BEFORE_A_KEY.sub(_UNAMBIGUOUS, data))


def keep_escape_apart() -> None:
    """The driver has no setting for its parser, so its name for the class is rebound."""
    vars(linux_driver)["XTermParser"] = EscapeApartParser
