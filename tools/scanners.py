"""Outside programs that judge rendered manifests, offline."""

import sys
from pathlib import Path

from tools.toolchain.cache import Part
from tools.toolchain.programs import conda, run

_ANALYZER = "network-config-analyzer==2.1.0"


def network_config_analyzer() -> Path:
    """Return the program. It has a virtualenv of its own, since its pins conflict with ours."""
    python = conda("scanners-python", "python=3.11") / "bin/python"
    uv = Path(sys.executable).with_name("uv")

    def install(directory: Path) -> None:
        run(uv, "venv", "--no-project", "--python", python, directory)
        run(uv, "pip", "install", "--python", directory / "bin/python", _ANALYZER)

    return Part("scanners/nca").ensure(_ANALYZER, install) / "bin/nca"


def trivy() -> Path:
    """Return the program, which has its checks built in."""
    return conda("trivy", "trivy=0.70.0") / "bin/trivy"
