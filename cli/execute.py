"""Run one command: workers, progress, Ctrl-C, errors and output."""

import contextlib
import errno
import importlib
import os
import shutil
import signal
import sys
import threading
import time
from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from regsel.analysis.job import Job, open_executor
from regsel.analysis.output.blocks import Chart, Section, Table
from regsel.analysis.output.cells import format_seconds, printable
from regsel.analysis.startup import importing, use_one_blas_thread
from regsel.data.errors import RegselError, Stopped
from regsel.data.progress import Update

if TYPE_CHECKING:
    from regsel.cli.call import Result

_LOG_INTERVAL = 5.0  # seconds between lines of progress, where standard error is not a terminal


def execute(arguments: Namespace) -> int:
    use_one_blas_thread()
    status = _StatusLine()
    try:
        with importing():
            from regsel.analysis.output.render import format_of
            from regsel.analysis.storage.files import require_writable
            from regsel.cli.call import Call
            from regsel.cli.saving import protect

            command = importlib.import_module(f"regsel.cli.commands.{arguments.command}")
        protect(
            arguments, [getattr(arguments, name, None) for name in ("file", "test_file", "data", "model")]
        )
        if arguments.output:
            arguments.format = arguments.format or format_of(arguments.output)
            if arguments.command != "run":  # which first has to learn its inputs from the plan
                require_writable(arguments.output, arguments.overwrite)
        with open_executor(arguments.threads, arguments.scheduler) as executor, contextlib.closing(status):
            job = Job(None if arguments.quiet else status.show, executor)
            with _interrupt_stops(job):
                result = command.run(Call(arguments, job))
            text = None if result is None else _render(result, arguments)
        if text is not None:
            _write(text, arguments)
    except RegselError as error:
        print(f"regsel: {printable(error.cause)} {printable(error.remedy)}", file=sys.stderr)
        return 2
    except (Stopped, KeyboardInterrupt):
        print("regsel: Stopped before there was a result.", file=sys.stderr)
        return 130
    except MemoryError:
        print("regsel: The memory ran out. Use fewer terms, or fewer threads.", file=sys.stderr)
        return 2
    except OSError as error:
        if error.errno not in (errno.EPIPE, errno.ENOSPC):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again as it exits
        if error.errno == errno.ENOSPC:  # a broken pipe only means that the reader has seen enough
            print("regsel: The disk is full. Make room, or write somewhere else.", file=sys.stderr)
            return 2
    return 0


@contextlib.contextmanager
def _interrupt_stops(job: Job) -> Iterator[None]:
    """The first Ctrl-C keeps the best so far; the second gives up."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return

    def stop(*_: object) -> None:
        job.cancel()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


class _StatusLine:
    def __init__(self) -> None:
        self.terminal = sys.stderr.isatty()
        self.next_line: float | None = None
        self.advised = self.shown = False

    def show(self, update: Update) -> None:
        if self.next_line is None:  # quick work says nothing
            self.next_line = time.monotonic() + (0.3 if self.terminal else 2.0)
        if time.monotonic() < self.next_line:
            return
        if update.advice and not self.advised:
            self.close()
            print(f"regsel: {printable(update.advice)}", file=sys.stderr)
            self.advised = True
        left = "" if update.seconds_left is None else f", about {format_seconds(update.seconds_left)} left"
        line = printable(update.message) + left
        if self.terminal:
            sys.stderr.write(f"\r{line[: shutil.get_terminal_size().columns - 1]}\x1b[K")
            sys.stderr.flush()
            self.shown = True
        else:
            print(line, file=sys.stderr)
            self.next_line = time.monotonic() + _LOG_INTERVAL

    def close(self) -> None:
        if self.shown:
            sys.stderr.write("\r\x1b[K")
            self.shown = False


def _render(result: "Result", arguments: Namespace) -> str:
    from regsel.analysis.design.roles import require_known
    from regsel.analysis.output.render import render, strict_json

    if arguments.format == "json" and result.record is not None and not arguments.section:
        return strict_json(result.record())
    sections = result.sections()
    if arguments.section:
        by_title = {section.title.lower(): section for section in sections}
        require_known(arguments.section.lower(), by_title, "section")
        sections = [by_title[arguments.section.lower()]]
    if arguments.format == "csv":
        tables = [block for section in sections for block in section.blocks if isinstance(block, Table)]
        if not tables:
            raise RegselError("That section has no table.", "Choose another section or format.")
        sections = [Section("", tables[:1])]

    def draw(chart: Chart) -> str:
        from regsel.tui.plotting import plain_chart

        return plain_chart(chart, ascii_only=arguments.ascii)

    return render(sections, arguments.format or "table", draw, result.title)


def _write(text: str, arguments: Namespace) -> None:
    from regsel.analysis.storage.files import write_file

    text = text if text.endswith("\n") else text + "\n"
    if arguments.output:
        write_file(arguments.output, text, arguments.overwrite)
    else:
        sys.stdout.write(text)
        sys.stdout.flush()
