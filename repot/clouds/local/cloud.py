"""A cluster on this machine, made by kind."""

import socket
import sys
from typing import Any

from repot.clouds.existing.cloud import states_in
from repot.clouds.kubernetes.cluster import Cluster
from repot.clouds.local import kind
from repot.clouds.local.preflight import HostPreflight
from repot.clouds.stored import Store
from repot.config import Config
from repot.errors import RefusedError, RepotError
from repot.model.kind import CLUSTER, kubeconfig_in
from repot.model.properties import Properties

HTTPS_PORT = 443
_CONNECT_SECONDS = 3


def target(config: Config) -> dict[str, str]:
    """Docker has no ID that outlasts a reset, so `require_unchanged` checks the cluster itself."""
    kind.require_engine()
    return {}


def principal(config: Config) -> None:
    """kind has one administrator."""


def look_up(config: Config) -> dict[str, Any]:
    return {}


assume = look_up


def live_environment(config: Config) -> dict[str, str]:
    return {}


preflight = HostPreflight


def running_version(config: Config) -> None:
    """kind cannot upgrade a cluster."""


upgrade_version = running_version


def require_unchanged(config: Config, outputs: Properties) -> None:
    """A refresh runs no command, so it would never miss the cluster."""
    if outputs.get("kubeconfig") and not kind.is_there(outputs):
        raise RefusedError(
            f"The kind cluster {CLUSTER} is in state, but Docker does not have it. Check the "
            "Docker context. If it was deleted, its data is gone: run `repot destroy "
            "--delete-data`, and deploy again."
        )


def node_group(type_: str, inputs: Properties) -> None:
    """There is one node, and kind waits for it."""


def kube_context(config: Config) -> None:
    """The cluster stack has the kubeconfig."""


def existing_cluster(config: Config) -> str | None:
    if not kind.exists():
        return None
    return f"the kind cluster {CLUSTER} (a machine can have only one local deployment)"


def why_out_of_reach(address: str) -> str | None:
    try:
        socket.create_connection((address, HTTPS_PORT), _CONNECT_SECONDS).close()
    except OSError as error:
        advice = (
            "Docker Desktop and rootless Docker keep it from the host, so use Docker Engine"
            if sys.platform == "linux"
            else "Docker Desktop keeps it in a virtual machine. On macOS, install "
            "docker-mac-net-connect, or use OrbStack"
        )
        return (
            f"The load balancer at {address} cannot be reached from this machine ({error}). "
            f"It is in Docker's network `kind`. {advice}. Then deploy again."
        )
    return None


def nebari_states(config: Config) -> Store:
    kind.require_engine()
    if not kind.exists():
        raise RepotError(f"Nebari's states are in the kind cluster {CLUSTER}, which is not here.")
    return states_in(Cluster(kubeconfig_in(kind.describe())), config)


def default_state_url(config: Config) -> None:
    """State is kept in a folder."""


def default_secrets_provider(config: Config) -> None:
    """There is no key service, so a passphrase is needed."""
