"""The `digital_ocean` block."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

from pydantic import AfterValidator, Field

from repot.config.base import Count, GroupName, Section, matching
from repot.config.findings import Finding
from repot.config.nodes import (
    NodeGroup,
    has_every_role,
    with_default_taints,
    with_one_instance_type,
    without_spot,
)
from repot.model.clouds.digital_ocean import INLINE_TAG

if TYPE_CHECKING:
    from repot.config.root import Config

_BLOCK = "digital_ocean"
_DEFAULT_GROUPS = {
    "general": {"instance": "g-8vcpu-32gb", "min_nodes": 1, "max_nodes": 1},
    "user": {"instance": "g-4vcpu-16gb", "min_nodes": 1, "max_nodes": 5},
    "worker": {"instance": "g-4vcpu-16gb", "min_nodes": 1, "max_nodes": 5},
}

Region = Annotated[str, matching(r"[a-z]{3}\d+", "a region, such as nyc3")]
# The API takes 1.33 too, but then reports a later version, and the provider replaces the cluster.
VersionSlug = Annotated[
    str,
    matching(
        r"1\.\d+\.\d+-do\.\d+",
        "a whole version such as 1.36.1-do.0, from `doctl kubernetes options versions`",
    ),
]
Tag = Annotated[str, matching(r"[\w:-]{1,255}", "at most 255 letters, digits, ':', '-' or '_'")]


class DigitalOceanNodeGroup(NodeGroup):
    min_nodes: Count = 1


class DigitalOcean(Section):
    dumped_if_set = ("ha",)

    region: Region
    kubernetes_version: VersionSlug | None = None
    node_groups: Annotated[
        dict[GroupName, DigitalOceanNodeGroup],
        AfterValidator(has_every_role),
        AfterValidator(with_default_taints),
    ] = Field(default=_DEFAULT_GROUPS, validate_default=True)
    tags: list[Tag] = Field(default_factory=list)
    ha: bool | None = None  # A highly available control plane, which is billed and stays for good.

    def findings(self, config: "Config") -> Iterator[Finding]:
        yield from without_spot(_BLOCK, self.node_groups)
        yield from with_one_instance_type(_BLOCK, self.node_groups)
        if self.node_groups["general"].min_nodes == 0:
            message = "must be at least 1: the platform's own pods run there"
            yield Finding((_BLOCK, "node_groups", "general", "min_nodes"), message)
        for position, tag in enumerate(self.tags):
            if tag == INLINE_TAG:
                message = "marks the pool that is part of the cluster, and no other; remove it"
                yield Finding((_BLOCK, "tags", position), message)
            elif tag == "k8s" or tag.startswith(("k8s:", "terraform:")):
                message = "is a tag that the provider never reads back, so no plan is empty"
                yield Finding((_BLOCK, "tags", position), message, warning=True)
