"""How an import reads Nebari's kind cluster: as the command that would have made it."""

from collections.abc import Sequence
from typing import Any

from repot.clouds.import_rules import ImportRules
from repot.errors import RepotError
from repot.model.clouds import kind
from repot.model.nebari import INFRASTRUCTURE
from repot.model.nebari_quirks import stored_as
from repot.model.properties import Properties, secret
from repot.tfstate.resources import LegacyResource
from repot.tfstate.rows import Row, Translation

_CLUSTER = "kind_cluster"
_METALLB = (
    "kubernetes_namespace.metallb.",
    "kubectl_manifest.metallb.",
    "kubectl_manifest.load-balancer.",
)


def _outputs(old: LegacyResource) -> Properties:
    return {
        "create": kind.CREATE,
        "update": kind.DESCRIBE,
        "delete": kind.DELETE,
        "environment": kind.variables(old.attributes["name"], _node_image(old)),
        "triggers": [old.attributes["name"]],
        "logging": "stderr",
        "addPreviousOutputInEnv": False,
        "stdout": secret(_description(old)),
        "stderr": "",
    }


ROWS = {
    "command:local:Command": Row(
        _CLUSTER, ["environment.CLUSTER"], translation=Translation(outputs=_outputs)
    )
}


def quirks(legacy: Sequence[LegacyResource]) -> dict[str, Any]:
    old = next((each for each in legacy if each.type == _CLUSTER), None)
    if old is None:
        return {}
    try:
        authority = kind.authority_digest(kind.kubeconfig_in(_description(old)))
    except RepotError:
        raise ValueError from None  # It is the state that is damaged.
    return stored_as(kind_node_image=_node_image(old), kind_authority=authority)


def skipped_because(old: LegacyResource) -> str | None:
    if old.stage == INFRASTRUCTURE and f"{old.address}.".startswith(_METALLB):
        return "MetalLB is left running as part of the kind cluster, and goes with it."
    return None


def _node_image(old: LegacyResource) -> str:
    return str(old.attributes["kind_config"][0]["node"][0]["image"])


def _description(old: LegacyResource) -> str:
    """Return the cluster's description.

    It has no subnets, since Nebari's MetalLB has its addresses already.
    """
    return f"\n{old.attributes['kubeconfig']}"


IMPORT_RULES = ImportRules(
    rows=ROWS, cluster_type=_CLUSTER, quirks=quirks, skipped_because=skipped_because
)
