"""The sign-in server of the releases before 2027.1, traefik-forward-auth."""

from typing import Any

import pulumi

from repot.components.kit import (
    Component,
    Container,
    Mount,
    OidcClient,
    Port,
    RealmAccess,
    Rule,
    Site,
    WorkloadArgs,
    secret,
)
from repot.components.kit.workload import secret_key
from repot.components.services.forward_auth.server import PORT, PREFIX, workload

_NOBODY = 65534
_CERTIFICATE = Mount("cert-volume", "/config", read_only=True)
_CERTIFICATE_FILE = "tls.crt"


def declare_settings(
    owner: Component,
    site: Site,
    realm: RealmAccess,
    client: OidcClient,
    cookie_secret: pulumi.Output[str],
    certificate_secret: pulumi.Input[str] | None,
) -> WorkloadArgs:
    """Declare what the server reads, and return its workload."""
    keys: dict[str, Any] = {"client-secret": client.client_secret, "cookie-key": cookie_secret}
    checksums = {}
    if site.hardened:
        stored = secret(owner, "keys", site, "forwardauth-keys", keys)
        keys = {key: secret_key(stored.name, key) for key in keys}
        checksums["secret"] = stored.checksum
    volumes = realm.trust.volumes or _certificate_volumes(certificate_secret)
    container = Container(
        name="forwardauth-container",
        image=site.images["forward-auth"],
        env=_environment(site, realm, client, keys, certificate_secret is not None),
        ports=[Port(None, PORT)],
        mounts=realm.trust.mounts or ([_CERTIFICATE] if volumes else []),
        requests={"cpu": "10m", "memory": "32Mi"},
        probe={"tcpSocket": {"port": PORT}},
        user=_NOBODY,
        capabilities=(),
        read_only=True,
    )
    return workload(site, container, volumes=volumes, checksums=checksums)


def callback(service: pulumi.Input[str], middleware: pulumi.Input[str]) -> Rule:
    """Return the rule by which users come back. The server must get it through the middleware."""
    return Rule(
        service=service, port=PORT, paths=f"PathPrefix(`{PREFIX}`)", middlewares=[middleware]
    )


def _certificate_volumes(name: pulumi.Input[str] | None) -> list[dict[str, Any]]:
    if name is None:
        return []
    without_the_key = [{"key": _CERTIFICATE_FILE, "path": _CERTIFICATE_FILE}]
    source = {"secretName": name, "items": without_the_key}
    return [{"name": _CERTIFICATE.volume, "secret": source}]


def _environment(
    site: Site, realm: RealmAccess, client: OidcClient, keys: dict[str, Any], has_certificate: bool
) -> dict[str, Any]:
    """Return the pod's variables in Nebari's order, since another would restart the pod."""
    provider: dict[str, pulumi.Input[str]] = {
        "AUTH_URL": realm.endpoint("auth"),
        "TOKEN_URL": realm.endpoint("token"),
        "USER_URL": realm.endpoint("userinfo"),
        "CLIENT_ID": client.client_id,
        "CLIENT_SECRET": keys["client-secret"],
    }
    environment: dict[str, pulumi.Input[str]] = {
        "USER_ID_PATH": "preferred_username",
        **{f"PROVIDERS_GENERIC_OAUTH_{key}": value for key, value in provider.items()},
        "SECRET": keys["cookie-key"],
        "DEFAULT_PROVIDER": "generic-oauth",
        "URL_PATH": PREFIX,
        "LOG_LEVEL": "warn" if site.hardened else "trace",  # Below `info`, it logs cookies.
    }
    if site.release.requests_openid_scope:
        environment["PROVIDERS_GENERIC_OAUTH_SCOPE"] = "openid profile email"
    environment |= {"AUTH_HOST": realm.host, "COOKIE_DOMAIN": realm.host}
    if has_certificate:
        environment["SSL_CERT_FILE"] = f"{_CERTIFICATE.path}/{_CERTIFICATE_FILE}"
    return environment | realm.trust.variable("SSL_CERT_FILE")
