"""How a deployment that was upgraded to release 2027.1 differs from a new one."""

from repot.model.properties import label, reveal

# What an upgraded deployment has and a new one lacks, or has otherwise.
ONLY_AFTER_AN_UPGRADE = {}


def differences(upgraded, new):
    """Return, by label, how two deployments' entries differ. Each is given by its stage."""
    ours, theirs = _inputs(upgraded), _inputs(new)
    found = dict.fromkeys(ours.keys() - theirs.keys(), "only upgraded")
    found |= dict.fromkeys(theirs.keys() - ours.keys(), "only new")
    for name in ours.keys() & theirs.keys():
        if paths := sorted(_differing(ours[name], theirs[name])):
            found[name] = paths
    return found


def _inputs(stages):
    return {
        label(entry["urn"]): reveal(entry["inputs"])
        for entries in stages.values()
        for entry in entries
    }


def _differing(ours, theirs, path=""):
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        ours, theirs = dict(enumerate(ours)), dict(enumerate(theirs))
    if isinstance(ours, dict) and isinstance(theirs, dict):
        for key in ours.keys() | theirs.keys():
            yield from _differing(ours.get(key), theirs.get(key), f"{path}.{key}".lstrip("."))
    elif ours != theirs:
        yield path
