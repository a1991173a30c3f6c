"""Which software release a `nebari_version` picks."""

from typing import Literal

from packaging.version import InvalidVersion, Version

Release = Literal["2025.10", "2026.3", "2027.1"]
Numbers = tuple[int, ...]

# Before this release, no node group had a taint.
TAINTS_SINCE = (2025, 4, 1)

# For each software release, newest first, the version that a new deployment names.
NEWEST_VERSIONS = ("2027.1.1", "2026.3.1", "2025.10.1")

VERSION_ADVICE = (
    "write 2027.1.1 for a new deployment, "
    "and for a running one the version of Nebari that last deployed it"
)


def numbers_of(nebari_version: str) -> Numbers:
    """Return a version's year, month and patch. As in Nebari, a candidate counts as its release."""
    try:
        return (*Version(nebari_version).release, 0, 0)[:3]
    except InvalidVersion:
        raise ValueError(f"is not a version number; {VERSION_ADVICE}") from None


def release_of(nebari_version: str) -> Release:
    numbers = numbers_of(nebari_version)
    if numbers < (2024, 7, 1):
        raise ValueError(
            "is older than 2024.7.1, the oldest that repot takes; bring a running deployment up "
            "to that with `nebari upgrade` and `nebari deploy`, or write 2027.1.1 for a new one"
        )
    if numbers >= (2027, 2):
        raise ValueError(
            f"is newer than 2027.1, the newest that this repot knows; {VERSION_ADVICE}"
        )
    if (2026, 4) <= numbers < (2027, 1):
        raise ValueError(f"is the version of no release; {VERSION_ADVICE}")
    if numbers < (2026,):
        return "2025.10"
    return "2026.3" if numbers < (2027,) else "2027.1"
