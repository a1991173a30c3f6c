"""Where a component runs: namespace, nodes and software versions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from typing import Any

import pulumi

from repot.components.kit.images import Images
from repot.model.firewall import METADATA_ADDRESS, firewall_container
from repot.model.nebari_quirks import NebariQuirks
from repot.model.patches import Overlay
from repot.model.releases import NEWEST_RELEASE, SoftwareRelease
from repot.model.shared_cluster import suffix_of
from repot.model.traefik import NEWER_GROUP, OLDER_GROUP
from repot.model.upgrades import ROUTES


@dataclass(frozen=True)
class Taint:
    """A taint on a group of nodes."""

    key: str
    """The taint's key."""
    value: str
    """The taint's value, which may be empty."""
    effect: str
    """NoSchedule, PreferNoSchedule or NoExecute."""


@dataclass(frozen=True)
class Placement:
    """A group of nodes: the label that selects it, and the taints that it carries."""

    key: str
    """The node label that selects the group."""
    value: str
    """The value that the group's nodes have for that label."""
    taints: Sequence[Taint] = ()
    """The taints that pods must tolerate to run there."""

    @property
    def node_selector(self) -> dict[str, str]:
        return {self.key: self.value}

    @property
    def affinity(self) -> dict[str, Any]:
        term = {"matchExpressions": [{"key": self.key, "operator": "In", "values": [self.value]}]}
        required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
        return {"nodeAffinity": required}


_ANY_NODE = Placement("kubernetes.io/os", "linux")


@dataclass(frozen=True, kw_only=True)
class Site:
    """The namespace, nodes and software versions that all components of a deployment share."""

    namespace: str = "dev"
    """The Kubernetes namespace of every workload and claim."""
    general: Placement = _ANY_NODE
    """The nodes that run the platform's own pods, by default any Linux node. With a group of their
    own, users' nodes can scale to zero."""
    release: SoftwareRelease = NEWEST_RELEASE
    """The versions of the charts and images, by default the newest. Name one from `RELEASES` in a
    program that must stay on it when repot is upgraded."""
    images: Images = field(default_factory=Images)
    """Images to use in place of the release's, and a mirror for them all."""
    nebari: NebariQuirks | None = None
    """What a deployment keeps from Nebari. Only an imported one has any."""
    patches: Mapping[str, Overlay] = field(default_factory=dict)
    """What the stack will put over its resources' inputs, by labels such as Release/jupyterhub."""
    hardened: bool = True
    """False from an import until `repot upgrade harden`. Components then declare the pods and
    rights that Nebari left, because any change to those restarts something."""
    private_networks: Sequence[str] = ()
    """The private address ranges that users' pods may reach, beside the internet."""
    has_own_names: bool = True
    """Whether cluster-wide objects are named after the namespace, so that deployments can share a
    cluster. One that has Nebari's names keeps them."""
    nfs_servers: Mapping[str, str] = field(default_factory=dict)
    """The address that each existing NFS volume has for its server, by the volume's name."""

    def __post_init__(self) -> None:
        if self.release.current_parts and not self.hardened:
            raise pulumi.RunError("Release 2027.1 needs a site with `hardened` set.")
        references = {**self.release.images, **self.images.references}
        object.__setattr__(self, "images", Images(references, self.images.mirror))

    @property
    def traefik_group(self) -> str:
        """The API group of the platform's routes and middlewares."""
        return NEWER_GROUP if self.release.is_current(ROUTES) else OLDER_GROUP

    def cluster_wide(self, name: str) -> str:
        """Return the name for an object that is in no namespace."""
        return f"{name}-{suffix_of(self.namespace)}" if self.has_own_names else name

    def tolerating(self, value: str) -> str | None:
        """Return the value with which a pod tolerates a taint that has this one."""
        return value or (None if self.nebari and self.nebari.has_null_tolerations else "")

    def metadata(self, name: pulumi.Input[str], **more: Any) -> dict[str, Any]:
        """Return the metadata of an object in the site's namespace."""
        return {"name": name, "namespace": self.namespace, **more}

    def firewall(self, *, beside_nfs: bool = False) -> dict[str, Any]:
        """Return the first init container of a pod that runs users' code."""
        allowed = map(ip_network, self.private_networks)
        return firewall_container(
            str(self.images["firewall"]),
            closes_metadata=not any(ip_address(METADATA_ADDRESS) in each for each in allowed),
            beside_nfs=beside_nfs,
        )
