"""Argo's server and controller, behind the realm's sign-in."""

from collections.abc import Mapping, Sequence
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
    merge_values,
    secret,
    traefik_object,
)
from repot.components.kit.workload import requests
from repot.components.services.argo.accounts import ROLES, RoleAccount, RoleAccountArgs, full_name
from repot.components.services.argo.admission import WorkflowPolicy
from repot.components.services.argo.namespace import WorkflowsNamespace, WorkflowsNamespaceArgs
from repot.components.services.argo.older_admission import older_policy
from repot.components.services.argo.older_controller import (
    CONTROLLER_PORT,
    AdmissionWebhooks,
    AdmissionWebhooksArgs,
    KeycloakReader,
    WorkflowController,
    WorkflowControllerArgs,
)
from repot.components.services.argo.older_values import older_values
from repot.components.services.argo.rights import READS_LOGS, declare_rights, grant
from repot.model.encoding import digest
from repot.model.keycloak import BASE_PATH, REALM
from repot.model.upgrades import ARGO

_RELEASE = "argo-workflows"
_SERVER_PORT = 2746
_PREFIX = "/argo"
_CALLBACK = f"{_PREFIX}/oauth2/callback"
_CLIENT = "argo-server-sso"
_CLIENT_ID_KEY = "argo-oidc-client-id"
_CLIENT_SECRET_KEY = "argo-oidc-client-secret"


@dataclass(frozen=True, kw_only=True)
class ArgoArgs:
    """The arguments of `Argo`."""

    site: Site
    realm: RealmAccess
    # As whom Nebari's workflow controller asks Keycloak. None leaves that controller out.
    controller_reader: KeycloakReader | None = None
    # If not, the controller has no pods and no webhooks, but still its rights, Service and routes.
    controller_runs: bool = True
    # What the controller copies from a user's server into a workflow, by kind.
    copied: Mapping[str, Sequence[str]] = field(default_factory=dict)
    overrides: Values = field(default_factory=dict)


