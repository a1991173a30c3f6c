"""The sign-in server, oauth2-proxy. It answers Traefik's question and passes on no request."""

import json
from typing import Any

import pulumi

from repot.components.kit import (
    Component,
    Container,
    Exposure,
    Mount,
    OidcClient,
    Port,
    RealmAccess,
    Site,
    WorkloadArgs,
    config_map,
    secret,
)
from repot.components.kit.workload import secret_key
from repot.model.keycloak import BASE_PATH, REALM

PORT = 4181
PREFIX = "/_oauth"
CALLBACK = f"{PREFIX}/callback"
USER_HEADER = "X-Forwarded-User"

_USER_ID = 65532  # The image's user `nonroot`.
_CONFIG = Mount("config", "/etc/oauth2-proxy", read_only=True)
_KEYS = Mount("keys", "/var/lib/oauth2-proxy", read_only=True)
_CONFIG_FILE = "config.yaml"
_OPTIONS = (
    f"--alpha-config={_CONFIG.path}/{_CONFIG_FILE}",
    f"--proxy-prefix={PREFIX}",
    # Traefik's headers only say where to return after signing in, since no path is exempt.
    "--reverse-proxy=true",
    "--email-domain=*",
    "--skip-provider-button=true",
    # Users' own servers share the domain and so get the cookie. It must hold no token.
    "--session-cookie-minimal=true",
    "--cookie-name=__Host-forward-auth",
    "--cookie-expire=12h",
    "--cookie-samesite=lax",
    # A page may open several dashboards at once, and each starts a sign-in of its own.
    "--cookie-csrf-per-request=true",
    "--cookie-csrf-per-request-limit=10",
    "--request-logging=false",
)


def workload(site: Site, container: Container, **more: Any) -> WorkloadArgs:
    """Return the arguments that every release's server shares, so that an upgrade is an update."""
    return WorkloadArgs(
        site=site,
        name="forwardauth-deployment",
        selector={"app": "forwardauth-pod"},
        containers=[container],
        services={"http": Exposure(name="forwardauth-service", ports=[Port(None, PORT)])},
        placed_by_selector=True,
        **more,
    )


def declare_settings(
    owner: Component,
    site: Site,
    realm: RealmAccess,
    client: OidcClient,
    cookie_secret: pulumi.Output[str],
) -> WorkloadArgs:
    """Declare what the server reads, and return its workload."""
    texts = {"client-secret": client.client_secret, "cookie-key": cookie_secret}
    keys = secret(owner, "keys", site, "forwardauth-keys", texts)
    text = pulumi.Output.from_input(_config(site, realm, client)).apply(
        lambda known: json.dumps(known, indent=2, sort_keys=True)
    )
    config = config_map(owner, "config", site, "forwardauth-config", {_CONFIG_FILE: text})
    container = Container(
        name="oauth2-proxy",
        image=site.images["oauth2-proxy"],
        args=[
            *_OPTIONS,
            pulumi.Output.concat("--redirect-url=", realm.url(CALLBACK)),
            pulumi.Output.concat("--whitelist-domain=", realm.host),
        ],
        env={"OAUTH2_PROXY_COOKIE_SECRET": secret_key(keys.name, "cookie-key")},
        ports=[Port(None, PORT)],
        mounts=[_CONFIG, _KEYS],
        requests={"cpu": "10m", "memory": "32Mi"},
        probe={"httpGet": {"path": "/ping", "port": PORT}},
        user=_USER_ID,
        capabilities=(),
        read_only=True,
    )
    return workload(
        site,
        container,
        volumes=[config.volume(_CONFIG.volume), keys.volume(_KEYS.volume)],
        checksums={"config-map": config.checksum, "secret": keys.checksum},
    )


def _config(site: Site, realm: RealmAccess, client: OidcClient) -> dict[str, Any]:
    """Return the server's settings.

    It calls Keycloak inside the cluster, so it never meets the platform's certificate.
    """
    realm_path = f"{BASE_PATH}/realms/{REALM}"
    keycloak = f"http://{site.release.keycloak_service}.{site.namespace}"
    endpoints = f"{keycloak}{realm_path}/protocol/openid-connect"
    provider = {
        "id": "keycloak",
        "provider": "oidc",
        "clientID": client.client_id,
        "clientSecretFile": f"{_KEYS.path}/client-secret",
        "scope": "openid profile",
        "code_challenge_method": "S256",
        "loginURL": realm.endpoint("auth"),
        "redeemURL": f"{endpoints}/token",
        "oidcConfig": {
            "issuerURL": realm.url(realm_path),
            "skipDiscovery": True,
            "jwksURL": f"{endpoints}/certs",
            "audienceClaims": ["aud"],
            "insecureSkipNonce": False,
            # The server demands an email address, which an account need not have.
            "emailClaim": "sub",
            # No token has this claim. A user's groups would only make the cookie large.
            "groupsClaim": "unused",
        },
    }
    user = {"name": USER_HEADER, "values": [{"claimSource": {"claim": "preferred_username"}}]}
    admit = {"id": "admit", "path": "/", "static": True, "staticCode": 202}
    return {
        "server": {"bindAddress": f":{PORT}"},
        "providers": [provider],
        "upstreamConfig": {"upstreams": [admit]},
        "injectResponseHeaders": [user],
    }
