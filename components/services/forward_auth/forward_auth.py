"""Sign-in for routes whose service has none of its own, such as Dask's dashboards."""

from dataclasses import dataclass

import pulumi

from repot.components.kit import (
    Component,
    OidcClient,
    OidcClientArgs,
    RealmAccess,
    Route,
    RouteArgs,
    Rule,
    Site,
    Workload,
    generate,
    traefik_object,
)
from repot.components.kit.route import forward_auth
from repot.components.services.forward_auth import older_server, server
from repot.components.services.forward_auth.server import CALLBACK, PORT, PREFIX, USER_HEADER
from repot.model.upgrades import TRAEFIK


@dataclass(frozen=True, kw_only=True)
class ForwardAuthArgs:
    """The arguments of `ForwardAuth`."""

    site: Site
    realm: RealmAccess
    # The operator's TLS Secret, for the older releases, which call Keycloak by its public address.
    certificate_secret: pulumi.Input[str] | None = None


class ForwardAuth(Component):
    """A Traefik middleware that lets in any user of the realm, and sends others to sign in."""

    def __init__(
        self, name: str, args: ForwardAuthArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:ForwardAuth", name, opts)
        site, realm = args.site, args.realm
        is_current = site.release.is_current(TRAEFIK)
        wanted = OidcClientArgs(
            realm=realm,
            client_id="forwardauth",
            redirect_paths=[CALLBACK if is_current else PREFIX],
        )
        client = OidcClient(self.part("client"), wanted, self.child())
        cookie_secret = generate(self, "cookie-secret", "the key of forward auth's cookies")
        if is_current:
            pods = server.declare_settings(self, site, realm, client, cookie_secret)
        else:
            pods = older_server.declare_settings(
                self, site, realm, client, cookie_secret, args.certificate_secret
            )
        service = Workload(name, pods, self.child()).service_name("http")
        check = forward_auth(
            site, pulumi.Output.concat("http://", service, f":{PORT}"), USER_HEADER
        )
        self.middleware: pulumi.Output[str] = traefik_object(
            self, "middleware", site, "Middleware", "traefik-forward-auth", check
        )
        callback = (
            Rule(service=service, port=PORT, paths=f"Path(`{CALLBACK}`)")
            if is_current
            else older_server.callback(service, self.middleware)
        )
        route = RouteArgs(site=site, name="forwardauth", host=realm.host, rules=[callback])
        Route(name, route, self.child())
        self.register_outputs({"middleware": self.middleware})
