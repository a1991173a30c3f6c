"""A cluster on this machine, made by kind."""

import socket
import sys

from repot.clients.discovery import Search
from repot.clients.kubernetes.cluster import Cluster
from repot.clouds.base import Cloud
from repot.clouds.existing.cloud import states_in
from repot.clouds.local import discovery, kind
from repot.clouds.local import orphans as local_orphans
from repot.clouds.local.preflight import HostPreflight
from repot.config import Config
from repot.errors import RefusedError, RepotError
from repot.model.clouds.kind import CLUSTER, kubeconfig_in
from repot.model.properties import Properties
from repot.tfstate.store import Store

HTTPS_PORT = 443
_CONNECT_SECONDS = 3


class KindCloud(Cloud):
    """The driver's calls to a kind cluster."""

    orphans = local_orphans

    def target(self, config: Config) -> dict[str, str]:
        """Return nothing, since Docker has no ID that outlasts a reset. See `require_unchanged`."""
        kind.require_engine()
        return {}

    def preflight(self, config: Config) -> HostPreflight:
        return HostPreflight(config)

    def require_unchanged(self, config: Config, outputs: Properties) -> None:
        """Refuse if Docker has lost the cluster.

        A refresh runs no command, so it would never notice.
        """
        if outputs.get("kubeconfig") and not kind.is_there(outputs):
            raise RefusedError(
                f"The kind cluster {CLUSTER} is in state, but Docker does not have it. Check the "
                "Docker context. If it was deleted, its data is gone: run `repot destroy "
                "--delete-data`, and deploy again."
            )

    def existing_cluster(self, config: Config) -> str | None:
        if not kind.exists():
            return None
        return f"the kind cluster {CLUSTER} (a machine can have only one local deployment)"

    def why_out_of_reach(self, address: str) -> str | None:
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

    def nebari_states(self, config: Config) -> Store:
        kind.require_engine()
        if not kind.exists():
            raise RepotError(
                f"Nebari's states are in the kind cluster {CLUSTER}, which is not here."
            )
        return states_in(Cluster(kubeconfig_in(kind.describe())), config)

    def search(self, config: Config, provider: Properties) -> Search:
        return discovery.Search(config, provider)
