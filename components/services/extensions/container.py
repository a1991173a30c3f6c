"""A container that serves HTTP on port 80, under a path of the platform's."""

from collections.abc import Sequence
from dataclasses import dataclass

import pulumi
import pulumi_keycloak as keycloak

from repot.components.kit import (
    Component,
    Container,
    Exposure,
    Mount,
    Port,
    RealmAccess,
    Route,
    RouteArgs,
    Rule,
    Site,
    Workload,
    WorkloadArgs,
    generate,
    traefik_object,
)
from repot.components.kit.workload import LOW_PORTS, restricted
from repot.model.extensions import OBJECT_PREFIX, route_priority
from repot.model.keycloak import BOT_USER

Variables = Sequence[tuple[str, pulumi.Input[str]]]

_PORT = 80
_CONFIG_MOUNT = Mount("nebariyamlsecret", "/etc/nebariyamlsecret/", read_only=True)


@dataclass(frozen=True, kw_only=True)
class KeycloakAdmin:
    """How an extension signs in to Keycloak's admin API."""

    url: str
    """Keycloak's address inside the cluster."""
    password: pulumi.Input[str]
    """The password of `nebari-bot`, which manages the realm."""


@dataclass(frozen=True, kw_only=True)
class ContainerSettings:
    """A container of your own that serves HTTP on port 80, under a path of the platform's."""

    name: str
    """The word in the names of its objects and of its client."""

    image: str
    """Its image."""

    slug: str
    """Its path, without the slashes around it."""

    is_private: bool = True
    """Whether only the realm's users can reach it."""

    has_client: bool = False
    """Whether it gets a client in Keycloak, in the variables `OAUTH2_*`."""

    has_signing_key: bool = False
    """Whether it gets a generated key, in `JWT_SECRET_KEY`."""

    admin: KeycloakAdmin | None = None
    """Its way into Keycloak's admin API, in the variables `KEYCLOAK_*`."""

    mounts_config: bool = False
    """Whether it mounts `ServicesArgs.config_copy`."""

    user: int | None = None
    """A user ID other than root's, under which it meets Pod Security's level `restricted`. With
    none, it runs as its image's user."""

    variables: Variables = ()
    """Its own variables, as pairs. They come after the platform's, and so prevail."""


@dataclass(frozen=True, kw_only=True)
class ContainerExtensionArgs(ContainerSettings):
    """The arguments of `ContainerExtension`."""

    site: Site
    realm: RealmAccess
    sign_in: pulumi.Input[str]  # A middleware that lets in only the realm's users.
    config_secret: pulumi.Input[str] | None = None

    @property
    def is_imported(self) -> bool:
        """Whether Nebari made it. Its pod then runs anywhere, and its route has no priority."""
        return bool(self.site.nebari and self.name in self.site.nebari.container_extensions)


