"""States that real Nebari releases wrote. tests/recordings/README.md lists them."""

import tarfile
from functools import cache

from tests.support import ROOT

ARCHIVES = {
    path.name.removesuffix(".tar.xz"): path
    for path in (ROOT / "tests/recordings").rglob("*.tar.xz")
    if path.parent.name != "stored"  # Those are repot's own.
}


@cache
def _contents(name):
    with tarfile.open(ARCHIVES[name]) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def files(name):
    """The bytes of the recording's config, and of each `<stage>.tfstate`, by file name."""
    return dict(_contents(name))


def unpack(name, folder):
    """Writes the recording's files into the folder, and gives the config's path."""
    folder.mkdir(parents=True, exist_ok=True)
    for file_name, content in files(name).items():
        (folder / file_name).write_bytes(content)
    return folder / "nebari-config.yaml"
