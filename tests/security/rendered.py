"""The Kubernetes objects that a config declares, on a release or partway through an upgrade."""

from repot.config import load_config
from repot.config.lock import Identity, Lock, Upgrades
from repot.model.upgrades import DATA_MOVES, PARTS
from tests.components.conftest import Deployed
from tests.replaying import everything, exports, replay_stage, replay_stages

PROVIDERS = ("aws", "azure", "do", "existing", "gcp", "local", "ovh")


def objects(declared):
    return [each.plain for each in declared if each.custom and "kind" in each.plain]


def named(found, kind, name):
    (match,) = [it for it in found if (it["kind"], it["metadata"]["name"]) == (kind, name)]
    return match


def platform_objects(config, lock=None):
    """Return the objects of the stacks after `addons`, with a made-up value for each ID."""
    declared = replay_stages(config, stages=("cluster", "addons", "storage"), lock=lock)
    for stage in ("ingress", "identity", "services"):
        declared[stage] = replay_stage(config, stage, exports(declared), Deployed(), lock)
    return objects(everything(declared))


def lock_at(config, step, has_switched=True):
    """Return the lock after a step. Before it switches, a data move only has its new stores."""
    begun = PARTS[: PARTS.index(step) + 1]
    upgrades = Upgrades.at_creation().having(*(begun if has_switched else begun[:-1]))
    upgrades = upgrades.model_copy(update={"moving": [it for it in begun if it in DATA_MOVES]})
    identity = Identity.of(load_config(config))
    return Lock(identity=identity, state_url="", secrets_provider="", upgrades=upgrades)
