import json
import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of public data and R's answers, which is not part of this repository."""
    folder = os.environ.get("REGSEL_SHARED")
    if not folder or not Path(folder, "reference").is_dir():
        pytest.skip("set REGSEL_SHARED to a folder that holds data/ and reference/")
    return Path(folder)


@pytest.fixture(scope="session")
def reference(shared):
    return lambda name: json.loads((shared / "reference" / f"{name}.json").read_text())


@pytest.fixture(autouse=True)
def private_state(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
