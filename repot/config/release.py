"""Which software release a `nebari_version` picks."""

from typing import Literal

from packaging.version import InvalidVersion, Version

Release = Literal["2025.10", "2026.3"]
Numbers = tuple[int, ...]

# Before this release, no node group had a taint.
TAINTS_SINCE = (2025, 4, 1)

# For each software release, newest first, the version that a new deployment names.
NEWEST_VERSIONS = ("2026.3.1", "2025.10.1")

VERSION_ADVICE = (
    "write 2026.3.1 for a new deployment (or 2025.10.1 for Keycloak 15), "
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
            "to that with `nebari upgrade` and `nebari deploy`, or write 2026.3.1 for a new one"
        )
    if numbers >= (2026, 4):
        raise ValueError(
            f"is newer than 2026.3, the newest that this repot knows; {VERSION_ADVICE}"
        )
    return "2025.10" if numbers < (2026,) else "2026.3"
