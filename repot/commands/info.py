"""Reports the versions of repot and of what is installed with it."""

import platform
from dataclasses import dataclass
from importlib import metadata

from repot.commands.plugin import InstalledPlugin, plugins
from repot.model.releases import RELEASES
from repot.model.stages import STAGES
from repot.version import VERSION


@dataclass(frozen=True, kw_only=True)
class Info:
    """The versions of repot and of what is installed with it."""

    version: str
    python: str
    releases: list[str]
    stacks: list[str]
    sdks: dict[str, str]  # The version of each Pulumi package.
    plugins: list[InstalledPlugin]


def info() -> Info:
    """Return the versions of repot and of what it runs on."""
    sdks = {it.name: it.version for it in metadata.distributions() if it.name.startswith("pulumi")}
    return Info(
        version=VERSION,
        python=platform.python_version(),
        releases=list(RELEASES),
        stacks=list(STAGES),
        sdks=dict(sorted(sdks.items())),
        plugins=plugins(),
    )
