"""What a sandbox is asked to be, and where its servers listen."""

import json
from dataclasses import asdict, dataclass
from enum import IntEnum
from typing import Self

from repot.model.releases import ChartPin

PROVIDERS = ("existing", "aws", "gcp")
DEFAULT_DOMAIN = "nebari.example.com"
DEFAULT_RELEASE = "2027.1"
# Any sandbox serves it, for a Helm extension.
EXAMPLE_CHART = ChartPin("https://charts.example.com/stable", "example", "1.2.3")
# The second deployment that `--staging` has a Keycloak for.
STAGING_NAMESPACE, STAGING_DOMAIN, STAGING_RELEASE = "staging", "staging.example.com", "2025.10"
# Maven has no 26.7.5, which release 2027.1 pins.
KEYCLOAK_VERSIONS = {"2025.10": "15.0.2", "2026.3": "26.4.7", "2027.1": "26.7.3"}


@dataclass(frozen=True, kw_only=True)
class Settings:
    provider: str
    release: str
    domain: str
    trusted: bool = False  # Whether clients trust the domain's certificate.
    charts: tuple[ChartPin, ...] = ()  # Served besides those of our own releases.
    databases: bool = False  # Whether PostgreSQL, Keycloak and Jobs run from their pods.
    platform: bool = False  # Whether all the platform's other servers do too.
    staging: bool = False  # Whether a second deployment has a Keycloak of its own.

    def __post_init__(self) -> None:
        for name, allowed in (("provider", PROVIDERS), ("release", KEYCLOAK_VERSIONS)):
            if (value := getattr(self, name)) not in allowed:
                raise ValueError(f"{name} is {value!r}, but must be one of: {', '.join(allowed)}")
        if self.runs_pods and self.provider != "existing":
            raise ValueError("The databases and the platform's servers run only on existing")
        if self.staging and (self.runs_pods or self.release == STAGING_RELEASE):
            raise ValueError("Staging runs only beside a later release, with no other option")

    @property
    def runs_pods(self) -> bool:
        return self.databases or self.platform

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str) -> Self:
        fields = json.loads(text)
        return cls(**fields | {"charts": tuple(ChartPin(**pin) for pin in fields["charts"])})


class Port(IntEnum):
    """Fixed, since each sandbox has a network of its own. The usual ones are left to clients."""

    INGRESS = 443
    ETCD = 12379
    ETCD_PEER = 12380
    GATEWAY = 13128
    OLDER_TRAEFIK_API = 14000
    MOTO = 15000
    KUBERNETES = 16443
    KEYCLOAK_HTTP = 18080
    KEYCLOAK_HTTPS = 18443
    STAGING_INGRESS = 19443
    STAGING_KEYCLOAK_HTTP = 19080
    STAGING_KEYCLOAK_HTTPS = 19444
