"""What tests of every part share."""

import copy
from pathlib import Path

ROOT = Path(__file__).parent.parent
EXAMPLES = ROOT / "examples"
REMOVED = object()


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
