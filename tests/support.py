"""What tests of every part share."""

import copy
import tempfile
from functools import cache
from pathlib import Path

from ruamel.yaml import YAML

from tools.sandbox.authority import Authority

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
REMOVED = object()
# Most tests start from the oldest release, and say where a later one differs.
OLDEST = {"nebari_version": "2025.10.1"}
LAST_OF_NEBARI = {"nebari_version": "2026.3.1"}
NEWEST = {"nebari_version": "2027.1.1"}
_VERSIONS = {
    "aws": {"amazon_web_services.kubernetes_version": "1.32"},
    "azure": {"azure.kubernetes_version": "1.33"},
    "do": {"digital_ocean.kubernetes_version": "1.33.1-do.0"},
    "gcp": {"google_cloud_platform.kubernetes_version": "1.32"},
}
_COPIES = tempfile.TemporaryDirectory()


def authority_pem():
    with tempfile.TemporaryDirectory() as folder:
        return Authority(Path(folder), "Laboratory").pem.decode()


def example(name):
    """Return an example's settings on release 2026.3, which takes every key of Nebari's.

    It has the version of Kubernetes that a plan would look up.
    """
    settings = YAML(typ="safe").load(EXAMPLES / f"{name}.yaml")
    return edited(settings, LAST_OF_NEBARI | _VERSIONS.get(name, {}))


@cache
def example_path(name, is_on_oldest=False):
    """Return the path of a file with those settings."""
    path = Path(tempfile.mkdtemp(dir=_COPIES.name), f"{name}.yaml")
    YAML().dump(edited(example(name), OLDEST if is_on_oldest else {}), path)
    return path


def on_oldest(name):
    """Return the path of a copy of an example that is on the oldest release."""
    return example_path(name, True)


def edited(data, changes):
    """A copy with each dotted key set, or taken out if its value is REMOVED."""
    data = copy.deepcopy(data)
    for key, value in changes.items():
        *parents, last = key.split(".")
        block = data
        for parent in parents:
            block = block.setdefault(parent, {})
        if value is REMOVED:
            del block[last]
        else:
            block[last] = copy.deepcopy(value)
    return data