class ContainerExtension(Component):
    """An operator's container behind a route.

    It gets requests without the prefix, which is in `X-Forwarded-Prefix`.
    """

    TYPE = "repot:extensions:ContainerExtension"

    def __init__(
        self, name: str, args: ContainerExtensionArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        if args.mounts_config and args.config_secret is None:
            raise pulumi.RunError(
                f"The container {args.name} mounts `config_copy`, which is unset."
            )
        super().__init__(self.TYPE, name, opts)
        self._args, self._stem = args, OBJECT_PREFIX + args.name
        site = args.site
        service = Workload(name, self._workload(), self.child()).service_name("http")
        strip = {"stripPrefixRegex": {"regex": [f"/{args.slug}"]}}
        middleware = traefik_object(
            self, "prefix", site, "Middleware", f"nebariext-middleware-{self._stem}", strip
        )
        rule = Rule(
            service=service,
            port=_PORT,
            paths=f"PathPrefix(`/{args.slug}/`)",
            priority=route_priority(args.slug)
            if args.site.hardened or not args.is_imported
            else None,
            middlewares=[args.sign_in, middleware] if args.is_private else [middleware],
        )
        route = RouteArgs(
            site=site, name=f"{self._stem}-ingressroute", host=args.realm.host, rules=[rule]
        )
        Route(name, route, self.child())
        self.url = args.realm.url(f"/{args.slug}/")
        self.register_outputs({})

    def _workload(self) -> WorkloadArgs:
        args, stem = self._args, self._stem
        variables = [
            ("PORT", str(_PORT)),
            *(self._declare_client() if args.has_client else ()),
            *(self._admin_variables(args.admin) if args.admin else ()),
            *(self._declare_signing_key() if args.has_signing_key else ()),
            *args.variables,
        ]
        config = {"name": _CONFIG_MOUNT.volume, "secret": {"secretName": args.config_secret}}
        has_config, trust = args.mounts_config, args.realm.trust
        container = Container(
            name=f"{stem}-container",
            image=args.site.images.named(args.image),
            ports=[Port(None, _PORT)],
            mounts=[*([_CONFIG_MOUNT] if has_config else []), *trust.mounts],
            security=None if args.user is None else restricted(args.user),
            # As a list, since the operator's may repeat one of the platform's.
            extra={"env": [{"name": key, "value": value} for key, value in variables]},
        )
        return WorkloadArgs(
            site=args.site,
            name=f"{stem}-deployment",
            selector={"app": f"{stem}-pod"},
            containers=[container],
            volumes=[*([config] if has_config else []), *trust.volumes],
            services={"http": Exposure(name=f"{stem}-service", ports=[Port(None, _PORT)])},
            placed=not args.is_imported,
            pod={} if args.user is None else {"securityContext": {"sysctls": [LOW_PORTS]}},
        )

    def _declare_client(self) -> Variables:
        realm, slug, holder = self._args.realm, self._args.slug, f"the extension {self._args.name}"
        client = keycloak.openid.Client(
            self.part("client"),
            realm_id=realm.realm_id,
            client_id=f"{self._stem}-client",
            client_secret=generate(self, "client-secret", f"the client secret of {holder}"),
            name=f"{self._stem} Client",
            enabled=True,
            access_type="CONFIDENTIAL",
            standard_flow_enabled=True,
            valid_redirect_uris=[realm.url(f"/{slug}/oauth_callback")],
            opts=self.child(data=f"who may use {holder}"),
        )
        keycloak.openid.GroupMembershipProtocolMapper(
            self.part("groups"),
            realm_id=realm.realm_id,
            client_id=client.id,
            name="group-membership-mapper",
            claim_name="groups",
            full_path=False,
            add_to_id_token=False,
            add_to_access_token=False,
            add_to_userinfo=True,
            opts=self.child(),
        )
        return [
            ("OAUTH2_AUTHORIZE_URL", realm.endpoint("auth")),
            ("OAUTH2_ACCESS_TOKEN_URL", realm.endpoint("token")),
            ("OAUTH2_USER_DATA_URL", realm.endpoint("userinfo")),
            ("OAUTH2_REDIRECT_BASE", realm.url(f"/{slug}/")),
            ("COOKIE_OAUTH2STATE_NAME", f"{self._stem}-o2state"),
            ("OAUTH2_CLIENT_ID", client.client_id),
            ("OAUTH2_CLIENT_SECRET", client.client_secret),
        ]

    def _admin_variables(self, admin: KeycloakAdmin) -> Variables:
        return [
            ("KEYCLOAK_SERVER_URL", admin.url),
            ("KEYCLOAK_REALM", self._args.realm.realm_id),
            ("KEYCLOAK_ADMIN_USERNAME", BOT_USER),
            ("KEYCLOAK_ADMIN_PASSWORD", pulumi.Output.secret(admin.password)),
        ]

    def _declare_signing_key(self) -> Variables:
        key = generate(
            self, "signing-key", f"the key of the extension {self._args.name}'s sessions"
        )
        return [("COOKIE_AUTHORIZATION_NAME", f"{self._stem}-jwt"), ("JWT_SECRET_KEY", key)]
