"""How a pod treats the platform's own certificate, which it meets when it calls Keycloak."""

from dataclasses import dataclass
from typing import Any

import pulumi

from repot.components.kit.component import Component
from repot.components.kit.files import Files, config_map
from repot.components.kit.site import Site
from repot.components.kit.workload import Mount
from repot.model.encoding import digest

CA_MOUNT = Mount("ca-bundle", "/etc/ca-bundle", read_only=True)
_FILE = "ca.pem"
CA_FILE = f"{CA_MOUNT.path}/{_FILE}"


@dataclass(frozen=True, kw_only=True)
class Trust:
    """Whether pods verify the platform's certificate, and whom they trust for that."""

    verifies: bool = True
    """Whether pods verify the certificate."""
    bundle: "CaBundle | None" = None
    """The certificates that they trust beside the system's."""

    @property
    def volumes(self) -> list[dict[str, Any]]:
        return [self.bundle.files.volume(CA_MOUNT.volume)] if self.bundle else []

    @property
    def mounts(self) -> list[Mount]:
        return [CA_MOUNT] if self.bundle else []

    def variable(self, name: str) -> dict[str, str]:
        """Return the variable of that name, which leads a client to the bundle."""
        return {name: CA_FILE} if self.bundle else {}

    def chart_mounts(self) -> list[dict[str, Any]]:
        return [{"name": it.volume, "mountPath": it.path, "readOnly": True} for it in self.mounts]


@dataclass(frozen=True, kw_only=True)
class CaBundleArgs:
    """The arguments of `CaBundle`."""

    site: Site
    """Where the ConfigMap is made."""
    pem: pulumi.Input[str]
    """The certificates, as PEM text."""


class CaBundle(Component):
    """The authorities that signed the platform's certificate."""

    pem: pulumi.Output[str]
    """The certificates, as PEM text."""
    files: Files
    """The ConfigMap that holds them."""

    def __init__(
        self, name: str, args: CaBundleArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:kit:CaBundle", name, opts)
        self.pem = pulumi.Output.from_input(args.pem)
        # With another content it has another name, which restarts whatever mounts it.
        physical = self.pem.apply(lambda text: f"ca-bundle-{digest(text)[:8]}")
        self.files = config_map(self, "pem", args.site, physical, {_FILE: args.pem})
        self.register_outputs({})
