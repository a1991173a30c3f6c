"""How the driver itself verifies the platform's certificate."""

import ssl

import httpx

from repot.config import Config


def ssl_context(config: Config, verify: bool, generated: str | None = None) -> ssl.SSLContext:
    """Return a context that trusts the system's roots, `ca_bundle` and a generated certificate."""
    trust = httpx.create_ssl_context(verify=verify)
    for pem in filter(None, (config.certificate.ca_bundle, generated)):
        trust.load_verify_locations(cadata=pem)
    return trust
