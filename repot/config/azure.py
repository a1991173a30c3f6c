"""The `azure` block."""

from typing import Annotated

from pydantic import AfterValidator, Field

from repot.config.base import GroupName, Line, Positive, Section, Word, matching
from repot.config.nodes import NodeGroup, default_groups, has_every_role, with_default_taints

# Azure allows 90 characters, and the nodes' group adds "-node-resource-group".
ResourceGroupName = Annotated[
    str,
    matching(
        r"[\w.()-]{0,69}[\w()-]",
        "at most 70 letters, digits, '-', '_', '.' or brackets, and not end in '.'",
    ),
]


class Azure(Section):
    region: Line
    kubernetes_version: Word | None = None
    storage_account_postfix: Annotated[str, matching(r"[a-z0-9]*", "lower-case letters and digits")]
    authorized_ip_ranges: list[Line] = Field(default=["0.0.0.0/0"])
    resource_group_name: ResourceGroupName | None = None
    node_groups: Annotated[
        dict[GroupName, NodeGroup],
        AfterValidator(has_every_role),
        AfterValidator(with_default_taints),
    ] = default_groups("Standard_D8_v3", "Standard_D4_v3")
    vnet_subnet_id: Line | None = None
    private_cluster_enabled: bool = False
    tags: dict[str, str] = Field(default_factory=dict)
    network_profile: dict[str, str] | None = None
    max_pods: Positive | None = None
    workload_identity_enabled: bool = False
    azure_policy_enabled: bool | None = None
