"""What is installed."""

import platform
from dataclasses import dataclass
from importlib import metadata

from repot.config.installed import GROUP, load_failures
from repot.model.releases import RELEASES
from repot.model.stages import STAGES
from repot.version import VERSION


@dataclass(frozen=True, kw_only=True)
class InstalledPlugin:
    key: str  # Of its block in the config.
    package: str
    version: str
    problem: str | None = None  # Why it cannot be used.


@dataclass(frozen=True, kw_only=True)
class Info:
    version: str
    python: str
    releases: list[str]
    stacks: list[str]
    sdks: dict[str, str]  # The version of each Pulumi package.
    plugins: list[InstalledPlugin]


def plugins() -> list[InstalledPlugin]:
    """Every installed plugin, usable or not."""
    offers = sorted(metadata.entry_points(group=GROUP), key=lambda each: each.name)
    problems = dict(load_failures(each.name for each in offers))
    return [
        InstalledPlugin(
            key=each.name,
            package=each.dist.name if each.dist else each.module,
            version=each.dist.version if each.dist else "",
            problem=problems.get(each.name),
        )
        for each in offers
    ]


def info() -> Info:
    """The versions of repot and of what it runs on."""
    sdks = {it.name: it.version for it in metadata.distributions() if it.name.startswith("pulumi")}
    return Info(
        version=VERSION,
        python=platform.python_version(),
        releases=list(RELEASES),
        stacks=list(STAGES),
        sdks=dict(sorted(sdks.items())),
        plugins=plugins(),
    )
