import errno
import os

import pytest

from regsel.analysis.storage.files import FileExists, require_writable, write_file
from regsel.data.errors import RegselError


def test_a_file_is_replaced_only_on_request_and_keeps_its_mode(tmp_path):
    path = write_file(tmp_path / "a.md", "größe")
    path.chmod(0o600)
    with pytest.raises(FileExists):
        write_file(path, "new")
    assert path.read_text() == "größe"
    write_file(path, "new", overwrite=True)
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_link_is_written_through(tmp_path):
    (tmp_path / "link").symlink_to(write_file(tmp_path / "real", "old"))
    write_file(tmp_path / "link", "new", overwrite=True)
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_file(tmp_path / "pipe", "text")
    assert os.read(reader, 10) == b"text"
    os.close(reader)


@pytest.mark.parametrize("act", [require_writable, lambda path: write_file(path, "")])
@pytest.mark.parametrize(
    ("name", "message"), [("no/a.md", "Make its folder"), (".", "is a folder"), ("x" * 300, "shorter")]
)
def test_a_bad_path_is_explained(tmp_path, act, name, message):
    with pytest.raises(RegselError, match=message):
        act(tmp_path / name)


def test_a_full_disk_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = write_file(tmp_path / "a.md", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(RegselError, match="no space left"):
        write_file(path, "new", overwrite=True)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a.md", "old")]
