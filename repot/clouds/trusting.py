"""How the driver itself judges the platform's certificate."""

import ssl

import httpx

from repot.config import Config
from repot.config.trust import is_verified


def ssl_context(config: Config, verify: bool | None = None) -> ssl.SSLContext:
    trust = httpx.create_ssl_context(verify=is_verified(config) if verify is None else verify)
    if config.certificate.ca_bundle:
        trust.load_verify_locations(cadata=config.certificate.ca_bundle)
    return trust
