"""The plugins that installed packages offer. Each is imported only once its key is asked for."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from repot.config.base import Section
from repot.errors import RepotError

GROUP = "repot.plugins"


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """What an entry point names. The entry point's own name is the key of its config block."""

    section: type[Section]
    # A module with `declare(settings, platform)`. Only the Pulumi program imports it.
    program: str
    # The rest is for taking over from a Nebari plugin. First, the stage that holds its state.
    nebari_stage: str | None = None
    # For each generated secret, by our logical name, the end of its address in that state.
    generated: Mapping[str, str] = field(default_factory=dict)
    # A module with `ROWS`, for types that are not Kubernetes' and that repot does not use itself.
    rows: str | None = None


class _Installed(Mapping[str, Plugin]):
    def __init__(self) -> None:
        self._offers: dict[str, list[EntryPoint]] = {}
        for each in entry_points(group=GROUP):
            self._offers.setdefault(each.name, []).append(each)

    def __getitem__(self, key: str) -> Plugin:
        offer, *others = self._offers[key]
        if others:
            both = " and ".join(sorted(each.module for each in (offer, *others)))
            raise RepotError(f"The plugins {both} each take the key {key}. Uninstall one.")
        try:
            plugin = offer.load()
        except Exception as error:
            raise RepotError(
                f"The plugin {offer.value} cannot be loaded ({error!r}). Install it again."
            ) from None
        if not (isinstance(plugin, Plugin) and issubclass(plugin.section, Section)):
            raise RepotError(
                f"The plugin {offer.value} must be a Plugin whose section is a Section."
            )
        return plugin

    def __contains__(self, key: object) -> bool:
        return key in self._offers

    def __iter__(self) -> Iterator[str]:
        return iter(self._offers)

    def __len__(self) -> int:
        return len(self._offers)


@cache
def installed_plugins() -> Mapping[str, Plugin]:
    return _Installed()


def load_failures(keys: Iterable[str]) -> list[tuple[str, str]]:
    """Return each of these keys whose plugin is installed and unusable, with the cause."""
    failures = []
    for key in sorted(each for each in keys if each in installed_plugins()):
        try:
            installed_plugins()[key]
        except RepotError as error:
            failures.append((key, str(error)))
    return failures


def usable_plugins() -> list[Plugin]:
    """Return the plugins that load.

    A broken one matters only to a config that has its block, which is refused.
    """
    broken = dict(load_failures(installed_plugins()))
    return [installed_plugins()[key] for key in installed_plugins() if key not in broken]
