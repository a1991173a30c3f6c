"""The pieces that components are built from."""

from repot.components.kit.bucket import ObjectService, OutsideBucket
from repot.components.kit.chart import Chart, ChartArgs, ChartClaims
from repot.components.kit.component import Component
from repot.components.kit.encoding import checksum, terraform_json, terraform_json_output
from repot.components.kit.files import Files, Texts, config_map, packaged_text, secret
from repot.components.kit.images import Image, Images
from repot.components.kit.oidc import OidcClient, OidcClientArgs, RealmAccess, ScopedRole
from repot.components.kit.platform import Platform
from repot.components.kit.rbac import RBAC_GROUP, Permission, Rbac, RbacArgs
from repot.components.kit.renames import Rename
from repot.components.kit.route import Route, RouteArgs, Rule, traefik_object
from repot.components.kit.secrets import (
    GeneratedSecret,
    GeneratedSecretArgs,
    generate,
    secret_leaves,
)
from repot.components.kit.site import Placement, Site, Taint
from repot.components.kit.trust import CA_FILE, CaBundle, CaBundleArgs, Trust
from repot.components.kit.volume import (
    NFS_PORTS,
    DataVolume,
    DataVolumeArgs,
    NfsShare,
    NfsShareArgs,
    nfs_container,
)
from repot.components.kit.workload import (
    Container,
    Exposure,
    Mount,
    Port,
    Workload,
    WorkloadArgs,
    claim_volume,
)
from repot.model.releases import RELEASES, ChartPin
from repot.model.values import Values, merge_values

__all__ = [
    "CA_FILE",
    "NFS_PORTS",
    "RBAC_GROUP",
    "RELEASES",
    "CaBundle",
    "CaBundleArgs",
    "Chart",
    "ChartArgs",
    "ChartClaims",
    "ChartPin",
    "Component",
    "Container",
    "DataVolume",
    "DataVolumeArgs",
    "Exposure",
    "Files",
    "GeneratedSecret",
    "GeneratedSecretArgs",
    "Image",
    "Images",
    "Mount",
    "NfsShare",
    "NfsShareArgs",
    "ObjectService",
    "OidcClient",
    "OidcClientArgs",
    "OutsideBucket",
    "Permission",
    "Placement",
    "Platform",
    "Port",
    "Rbac",
    "RbacArgs",
    "RealmAccess",
    "Rename",
    "Route",
    "RouteArgs",
    "Rule",
    "ScopedRole",
    "Site",
    "Taint",
    "Texts",
    "Trust",
    "Values",
    "Workload",
    "WorkloadArgs",
    "checksum",
    "claim_volume",
    "config_map",
    "generate",
    "merge_values",
    "nfs_container",
    "packaged_text",
    "secret",
    "secret_leaves",
    "terraform_json",
    "terraform_json_output",
    "traefik_object",
]
