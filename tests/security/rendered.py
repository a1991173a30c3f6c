"""The Kubernetes objects that each provider's example declares."""

from tests.components.conftest import Deployed
from tests.replaying import everything, exports, replay_stage, replay_stages

PROVIDERS = ("aws", "azure", "do", "existing", "gcp", "local", "ovh")


def objects(declared):
    return [each.plain for each in declared if each.custom and "kind" in each.plain]


def platform_objects(config):
    """Return the objects of the stacks after `addons`, with a made-up value for each ID."""
    declared = replay_stages(config, stages=("cluster", "addons", "storage"))
    for stage in ("ingress", "identity", "services"):
        declared[stage] = replay_stage(config, stage, exports(declared), Deployed())
    return objects(everything(declared))
