"""Argo's server and controller, behind the realm's sign-in."""

from dataclasses import dataclass, field

import pulumi

from repot.components.kit import (
    CA_FILE,
    Chart,
    ChartArgs,
    ChartClaims,
    Component,
    OidcClient,
    OidcClientArgs,
    RealmAccess,
    Route,
    RouteArgs,
    Rule,
    Site,
    Values,
    secret,
    traefik_object,
)
from repot.components.services.argo.accounts import ROLES, RoleAccount, RoleAccountArgs
from repot.components.services.argo.controller import (
    CONTROLLER_PORT,
    AdmissionWebhooks,
    AdmissionWebhooksArgs,
    KeycloakReader,
    WorkflowController,
    WorkflowControllerArgs,
)
from repot.model.keycloak import BASE_PATH, REALM

_RELEASE = "argo-workflows"
_SERVER_PORT = 2746
_PREFIX = "/argo"
_CALLBACK = f"{_PREFIX}/oauth2/callback"
_MUTATE = f"{_PREFIX}/mutate"
_VALIDATE = f"{_PREFIX}/validate"
_CLIENT = "argo-server-sso"
_CLIENT_ID_KEY = "argo-oidc-client-id"
_CLIENT_SECRET_KEY = "argo-oidc-client-secret"


@dataclass(frozen=True, kw_only=True)
class ArgoArgs:
    site: Site
    realm: RealmAccess
    # As whom Nebari's workflow controller asks Keycloak. None leaves that controller out.
    controller_reader: KeycloakReader | None = None
    # If not, the controller has no pods and no webhooks, but still its rights, Service and routes.
    controller_runs: bool = True
    overrides: Values = field(default_factory=dict)


class Argo(Component):
    """Argo Workflows for one namespace. Its CRDs, and so its workflows, outlast it."""

    def __init__(
        self, name: str, args: ArgoArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:Argo", name, opts)
        self._args = args
        chart_args = ChartArgs(
            site=args.site,
            chart="argo-workflows",
            release_name=_RELEASE,
            values=_values(args, self._declare_client()),
            overrides=args.overrides,
            claims=ChartClaims(
                holds="every workflow, should the chart's CRDs go with it",
                shaped_by=("crds.install", "crds.keep"),
            ),
        )
        chart = Chart(name, chart_args, self.child())
        for role in ROLES:
            # Binding a role that the chart has yet to make would need the right to bind any.
            RoleAccount(
                self.part(role.name.removeprefix("argo-")),
                RoleAccountArgs(site=args.site, role=role),
                self.child(depends_on=[chart]),
            )
        server = pulumi.Output.concat(chart.release_name, "-server")
        if args.controller_reader is None:
            self._declare_route(name, server, None)
        else:
            self._declare_controlled(name, server, args.controller_reader)
        self.register_outputs({})

    def _declare_client(self) -> pulumi.Output[str]:
        """Gives the name of the Secret that holds it."""
        client_args = OidcClientArgs(
            realm=self._args.realm,
            client_id=_CLIENT,
            redirect_paths=[_CALLBACK],
            group_roles={role.group: [role.name] for role in ROLES},
        )
        client = OidcClient(self.part("client"), client_args, self.child())
        texts = {_CLIENT_ID_KEY: client.client_id, _CLIENT_SECRET_KEY: client.client_secret}
        return secret(self, "client", self._args.site, _CLIENT, texts).name

    def _declare_controlled(
        self, name: str, server: pulumi.Input[str], reader: KeycloakReader
    ) -> None:
        site, realm, runs = self._args.site, self._args.realm, self._args.controller_runs
        controller = WorkflowController(
            self.part("controller"),
            WorkflowControllerArgs(site=site, realm=realm, reader=reader, runs=runs),
            self.child(),
        )
        route = self._declare_route(name, server, controller.service)
        if not runs:
            return
        # The API server calls them by the public address, so they come after the route.
        webhooks = AdmissionWebhooksArgs(
            site=site,
            mutate_url=realm.url(_MUTATE),
            validate_url=realm.url(_VALIDATE),
            trust=realm.trust,
        )
        AdmissionWebhooks(self.part("admission"), webhooks, self.child(depends_on=[route]))

    def _declare_route(
        self, name: str, server: pulumi.Input[str], controller: pulumi.Input[str] | None
    ) -> Route:
        site = self._args.site
        strip = {"stripPrefix": {"prefixes": [f"{_PREFIX}/"], "forceSlash": False}}
        middleware = traefik_object(
            self, "prefix", site, "Middleware", "nebari-argo-workflows-stripprefix", strip
        )

        def rule(paths: str, service: pulumi.Input[str], port: int) -> Rule:
            return Rule(
                service=service,
                port=port,
                paths=paths,
                middlewares=[middleware],
                names_namespace=True,
            )

        rules = []
        if controller is not None:
            rules += [
                rule(f"Path(`{path}`)", controller, CONTROLLER_PORT)
                for path in (_VALIDATE, _MUTATE)
            ]
        rules.append(rule(f"PathPrefix(`{_PREFIX}`)", server, _SERVER_PORT))
        route = RouteArgs(site=site, name=_RELEASE, host=self._args.realm.host, rules=rules)
        return Route(name, route, self.child())


def _values(args: ArgoArgs, client_secret_name: pulumi.Input[str]) -> Values:
    placed, trust = {"nodeSelector": args.site.general.node_selector}, args.realm.trust
    lenient = [] if trust.verifies else ["--insecure-skip-verify"]
    bundle = {
        "extraEnv": [{"name": "SSL_CERT_FILE", "value": CA_FILE}],
        "volumes": trust.volumes,
        "volumeMounts": trust.chart_mounts(),
    }
    return {
        "singleNamespace": True,
        "controller": {
            **placed,
            "metricsConfig": {"enabled": True},
            "workflowNamespaces": [args.site.namespace],
        },
        "server": {
            **placed,
            **(bundle if trust.bundle else {}),
            "baseHref": f"{_PREFIX}/",
            # Browsers sign in through Keycloak, and users' pods send their role's token.
            "extraArgs": ["--auth-mode=sso", "--auth-mode=client", *lenient],
            "secure": False,  # Traefik ends TLS.
            "sso": {
                "issuer": args.realm.url(f"{BASE_PATH}/realms/{REALM}"),
                "insecureSkipVerify": not trust.verifies,
                "clientId": {"name": client_secret_name, "key": _CLIENT_ID_KEY},
                "clientSecret": {"name": client_secret_name, "key": _CLIENT_SECRET_KEY},
                "redirectUrl": args.realm.url(_CALLBACK),
                "scopes": ["roles"],
                "customGroupClaimName": "roles",
                "rbac": {"enabled": True, "secretWhitelist": []},
            },
        },
    }
