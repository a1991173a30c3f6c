"""A kind cluster's disks and load balancers are inside its container, and go with it."""

from repot.clouds.local import kind
from repot.config import Config
from repot.guard.plan import Kept
from repot.state.stack_state import StackState


def cluster_exists(config: Config, state: StackState) -> bool:
    return bool(state.managed) and kind.is_there(state.outputs)


def load_balancers(config: Config, state: StackState) -> list[Kept]:
    return []


def delete_load_balancers(config: Config, state: StackState) -> None:
    """Do nothing, since there are no load balancers outside the cluster."""


def disks(config: Config) -> list[Kept]:
    return []


def networks(state: StackState) -> list[Kept]:
    """Return nothing. Docker's network `kind` is shared with other clusters, and costs nothing."""
    return []
