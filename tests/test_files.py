"""A file that is replaced keeps its mode, and leaves no draft behind."""

from repot.model.files import replace_file


def test_private_file_stays_private(tmp_path):
    path = tmp_path / "secret"
    path.touch(mode=0o600)

    replace_file(path, b"new")

    assert (path.read_bytes(), path.stat().st_mode & 0o777) == (b"new", 0o600)
    assert list(tmp_path.iterdir()) == [path]
