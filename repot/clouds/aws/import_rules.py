"""How an import reads Nebari's states on AWS."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from repot.clouds.aws.import_rows import ROWS
from repot.clouds.aws.nebari_positions import shifted
from repot.clouds.aws.nebari_quirks import looked_up, quirks
from repot.clouds.import_rules import ImportRules
from repot.model import nebari
from repot.model.clouds.aws import project_on_aws
from repot.tfstate.attributes import texts
from repot.tfstate.resources import LegacyState
from repot.tfstate.verdicts import Verdict, from_name, setting

_CLUSTER = "aws_eks_cluster"
# On AWS, these look the cluster up in order to sign in to it.
_KUBERNETES_STAGES = (nebari.INITIALIZE, nebari.INGRESS, nebari.KEYCLOAK, nebari.SERVICES)


def verdicts(state: LegacyState, settings: Mapping[str, Any]) -> Iterator[Verdict]:
    clusters = [each for each in state.resources if each.type == _CLUSTER]
    for cluster in clusters:
        arn = str(cluster.attributes.get("arn"))
        if parts := re.fullmatch(r"arn:[\w-]+:eks:([\w-]+):\d+:cluster/([\w-]+)", arn):
            yield setting(settings, "amazon_web_services.region", parts[1])
            yield from from_name(parts[2], settings, project_on_aws)
    # Such a stage is alike on every other provider, so it speaks for none of them.
    lacks_cluster = state.stage in _KUBERNETES_STAGES and state.resources and not clusters
    if lacks_cluster and settings.get("provider") == "aws":
        yield "provider", "not aws", False


def shared_ids(state: LegacyState) -> dict[str, set[str]]:
    return {"EKS clusters": texts(state, _CLUSTER, "endpoint")}


IMPORT_RULES = ImportRules(
    rows=ROWS,
    cluster_type=_CLUSTER,
    quirks=quirks,
    looked_up=looked_up,
    shifted=shifted,
    verdicts=verdicts,
    shared_ids=shared_ids,
)
