"""Lists the installed plugins."""

from dataclasses import dataclass
from importlib import metadata

from repot.config.plugin_registry import GROUP, load_failures


@dataclass(frozen=True, kw_only=True)
class InstalledPlugin:
    """A plugin that an installed package offers."""

    key: str  # Of its block in the config.
    package: str
    version: str
    problem: str | None = None  # Why it cannot be used.


def plugins() -> list[InstalledPlugin]:
    """Return every installed plugin, usable or not."""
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
