"""The `local` block."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from repot.config.findings import Finding
from repot.config.nodes import ROLES, ExistingCluster
from repot.model.clouds.kind import CONTEXT

if TYPE_CHECKING:
    from repot.config.root import Config


class Local(ExistingCluster):
    def findings(self, config: "Config") -> Iterator[Finding]:
        if self.kube_context not in (None, CONTEXT):
            message = (
                "has no effect: repot makes the cluster with kind; to deploy into a context of "
                "your own, use `provider: existing`"
            )
            yield Finding(("local", "kube_context"), message, warning=True)
        for name in self.node_selectors:
            if name not in ROLES:
                message = "has no effect: only general, user and worker are used; remove it"
                yield Finding(("local", "node_selectors", name), message, warning=True)
