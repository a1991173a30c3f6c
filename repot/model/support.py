"""When the support of a software release or of a Kubernetes version ends."""

from collections.abc import Iterator
from datetime import date, timedelta

from repot.model.nodes import minor_version, version_numbers
from repot.model.releases import NEWEST_RELEASE, SoftwareRelease

NOTICE = timedelta(days=90)

_UPSTREAM = {
    "1.34": date(2026, 10, 27),
    "1.35": date(2027, 2, 28),
    "1.36": date(2027, 6, 28),
    "1.37": date(2027, 10, 28),
}
# The services that put a mark in the API server's version, and when their standard support ends.
_SERVICES = {
    "-eks-": (
        "EKS",
        {
            "1.34": date(2026, 12, 2),
            "1.35": date(2027, 3, 27),
            "1.36": date(2027, 8, 2),
            "1.37": date(2027, 11, 30),
        },
    ),
    "-gke.": ("GKE", {"1.35": date(2027, 4, 11), "1.36": date(2027, 8, 9)}),
}


def release_warnings(release: SoftwareRelease, today: date) -> Iterator[str]:
    """Yield a warning if the release is near the end of its support, or past it."""
    is_newest = release.name == NEWEST_RELEASE.name
    remedy = f"{'Install a newer repot, and run' if is_newest else 'Run'} `repot upgrade`."
    if release.supported_until is None:
        yield f"Release {release.name} is out of support, and its software gets no fixes. {remedy}"
    elif ending := _ending(release.supported_until, today):
        yield f"Support for release {release.name} {ending}. {remedy}"


def kubernetes_warnings(version: str, today: date) -> Iterator[str]:
    """Yield a warning if an API server's version is near the end of its support, or past it."""
    minor = minor_version(version)
    remedy = "Upgrade the cluster. On a cloud, `repot upgrade kubernetes` does that."
    if version_numbers(minor) < min(map(version_numbers, _UPSTREAM)):
        yield f"Kubernetes {minor} is out of standard support. {remedy}"
        return
    whose, end = "The Kubernetes project's", _UPSTREAM.get(minor)
    for mark, (service, ends) in _SERVICES.items():
        if mark in version and minor in ends:
            whose, end = f"{service}'s standard", ends[minor]
    if end and (ending := _ending(end, today)):
        yield f"{whose} support for Kubernetes {minor} {ending}. {remedy}"


def _ending(end: date, today: date) -> str | None:
    if today > end:
        return f"ended on {end}"
    return f"ends on {end}" if end - today <= NOTICE else None