class Argo(Component):
    """The Argo Workflows server and controller for one namespace.

    Its CRDs outlast it.
    """

    namespace: pulumi.Output[str] | None = None
    """The namespace in which only workflows run. Before release 2027.1 there is none."""

    def __init__(
        self, name: str, args: ArgoArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        super().__init__("repot:services:Argo", name, opts)
        self._args = args
        values = _values(args, self._declare_client())
        if args.site.release.is_current(ARGO):
            chart = self._declare_apart(name, values)
        else:
            chart = self._declare_beside_platform(name, values)
        server = chart.release_name.apply(lambda _: f"{full_name(args.site)}-server")
        if args.controller_reader is None:
            self._declare_route(name, server)
        else:
            self._declare_controlled(name, server, args.controller_reader)
        self.register_outputs({})

    def _declare_apart(self, name: str, values: Values) -> Chart:
        """Declare an Argo whose workflows run in a namespace of their own."""
        site = self._args.site
        workflows = WorkflowsNamespace(
            self.part("workflows"), WorkflowsNamespaceArgs(site=site), self.child()
        )
        self.namespace = workflows.name
        rights = declare_rights(self, site, workflows.name, _CLIENT, self._args.overrides)
        values = merge_values(
            values, _managing_values(site, workflows.name), workflows.conforming_values
        )
        chart = self._declare_chart(name, values, [workflows, *rights])
        accounts = self._declare_accounts(chart, workflows.site)
        metadata = {"name": "argo-logs", "namespace": workflows.name}
        grant(self, "logs", metadata, [READS_LOGS.rule()], accounts)
        return chart

    def _declare_beside_platform(self, name: str, values: Values) -> Chart:
        """Declare the Argo of an older release."""
        args, first = self._args, []
        if args.site.hardened:
            policy = older_policy(args.site, args.copied)
            first.append(WorkflowPolicy(self.part("policy"), policy, self.child()))
        values = merge_values(values, older_values(args.site, args.realm.trust))
        chart = self._declare_chart(name, values, first)
        self._declare_accounts(chart, None)
        return chart

    def _declare_chart(self, name: str, values: Values, rules: Sequence[pulumi.Resource]) -> Chart:
        """Declare the chart after the rules, so that no workflow ever runs without them."""
        chart = ChartArgs(
            site=self._args.site,
            chart="argo-workflows",
            release_name=_RELEASE,
            values=values,
            overrides=self._args.overrides,
            claims=ChartClaims(
                holds="every workflow, should the chart's CRDs go with it",
                shaped_by=("crds.install", "crds.keep"),
            ),
        )
        return Chart(name, chart, self.child(depends_on=rules))

    def _declare_accounts(self, chart: Chart, workflows: Site | None) -> list[Values]:
        """Declare the accounts as which users act, and return their names and namespaces."""
        accounts: list[Values] = []
        for role in ROLES:
            # Binding a role that the chart has yet to make would need the right to bind any.
            accounts += RoleAccount(
                self.part(role.name.removeprefix("argo-")),
                RoleAccountArgs(site=self._args.site, role=role, workflows=workflows),
                self.child(depends_on=[chart]),
            ).accounts
        return accounts

    def _declare_client(self) -> pulumi.Output[str]:
        """Declare Argo's client in Keycloak, and return the name of the Secret that holds it."""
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
        hidden = _hidden_prefix(reader.password)
        route = self._declare_route(name, server, (controller.service, hidden))
        if not runs:
            return
        # The API server calls them by the public address, so they come after the route.
        webhooks = AdmissionWebhooksArgs(
            site=site,
            mutate_url=realm.url(pulumi.Output.concat(hidden, "mutate")),
            validate_url=realm.url(pulumi.Output.concat(hidden, "validate")),
            trust=realm.trust,
        )
        AdmissionWebhooks(self.part("admission"), webhooks, self.child(depends_on=[route]))

    def _declare_route(
        self,
        name: str,
        server: pulumi.Input[str],
        controller: tuple[pulumi.Input[str], pulumi.Input[str]] | None = None,
    ) -> Route:
        """Declare the route to the server, and to the controller under its hidden prefix."""
        site = self._args.site
        prefixes = [*([controller[1]] if controller else []), f"{_PREFIX}/"]
        strip = {"stripPrefix": {"prefixes": prefixes, "forceSlash": False}}
        middleware = traefik_object(
            self, "prefix", site, "Middleware", "nebari-argo-workflows-stripprefix", strip
        )

        def rule(paths: pulumi.Input[str], service: pulumi.Input[str], port: int) -> Rule:
            return Rule(
                service=service,
                port=port,
                paths=paths,
                middlewares=[middleware],
                names_namespace=True,
            )

        rules = []
        if controller is not None:
            service, hidden = controller
            rules += [
                rule(
                    pulumi.Output.concat("Path(`", hidden, f"{action}`)"), service, CONTROLLER_PORT
                )
                for action in ("validate", "mutate")
            ]
        rules.append(rule(f"PathPrefix(`{_PREFIX}`)", server, _SERVER_PORT))
        route = RouteArgs(site=site, name=_RELEASE, host=self._args.realm.host, rules=rules)
        return Route(name, route, self.child())


def _hidden_prefix(password: pulumi.Input[str]) -> pulumi.Output[str]:
    """Return the secret path under which the API server calls the controller.

    The controller believes any caller. The path is derived from a secret that an adopted deployment
    has already, so that its cutover creates nothing and can be undone.
    """
    known: pulumi.Output[str] = pulumi.Output.secret(password)
    return known.apply(lambda text: f"{_PREFIX}/{digest(['admission', text])[:32]}/")


def _values(args: ArgoArgs, client_secret_name: pulumi.Input[str]) -> Values:
    placed, trust = {"nodeSelector": args.site.general.node_selector}, args.realm.trust
    bundle = {
        "extraEnv": [{"name": "SSL_CERT_FILE", "value": CA_FILE}],
        "volumes": trust.volumes,
        "volumeMounts": trust.chart_mounts(),
    }
    values = {
        "singleNamespace": True,
        **({"fullnameOverride": full_name(args.site)} if args.site.has_own_names else {}),
        "controller": placed,
        "server": {
            **placed,
            **(bundle if trust.bundle else {}),
            "baseHref": f"{_PREFIX}/",
            "secure": False,  # Traefik ends TLS.
            "sso": {
                "issuer": args.realm.url(f"{BASE_PATH}/realms/{REALM}"),
                "insecureSkipVerify": not trust.verifies,
                "clientId": {"name": client_secret_name, "key": _CLIENT_ID_KEY},
                "clientSecret": {"name": client_secret_name, "key": _CLIENT_SECRET_KEY},
                "redirectUrl": args.realm.url(_CALLBACK),
                "scopes": ["roles"],
                "customGroupClaimName": "roles",
                "rbac": {"enabled": True},
            },
        },
    }
    if not args.site.hardened:
        return values
    sizes = dict.fromkeys(("controller", "server"), requests("20m", "64Mi"))
    return merge_values(values, sizes)


def _managing_values(site: Site, workflows: pulumi.Input[str]) -> Values:
    """Return the values with which the current chart manages another namespace than its own."""
    executor = site.images["argo-executor"].bitnami_values()
    program = {
        "extraArgs": [pulumi.Output.concat("--managed-namespace=", workflows)],
        "image": {"tag": executor["tag"].removesuffix("-nonroot")},  # All three must match.
        "podSecurityContext": {"seccompProfile": {"type": "RuntimeDefault"}},
        "rbac": {"create": False},
    }
    return {
        "controller": program,
        "crds": {"full": False},  # A Job would download the full ones.
        "executor": {"image": executor},
        "images": {"pullPolicy": "IfNotPresent"},
        # Browsers sign in through Keycloak, and users' pods send their role's token.
        "server": {**program, "authModes": ["sso", "client"], "sso": {"enabled": True}},
        "workflow": {"rbac": {"create": False}},
    }
