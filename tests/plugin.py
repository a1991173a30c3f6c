"""The example plugin, built as its author would."""

import subprocess
import sys
import zipfile

from tests.support import EXAMPLES


def install(folder):
    """Gives the folder to put on Python's path."""
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder]
    subprocess.run(build, cwd=EXAMPLES / "plugin", check=True, capture_output=True)
    (wheel,) = folder.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"
