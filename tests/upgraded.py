"""How a deployment that was upgraded to release 2027.1 differs from a new one."""

from repot.config.lock import Upgrades, read_lock
from repot.model.properties import label
from tests.components.conftest import Deployed
from tests.replaying import everything, replay_stages

# Other namespaces may still have objects of Traefik 2's kinds, and deleting a CRD deletes those.
OLDER_CRDS = {
    f"CustomResourceDefinition/traefik-crds-{plural}": "only upgraded"
    for plural in (
        *("ingressroutes", "ingressroutetcps", "ingressrouteudps", "middlewares", "middlewaretcps"),
        *("serverstransports", "tlsoptions", "tlsstores", "traefikservices"),
    )
}


def differences(config):
    """Return, by label, how a deployment's program differs from a new one's with the same config.

    No step renames a cluster-wide object, so the new one is given the names that this one has.
    """
    lock = read_lock(config)
    names = {"has_new_defaults": lock.upgrades.has_new_defaults}
    upgrades = Upgrades.at_creation().model_copy(update=names)
    ours = _inputs(config, lock)
    theirs = _inputs(config, lock.model_copy(update={"adoption": None, "upgrades": upgrades}))
    found = dict.fromkeys(ours.keys() - theirs.keys(), "only upgraded")
    found |= dict.fromkeys(theirs.keys() - ours.keys(), "only new")
    for name in ours.keys() & theirs.keys():
        if paths := sorted(_differing(ours[name], theirs[name])):
            found[name] = paths
    return found


def _inputs(config, lock):
    declared = everything(replay_stages(config, Deployed(), lock=lock))
    return {label(each.urn): each.plain for each in declared if each.custom}


def _differing(ours, theirs, path=""):
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        ours, theirs = dict(enumerate(ours)), dict(enumerate(theirs))
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours.keys() | theirs.keys():
            yield from _differing(ours.get(key), theirs.get(key), f"{path}.{key}".lstrip("."))
    elif ours != theirs:
        yield path
