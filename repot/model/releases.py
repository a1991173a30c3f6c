"""Software releases, which are the charts and images that are deployed together."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date
from typing import TypeVar

from repot.model import older_pins, pins, upgrades
from repot.model.nodes import minor_version, version_numbers

Pin = TypeVar("Pin")


@dataclass(frozen=True)
class ChartPin:
    """One version of a Helm chart."""

    repository: str
    """The chart repository's address, which starts with https:// or oci://."""
    name: str
    """The chart's name in that repository."""
    version: str
    """The chart's version."""


@dataclass(frozen=True, kw_only=True)
class SoftwareRelease:
    """The charts and images that are deployed together.

    During an upgrade, a deployment has some parts from its own release and some from the newest.
    """

    name: str
    supported_until: date | None = None  # None if its software gets no fixes any more.
    keycloak_major: int
    keycloak_workload: str
    keycloak_service: str
    amazon_linux: str
    charts: Mapping[str, ChartPin]
    images: Mapping[str, str]
    current_parts: frozenset[str] = frozenset()  # Each is named after its step of the upgrade.
    moving_parts: frozenset[str] = frozenset()  # These have both their old and their new stores.

    def is_current(self, part: str) -> bool:
        """Return whether a part of the platform runs the software of release 2027.1."""
        return part in self.current_parts

    def has_new_stores(self, part: str) -> bool:
        return self.is_current(part) or part in self.moving_parts

    def has_old_stores(self, part: str) -> bool:
        return not self.is_current(part) or part in self.moving_parts

    @property
    def requests_openid_scope(self) -> bool:
        """Whether clients must ask for the scope `openid`.

        Keycloak 26 refuses userinfo to a token without it.
        """
        return self.keycloak_major >= 26


def _charts(pinned: Mapping[str, tuple[str, str, str]]) -> dict[str, ChartPin]:
    return {key: ChartPin(*pin) for key, pin in pinned.items()}


RELEASES = {
    "2025.10": SoftwareRelease(
        name="2025.10",
        keycloak_major=15,
        keycloak_workload="keycloak",
        keycloak_service="keycloak-http",
        amazon_linux="AL2",
        charts=_charts(older_pins.CHARTS_2025),
        images=older_pins.IMAGES_2025,
    ),
    "2026.3": SoftwareRelease(
        name="2026.3",
        keycloak_major=26,
        keycloak_workload="keycloak-keycloakx",
        keycloak_service="keycloak-keycloakx-http",
        amazon_linux="AL2023",
        charts=_charts(older_pins.CHARTS_2026),
        images=older_pins.IMAGES_2026,
    ),
    "2027.1": SoftwareRelease(
        name="2027.1",
        supported_until=date(2028, 1, 31),
        keycloak_major=26,
        keycloak_workload="keycloak-server",
        keycloak_service="keycloak-server",
        amazon_linux="AL2023",
        charts=_charts(pins.CHARTS),
        images=pins.IMAGES,
        current_parts=frozenset(upgrades.PARTS),
    ),
}
NEWEST_RELEASE = RELEASES["2027.1"]
LAST_OF_NEBARI = RELEASES["2026.3"]

# The keys of the images and charts that each part brings from the newest release.
_PINS_OF_PART = {
    upgrades.IDENTITY: ("keycloak",),
    upgrades.CONDA_STORE: (),
    upgrades.ROUTES: ("dask-gateway",),
    upgrades.TRAEFIK: ("traefik",),
    upgrades.HUB: ("jupyterhub", "busybox", "firewall", "git", "nvidia-device-plugin", "user-init"),
    upgrades.MONITORING: ("loki", "prometheus"),
    upgrades.ARGO: ("argo-workflows",),
}

# The newest minor version that repot makes a cluster on, or moves one to.
NEWEST_KUBERNETES = max(pins.AUTOSCALERS, key=version_numbers)
# From 1.35 the autoscaler needs rights that only the later chart grants.
AUTOSCALER_CHARTS = (LAST_OF_NEBARI.charts["autoscaler"], NEWEST_RELEASE.charts["autoscaler"])


def with_parts(
    release: SoftwareRelease, current: Collection[str], moving: Collection[str] = ()
) -> SoftwareRelease:
    """Return an older release with some of its parts from the newest."""
    newest, parts = NEWEST_RELEASE, frozenset(upgrades.PARTS).intersection(current)
    if release.name == newest.name or not (parts or moving):
        return release
    keys = {key for part in parts for key in _PINS_OF_PART[part]}
    keycloak = newest if upgrades.IDENTITY in parts else release
    return replace(
        release,
        keycloak_workload=keycloak.keycloak_workload,
        keycloak_service=keycloak.keycloak_service,
        charts={**newest.charts, **release.charts, **_only(newest.charts, keys)},
        images={**newest.images, **release.images, **_only(newest.images, keys)},
        current_parts=parts,
        moving_parts=frozenset(moving),
    )


def _only(pinned: Mapping[str, Pin], keys: Collection[str]) -> dict[str, Pin]:
    return {key: pin for key, pin in pinned.items() if key in keys}


def is_too_new(kubernetes: str) -> bool:
    """Return whether a version of Kubernetes is past the newest that repot knows."""
    return version_numbers(kubernetes)[:2] > version_numbers(NEWEST_KUBERNETES)


def autoscaler_for(kubernetes: str) -> tuple[ChartPin, str]:
    """Return the autoscaler's chart and image tag for a cluster, whose minor it must have.

    A cluster that runs a later version than repot knows gets the newest pair.
    """
    minor = NEWEST_KUBERNETES if is_too_new(kubernetes) else minor_version(kubernetes)
    chart = AUTOSCALER_CHARTS[version_numbers(minor) >= (1, 35)]
    return chart, pins.AUTOSCALERS.get(minor, f":v{minor}.0").rpartition(":")[2]
