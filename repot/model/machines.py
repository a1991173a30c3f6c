"""The sizes of the clouds' machine types, as far as their names tell."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Machine:
    """The size of one machine type."""

    cores: float
    gigabytes: float
    gpus: int | None = None  # None if that is not known.


# Each pattern finds a count in a name. It has the cores and gigabytes for one of that count.
_SIZES = (
    # AWS counts in units of xlarge.
    (r"c[5-8](?:a|ad|d|g|gd|gn|i|id|in)?\.(\d*)xlarge", 4, 8),
    (r"(?:m[5-8][a-z]*|t[2-4][ag]?|g4dn|g5|g6)\.(\d*)xlarge", 4, 16),
    (r"r[5-8][a-z]*\.(\d*)xlarge", 4, 32),
    (r"c[5-8](?:a|ad|d|g|gd|gn|i|id|in)?\.()large", 2, 4),
    (r"(?:m[5-8][a-z]*|t[2-4][ag]?)\.()large", 2, 8),
    (r"r[5-8][a-z]*\.()large", 2, 16),
    # Google Cloud and Azure count cores.
    (r"(?:e2|n2|n2d)-highcpu-(\d+)", 1, 1),
    (r"(?:c2|c2d|c3|c3d|e2|n2|n2d|n4|t2d)-standard-(\d+)", 1, 4),
    (r"(?:c2d|c3|c3d|e2|n2|n2d|n4)-highmem-(\d+)", 1, 8),
    (r"n1-standard-(\d+)", 1, 3.75),
    (r"n1-highmem-(\d+)", 1, 6.5),
    (r"Standard_F(\d+)s_v2", 1, 2),
    (r"Standard_D(\d+)[adps]*_v[3-6]", 1, 4),
    (r"Standard_E(\d+)[adps]*_v[3-6]", 1, 8),
    # OVHcloud counts gigabytes.
    (r"c3-(\d+)", 1 / 2, 1),
    (r"b3-(\d+)", 1 / 4, 1),
    (r"r3-(\d+)", 1 / 8, 1),
)
_DROPLET = re.compile(r"[a-z0-9_]+-(\d+)vcpu-(\d+)gb(?:-.+)?")


def machine_named(name: str) -> Machine | None:
    """Return the size of a machine type from a common family, or None for any other."""
    if found := _DROPLET.fullmatch(name):
        return Machine(int(found[1]), int(found[2]), gpus=0)
    for pattern, cores, gigabytes in _SIZES:
        if found := re.fullmatch(pattern, name, re.IGNORECASE):
            count = int(found[1] or 1)
            return Machine(count * cores, count * gigabytes, None if name[0] == "g" else 0)
    return None
