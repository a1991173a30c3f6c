"""Each cloud's part of the driver. Nothing outside this package branches on a cloud's name."""

from importlib import import_module
from typing import Any, Protocol, cast

from repot.clouds.preflight import Preflight
from repot.clouds.stored import Store
from repot.config import Config
from repot.errors import RepotError
from repot.model.nodes import NodeGroup
from repot.model.properties import Properties


class Cloud(Protocol):
    """The module `<provider>/cloud.py`. Only the two `create_` functions change anything.

    Where the operator's own machine must be set up to reach the load balancer, it also has
    `why_out_of_reach(address) -> str | None`. Where add-ons and nodes do not follow the control
    plane, it has `followers(config)`, which gives an `aws.upgrades.Followers`. Where the provider
    does not wait for an upgrade, it has `await_cluster(config)`. Where `upgrade_version` can
    skip minor versions, it has `skipping_command(config, version)`.
    """

    def target(self, config: Config) -> dict[str, str]:
        """What the credentials lead to, such as {"AWS account": "123456789012"}.

        Raises if there are none, or if a program that the stacks need is missing.
        """

    def principal(self, config: Config) -> str | None:
        """Who the credentials are, as the config would name a cluster's administrator."""

    def look_up(self, config: Config) -> dict[str, Any]:
        """A value for each key that the config leaves to the cloud, by dotted key."""

    def assume(self, config: Config) -> dict[str, Any]:
        """Likely values for the same keys, for `render`, which is offline."""

    def live_environment(self, config: Config) -> dict[str, str]:
        """Variables that tell the program what has changed by itself, such as a group's size."""

    def preflight(self, config: Config) -> Preflight:
        """Return this cloud's checks of a config, whose looked-up values are in place."""

    def running_version(self, config: Config) -> str | None:
        """Return the cluster's Kubernetes version, or None if it has none that repot upgrades."""

    def upgrade_version(self, config: Config) -> str | None:
        """Return the next version that the cloud offers this cluster, as the config spells it."""

    def require_unchanged(self, config: Config, outputs: Properties) -> None:
        """Refuses an edit that the cloud would ignore, given the cluster stack's last outputs."""

    def node_group(self, type_: str, inputs: Properties) -> NodeGroup | None:
        """The node group that a resource of the cluster stack is, if it is one."""

    def node_zones(self, config: Config, inputs: Properties) -> set[str]:
        """The zones in which a node group with these inputs may start a node."""

    def kube_context(self, config: Config) -> str | None:
        """The context in the operator's kubeconfig, where that is how the cluster is reached."""

    def existing_cluster(self, config: Config) -> str | None:
        """Describes the cluster that the first deploy would create, if it is there already."""

    def nebari_states(self, config: Config) -> Store:
        """What is in the store that Nebari's `terraform_state.type: remote` means here."""

    def default_state_url(self, config: Config) -> str | None:
        """A store of the deployment's own, other than Nebari's. None keeps state in a folder."""

    def default_secrets_provider(self, config: Config) -> str | None:
        """A key of the deployment's own, as Pulumi names it. It may not exist yet."""

    def create_state_store(self, config: Config) -> None:
        """Make the default store, private, versioned and encrypted. Safe to repeat."""

    def create_secrets_key(self, config: Config) -> None:
        """Make the default key, if it is missing."""


def load_cloud(provider: str) -> Cloud:
    try:
        return cast(Cloud, import_module(f"{__name__}.{provider}.cloud"))
    except ModuleNotFoundError as error:
        raise RepotError(
            f"Provider {provider} needs the package {error.name}. "
            f"Install repot with its extra [{provider}]."
        ) from None
