"""Looks for a declared resource in the live system. Each Pulumi package has a module for it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType
from typing import Any, Protocol, TypeVar, cast

from repot.config import Config
from repot.errors import RepotError
from repot.model.properties import Properties

T = TypeVar("T")

# These exist only in state, and in whatever uses them.
GENERATING_PACKAGES = ("random", "tls")


@dataclass(frozen=True)
class Found:
    id: str
    # Beside the inputs, those that a program reads. A refresh brings the rest.
    outputs: Properties = field(default_factory=dict, repr=False)
    # Its creation was cut short in a way that no refresh would show.
    is_unfinished: bool = False
    live: Properties = field(default_factory=dict, repr=False)  # Shaped like the inputs.
    field_manager: str | None = None


class Search(Protocol):
    """The class of this name in `<package>.py` here. It changes nothing."""

    def __init__(self, config: Config, provider: Properties) -> None:
        """`provider` has the settings of the resources' provider."""

    def find(self, type_: str, inputs: Properties) -> Found | None:
        """Raises if it cannot tell, or if there are two."""


def package_of(type_: str) -> str:
    return type_.partition(":")[0]


def search_for(package: str, config: Config, provider: Properties) -> Search:
    return cast(Search, finding_module(package).Search(config, provider))


def finding_module(package: str) -> ModuleType:
    """Its `FINDERS` has each type that it can look for."""
    return import_module(f"{__name__}.{package.replace('-', '_')}")


def running_values(config: Config) -> dict[str, Any]:
    """What runs, for the keys that the cloud's `look_up` answers. Only such a cloud needs it."""
    return dict(finding_module(config.provider).running_values(config))


def only(candidates: Sequence[T], key: str, what: str) -> T | None:
    """The one candidate, if any. `key` is that of its ID."""
    if len(candidates) > 1:
        names = " and ".join(sorted(cast(Mapping[str, str], each)[key] for each in candidates))
        raise RepotError(
            f"There are {names}, and either could be {what}. "
            "Delete the one that is not in use, and run this again."
        )
    return candidates[0] if candidates else None
