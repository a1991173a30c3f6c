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
# Most tests start from it, and say where the newest release differs.
OLDEST = {"nebari_version": "2025.10.1"}
_COPIES = tempfile.TemporaryDirectory()


def authority_pem():
    with tempfile.TemporaryDirectory() as folder:
        return Authority(Path(folder), "Laboratory").pem.decode()


@cache
def on_oldest(example):
    """Return the path of a copy of an example that is on the oldest release."""
    path = Path(_COPIES.name, f"{example}.yaml")
    YAML().dump(edited(YAML(typ="safe").load(EXAMPLES / path.name), OLDEST), path)
    return path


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
