"""Compile the kernels in a child process. In a thread, compiling stalls the screen and cannot be stopped."""

import contextlib
import hashlib
import importlib.util
import os
import platform
import subprocess
import sys
import threading
from pathlib import Path

import platformdirs

import regsel.analysis
from regsel.data.progress import Progress, Update

STAGES = ("fit", "subset", "all")  # each includes those before it


def _stamp() -> Path:
    """A file that exists once this code has been compiled for this Python, numba and machine."""
    numba = importlib.util.find_spec("numba")
    files = [
        *Path(regsel.analysis.__file__).parent.rglob("*.py"),
        Path(numba.origin if numba and numba.origin else ""),
    ]
    facts = [sys.version, platform.node(), os.environ.get("NUMBA_CACHE_DIR")]
    digest = hashlib.sha256(repr([*facts, *sorted((str(f), f.stat().st_mtime) for f in files)]).encode())
    return platformdirs.user_cache_path("regsel") / f"compiled-{digest.hexdigest()[:16]}"


class Kernels:
    def __init__(self) -> None:
        self.ready = {stage: threading.Event() for stage in STAGES}
        self.started = False

    def start_compiling(self) -> None:
        if not self.started:
            self.started = True
            threading.Thread(target=self._compile, daemon=True).start()

    def _compile(self) -> None:
        # If the child fails or nothing can be written, numba still compiles each kernel when it is called.
        with contextlib.suppress(OSError):
            stamp = _stamp()
            if not stamp.exists():
                command = [sys.executable, "-P", "-m", __name__]
                pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
                with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=nowhere, text=True) as child:
                    for line in child.stdout or ():
                        self.ready[line.strip()].set()
                        if line.strip() == STAGES[-1]:
                            stamp.parent.mkdir(parents=True, exist_ok=True)
                            stamp.touch()
        for event in self.ready.values():
            event.set()

    def wait(self, stage: str, progress: Progress) -> None:
        while not self.ready[stage].wait(0.02):
            progress.report(
                Update("Compiling for this machine. This happens once, and takes up to a minute.")
            )
            progress.check()


KERNELS = Kernels()


def _compile_for_parent() -> None:
    def leave_with_parent() -> None:
        sys.stdin.read()
        os._exit(0)

    threading.Thread(target=leave_with_parent, daemon=True).start()
    from regsel.analysis.warmup import exercise_kernels

    for stage in STAGES:
        exercise_kernels(stage)
        print(stage, flush=True)
    os._exit(0)


if __name__ == "__main__":
    _compile_for_parent()
