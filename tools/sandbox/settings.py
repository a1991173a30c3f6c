"""What a sandbox is asked to be, and where its servers listen."""

from dataclasses import dataclass
from enum import IntEnum

PROVIDERS = ("existing", "aws")
DEFAULT_DOMAIN = "nebari.example.com"
DEFAULT_RELEASE = "2026.3"
KEYCLOAK_VERSIONS = {"2025.10": "15.0.2", "2026.3": "26.4.7"}


@dataclass(frozen=True, kw_only=True)
class Settings:
    provider: str
    release: str
    domain: str

    def __post_init__(self) -> None:
        for name, allowed in (("provider", PROVIDERS), ("release", KEYCLOAK_VERSIONS)):
            if (value := getattr(self, name)) not in allowed:
                raise ValueError(f"{name} is {value!r}, but must be one of: {', '.join(allowed)}")


class Port(IntEnum):
    """Fixed, since each sandbox has a network of its own. The usual ones are left to clients."""

    KEYCLOAK_HTTPS = 443
    ETCD = 12379
    ETCD_PEER = 12380
    GATEWAY = 13128
    MOTO = 15000
    KUBERNETES = 16443
    KEYCLOAK_HTTP = 18080
