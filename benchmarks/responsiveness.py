"""Start-up and key latency, measured from outside through a pseudo-terminal, each beside its baseline."""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from pathlib import Path

from harness import print_header, print_row, problem_file

PROGRAMS = Path(sys.executable).parent
FRAME_END = b"\x1b[?2026l"
EMPTY_APP = """
from textual.app import App
from textual.widgets import Static
class Empty(App):
    def compose(self):
        yield Static("Dataset")
Empty().run()
"""
TRIVIAL_KERNEL = """
import sys, numba, pandas
@numba.njit(cache=True)
def total(x):
    return x[0] + x[1]
print(total(pandas.read_csv(sys.argv[1])["Hits"].to_numpy(float)))
"""


class Terminal:
    def __init__(self, *command: object, **environment: str) -> None:
        self.fd, child = pty.openpty()
        fcntl.ioctl(child, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
        self.state = tempfile.TemporaryDirectory()
        environment = os.environ | {"TERM": "xterm-256color", "XDG_STATE_HOME": self.state.name} | environment
        self.start = time.perf_counter()
        self.process = subprocess.Popen(
            list(map(str, command)), stdin=child, stdout=child, stderr=child, env=environment
        )
        os.close(child)

    def read(self, timeout: float) -> bytes:
        try:
            return os.read(self.fd, 1 << 16) if select.select([self.fd], [], [], timeout)[0] else b""
        except OSError:
            return b""

    def until(self, text: str, keys: str = "") -> float:
        """Seconds from sending the keys, or from the launch, until the text is drawn."""
        while keys and self.read(0):
            pass
        start, seen = time.perf_counter() if keys else self.start, b""
        os.write(self.fd, keys.encode())
        while text.encode() not in seen:
            seen += self.read(0.001)
            if time.perf_counter() - start > 180:
                raise TimeoutError(text)
        return time.perf_counter() - start

    def listen(self, seconds: float) -> bytes:
        end, seen = time.perf_counter() + seconds, b""
        while time.perf_counter() < end:
            seen += self.read(0.01)
        return seen

    def quit(self) -> float:
        start = time.perf_counter()
        os.write(self.fd, b"q")
        while self.process.poll() is None:
            self.read(0.001)
        return time.perf_counter() - start

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        os.close(self.fd)
        self.state.cleanup()


def first_paint(*command: object, cold: bool = False) -> float:
    with tempfile.TemporaryDirectory() as empty:
        with Terminal(*command, **({"NUMBA_CACHE_DIR": empty} if cold else {})) as terminal:
            seconds = terminal.until("Dataset")
        time.sleep(0.3)
    return seconds


def whole_process(*command: object) -> float:
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def start_up(folder: Path) -> None:
    hitters = problem_file("Hitters", 0)
    app = PROGRAMS / "regsel-tui", hitters, "-y", "Salary"
    (folder / "kernel.py").write_text(TRIVIAL_KERNEL)
    empty_app = sys.executable, "-c", EMPTY_APP
    pairs = {
        "First paint; an empty Textual app": (lambda: first_paint(*app), lambda: first_paint(*empty_app)),
        "The same, kernels not compiled": (
            lambda: first_paint(*app, cold=True),
            lambda: first_paint(*empty_app),
        ),
        "`regsel --help`; Python importing argparse": (
            lambda: whole_process(PROGRAMS / "regsel", "--help"),
            lambda: whole_process(sys.executable, "-c", "import argparse"),
        ),
        "`regsel search` on Hitters; pandas and a trivial cached kernel": (
            lambda: whole_process(PROGRAMS / "regsel", "search", hitters, "-y", "Salary"),
            lambda: whole_process(sys.executable, folder / "kernel.py", hitters),
        ),
    }
    print_header("regsel; baseline", "regsel (s)", "Baseline (s)", "Ratio")
    for name, pair in pairs.items():
        ours, theirs = map(
            statistics.median, zip(*([measure() for measure in pair] for _ in range(9)), strict=True)
        )
        print_row(name, ours, theirs, ours / theirs)


def during_a_search() -> None:
    with Terminal(PROGRAMS / "regsel-tui", problem_file("mild150", 101), "-y", "y") as terminal:
        ready = terminal.until("predictor")
        terminal.listen(5)
        idle = len(terminal.listen(2))
        terminal.until("Esc stops", "3\r")
        terminal.listen(2)
        # Asking for synchronised output makes the app mark the end of each frame.
        os.write(terminal.fd, b"\x1b[?2026;2$y")
        terminal.listen(0.5)
        frames = terminal.listen(4).count(FRAME_END) / 4
        keys = []
        for _ in range(20):
            for key, text in (("1", "[1 Dataset]"), ("?", "Help: "), ("q", "Shape"), ("3", "[3 Search]")):
                keys.append(terminal.until(text, key))
                terminal.listen(0.07)
        stop = terminal.until("It took", "\x1b")
        terminal.until("Esc stops", "\r")
        terminal.listen(1)
        leave = terminal.quit()
    print_header("In the app, on mild150", "Measured")
    print_row("From launch to the column summaries (s)", ready)
    print_row("Bytes sent while idle", idle)
    print_row("Redraws a second during an exact search", frames)
    print_row("A key during the search, median (ms)", 1000 * statistics.median(keys))
    print_row(f"The slowest of {len(keys)} keys (ms)", 1000 * max(keys))
    print_row("Stop (ms)", 1000 * stop)
    print_row("Quit during a search (ms)", 1000 * leave)


if __name__ == "__main__":
    subprocess.run([sys.executable, "-m", "regsel.analysis.warmup"], check=True)
    with tempfile.TemporaryDirectory() as scratch:
        if "keys" not in sys.argv:
            start_up(Path(scratch))
        if "start" not in sys.argv:
            during_a_search()
