import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.mark.parametrize(
    ("package", "forbidden"),
    [
        ("data", r"regsel\.(analysis|tui|cli)|textual|plotext"),
        ("analysis", r"regsel\.(tui|cli)|textual|plotext"),
        ("tui", r"regsel\.cli"),
        ("cli", r"textual|regsel\.tui(?!\.plotting)"),
    ],
)
def test_imports_run_one_way(package, forbidden):
    pattern = re.compile(rf"^\s*(from|import) ({forbidden})", re.M)
    files = list((ROOT / package).rglob("*.py"))
    assert files
    assert [file.name for file in files if pattern.search(file.read_text(encoding="utf-8"))] == []
