"""Sign-in for routes whose service has none of its own, such as Dask's dashboards."""

from dataclasses import dataclass
from typing import Any

import pulumi

from repot.components.kit import (
    Component,
    Container,
    Exposure,
    Mount,
    OidcClient,
    OidcClientArgs,
    Port,
    RealmAccess,
    Route,
    RouteArgs,
    Rule,
    Site,
    Workload,
    WorkloadArgs,
    generate,
    secret,
    traefik_object,
)
from repot.components.kit.workload import secret_key

_PORT = 4181
_NOBODY = 65534
_CALLBACK = "/_oauth"
_CERTIFICATE = Mount("cert-volume", "/config", read_only=True)
_CERTIFICATE_FILE = "tls.crt"


@dataclass(frozen=True, kw_only=True)
class ForwardAuthArgs:
    """The arguments of `ForwardAuth`."""

    site: Site
    realm: RealmAccess
    # The operator's TLS Secret. Keycloak is reached by its public address, so this is trusted.
    certificate_secret: pulumi.Input[str] | None = None


class ForwardAuth(Component):
    """A Traefik middleware that lets in any user of the realm, and sends others to sign in."""

    def __init__(
        self, name: str, args: ForwardAuthArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:ForwardAuth", name, opts)
        service = self._declare_server(name, args)
        check = {
            "address": pulumi.Output.concat("http://", service, f":{_PORT}"),
            "authResponseHeaders": ["X-Forwarded-User"],
        }
        self.middleware: pulumi.Output[str] = traefik_object(
            self,
            "middleware",
            args.site,
            "Middleware",
            "traefik-forward-auth",
            {"forwardAuth": check},
        )
        # The server finishes a sign-in only on a request that reaches it through the middleware.
        callback = Rule(
            service=service,
            port=_PORT,
            paths=f"PathPrefix(`{_CALLBACK}`)",
            middlewares=[self.middleware],
        )
        route = RouteArgs(
            site=args.site, name="forwardauth", host=args.realm.host, rules=[callback]
        )
        Route(name, route, self.child())
        self.register_outputs({"middleware": self.middleware})

    def _declare_server(self, name: str, args: ForwardAuthArgs) -> pulumi.Output[str]:
        client = OidcClient(
            self.part("client"),
            OidcClientArgs(realm=args.realm, client_id="forwardauth", redirect_paths=[_CALLBACK]),
            self.child(),
        )
        cookie_secret = generate(self, "cookie-secret", "the key of forward auth's cookies")
        keys: dict[str, Any] = {"client-secret": client.client_secret, "cookie-key": cookie_secret}
        checksums = {}
        if args.site.hardened:
            stored = secret(self, "keys", args.site, "forwardauth-keys", keys)
            keys = {key: secret_key(stored.name, key) for key in keys}
            checksums["secret"] = stored.checksum
        trust = args.realm.trust
        volumes = trust.volumes or _certificate_volumes(args.certificate_secret)
        container = Container(
            name="forwardauth-container",
            image=args.site.images["forward-auth"],
            env=_environment(args, client, keys),
            ports=[Port(None, _PORT)],
            mounts=trust.mounts or ([_CERTIFICATE] if volumes else []),
            requests={"cpu": "10m", "memory": "32Mi"},
            probe={"tcpSocket": {"port": _PORT}},
            user=_NOBODY,
            capabilities=(),
            read_only=True,
        )
        workload = WorkloadArgs(
            site=args.site,
            name="forwardauth-deployment",
            selector={"app": "forwardauth-pod"},
            containers=[container],
            volumes=volumes,
            checksums=checksums,
            services={"http": Exposure(name="forwardauth-service", ports=[Port(None, _PORT)])},
            placed_by_selector=True,
        )
        return Workload(name, workload, self.child()).service_name("http")


def _certificate_volumes(name: pulumi.Input[str] | None) -> list[dict[str, Any]]:
    if name is None:
        return []
    without_the_key = [{"key": _CERTIFICATE_FILE, "path": _CERTIFICATE_FILE}]
    source = {"secretName": name, "items": without_the_key}
    return [{"name": _CERTIFICATE.volume, "secret": source}]


def _environment(args: ForwardAuthArgs, client: OidcClient, keys: dict[str, Any]) -> dict[str, Any]:
    """Return the pod's variables in Nebari's order, since another would restart the pod."""
    provider: dict[str, pulumi.Input[str]] = {
        "AUTH_URL": args.realm.endpoint("auth"),
        "TOKEN_URL": args.realm.endpoint("token"),
        "USER_URL": args.realm.endpoint("userinfo"),
        "CLIENT_ID": client.client_id,
        "CLIENT_SECRET": keys["client-secret"],
    }
    environment: dict[str, pulumi.Input[str]] = {
        "USER_ID_PATH": "preferred_username",
        **{f"PROVIDERS_GENERIC_OAUTH_{key}": value for key, value in provider.items()},
        "SECRET": keys["cookie-key"],
        "DEFAULT_PROVIDER": "generic-oauth",
        "URL_PATH": _CALLBACK,
        "LOG_LEVEL": "warn" if args.site.hardened else "trace",  # Below `info`, it logs cookies.
    }
    if args.site.release.requests_openid_scope:
        environment["PROVIDERS_GENERIC_OAUTH_SCOPE"] = "openid profile email"
    environment |= {"AUTH_HOST": args.realm.host, "COOKIE_DOMAIN": args.realm.host}
    if args.certificate_secret is not None:
        environment["SSL_CERT_FILE"] = f"{_CERTIFICATE.path}/{_CERTIFICATE_FILE}"
    return environment | args.realm.trust.variable("SSL_CERT_FILE")
