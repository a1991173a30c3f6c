"""What a cluster makes in its cloud by itself, which no stack knows of."""

from importlib import import_module
from importlib.util import find_spec
from typing import Protocol, cast

from repot.config import Config
from repot.engine.state import StackState
from repot.guard.plan import Kept


class Leftovers(Protocol):
    """The module `<provider>/leftovers.py`, which a cloud has if repot makes the cluster there.

    Each `state` is the cluster stack's.
    """

    def cluster_exists(self, config: Config, state: StackState) -> bool:
        """By the cloud's own word. Raises `RefusedError` if another one has taken its name."""

    def load_balancers(self, config: Config, state: StackState) -> list[Kept]:
        """The cluster's own, with whatever else of theirs blocks the network's deletion."""

    def delete_load_balancers(self, config: Config, state: StackState) -> None:
        """Deletes as much of those as can go just now. Safe to repeat."""

    def disks(self, config: Config) -> list[Kept]:
        """Those that were made for claims, each under its volume's handle."""

    def networks(self, state: StackState) -> list[Kept]:
        """Those that the stack made."""


def load_leftovers(provider: str) -> Leftovers | None:
    name = f"repot.clouds.{provider}.leftovers"
    return cast(Leftovers, import_module(name)) if find_spec(name) else None
