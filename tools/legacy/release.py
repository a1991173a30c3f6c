"""A Nebari release from PyPI, in a virtualenv of its own."""

import sys
from pathlib import Path

from packaging.version import Version

from tools.toolchain.cache import Part, ToolError, say
from tools.toolchain.programs import conda, run

# The oldest releases pin packages that have no wheels for a later one.
PYTHON = "3.11"
KEEP_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}


class Nebari:
    def __init__(self, version: Version) -> None:
        self._version = version
        self._part = Part(f"nebari/{version}")
        self._recipe = [f"nebari=={version}", PYTHON]
        self._python = self._part.directory / "bin/python"
        self.templates = self._part.directory / f"lib/python{PYTHON}/site-packages/_nebari/stages"

    def install(self) -> Path:
        """Gives its own command."""
        return self._part.ensure(self._recipe, self._install) / "bin/nebari"

    def driver(self, *arguments: str | Path) -> list[str]:
        """The command line that runs our driver with this release."""
        if not self._part.holds(self._recipe):
            raise ToolError(
                f"Nebari {self._version} is not installed. Outside the sandbox, run: "
                f"{sys.executable} -m tools.legacy --nebari {self._version} --install-only"
            )
        python = [str(self._python), "-W", "ignore", "-P", "-m", "driver"]
        return ["env", f"PYTHONPATH={Path(__file__).parent}", *python, *map(str, arguments)]

    def _install(self, directory: Path) -> None:
        programs = conda("nebari-python", f"python={PYTHON}", "uv") / "bin"
        say(f"Installing Nebari {self._version} from PyPI (a minute or so).")
        run(programs / "uv", "venv", "--no-project", "--python", programs / "python", directory)
        run(programs / "uv", "pip", "install", "--python", self._python, self._recipe[0])
        # This compiles only what Nebari loads, a small part of three clouds' SDKs.
        run(self._python, "-c", "import nebari.plugins", environment=KEEP_BYTECODE)
