"""The hub: its Helm release, its client in Keycloak and its routes."""

from dataclasses import replace
from typing import Any

import pulumi

from repot.components.kit import (
    Chart,
    ChartArgs,
    ChartClaims,
    Component,
    OidcClient,
    Route,
    RouteArgs,
    Rule,
    generate,
    secret,
    traefik_object,
)
from repot.components.kit.inputs import check_inputs
from repot.components.services.jupyterhub import sign_in
from repot.components.services.jupyterhub.args import JupyterHubArgs
from repot.components.services.jupyterhub.files import HubFiles
from repot.components.services.jupyterhub.user_files import UserFiles
from repot.components.services.jupyterhub.values import (
    added_environment,
    chart_values,
    enforced_values,
)
from repot.model.upgrades import HUB

_DATABASE = ChartClaims(
    holds="the hub's database: users' API tokens, servers and apps",
    shaped_by=["hub.db.type", "fullnameOverride"],
)
_PROXY_SERVICE = "proxy-public"


class JupyterHub(Component):
    """The hub, with its client in Keycloak, its routes and the files of users' servers."""

    url: pulumi.Output[str]
    """The hub's address."""
    chart: Chart
    """The hub's Helm release."""
    client: OidcClient
    """The hub's client in Keycloak."""

    def __init__(
        self, name: str, args: JupyterHubArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        check_inputs(args)
        if args.files == HubFiles.packaged():  # The default does not know the site's release.
            args = replace(args, files=HubFiles.packaged(args.site.release))
        _refuse_what_cannot_run(args)
        super().__init__("repot:services:JupyterHub", name, opts)
        self._args = args
        client_args = sign_in.client_args(args.realm, args.sign_out)
        client = self.client = OidcClient(self.part("client"), client_args, self.child())
        user_files = UserFiles(self.part("user"), args, self.child())
        hub_config = sign_in.authenticator_config(args.site, args.realm, client)
        proxy_token = generate(self, "proxy-token", "the token with which the hub sets its routes")
        release = ChartArgs(
            site=args.site,
            chart="jupyterhub",
            release_name=f"jupyterhub-{args.site.namespace}",
            values=chart_values(args, user_files, hub_config),
            overrides=args.overrides,
            enforced={
                "hub": {"extraEnv": self._environment()},
                "proxy": {"secretToken": proxy_token},
                **enforced_values(args),
            },
            merged=["hub.extraEnv"],
            claims=_DATABASE,
        )
        # The hub loads the client's roles as it starts, and exits if it may not read them.
        self.chart = Chart(name, release, self.child(depends_on=[client, user_files]))
        self._declare_routes()
        self.url = args.realm.url("/")
        self.register_outputs({"url": self.url})

    def _environment(self) -> list[Any]:
        args = self._args
        logout_url = sign_in.logout_url(args.site, args.realm, args.sign_out)
        variables: list[Any] = [{"name": "OAUTH_LOGOUT_REDIRECT_URL", "value": logout_url}]
        # It is drawn even when unused, so that an upgrade never deletes a secret.
        key = generate(self, "apps-key", "the key that signs jhub-apps' sessions")
        if not args.site.release.is_current(HUB):
            stored = secret(self, "apps", args.site, "jhub-apps-secrets", {"jwt_secret_key": key})
            source = {"secretKeyRef": {"name": stored.name, "key": "jwt_secret_key"}}
            variables.append({"name": "JHUB_APP_JWT_SECRET_KEY", "valueFrom": source})
        return [*variables, *added_environment(args.overrides)]

    def _declare_routes(self) -> None:
        site, realm = self._args.site, self._args.realm
        # A page behind jupyter-server-proxy resolves its relative links wrongly without the slash.
        redirect = {
            "regex": pulumi.Output.concat("^", realm.url(r"/user/([^/]+)/proxy/(\d+)$")),
            "replacement": realm.url("/user/${1}/proxy/${2}/"),
            "permanent": True,
        }
        rules = [
            self._rule(
                "(Path(`/`) || PathPrefix(`/hub`) || PathPrefix(`/user`)"
                " || PathPrefix(`/services`))",
                "proxy-add-slash",
                {"redirectRegex": redirect},
            ),
            self._rule(
                "(PathPrefix(`/home`) || PathPrefix(`/token`) || PathPrefix(`/admin`))",
                "add-prefix",
                {"addPrefix": {"prefix": "/hub"}},
            ),
        ]
        route = RouteArgs(site=site, name="jupyterhub", host=realm.host, rules=rules)
        Route(self.part("route"), route, self.child())

    def _rule(self, paths: str, part: str, middleware: dict[str, Any]) -> Rule:
        name = f"nebari-jupyterhub-{part}"
        declared = traefik_object(self, part, self._args.site, "Middleware", name, middleware)
        return Rule(service=_PROXY_SERVICE, port=80, paths=paths, middlewares=[declared])


def _refuse_what_cannot_run(args: JupyterHubArgs) -> None:
    is_current = args.site.release.is_current(HUB)
    if args.apps_enabled and is_current:
        raise pulumi.RunError("Release 2027.1 does not have jhub-apps. Unset `apps_enabled`.")
    if args.apps_enabled and args.conda_store is None:
        raise pulumi.RunError("jhub-apps needs conda-store. Give one, or unset `apps_enabled`.")
    if is_current and not args.files.hub_package:
        raise pulumi.RunError(
            "Release 2027.1 cannot run Nebari's hub code. Run `repot upgrade pod-code` first."
        )
