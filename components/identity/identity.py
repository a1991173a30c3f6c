"""The stage `identity`: the Keycloak server, its database and its two administrators."""

from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.identity import older_charts
from repot.components.identity.args import ACCOUNTS, IdentityArgs
from repot.components.identity.server import USER_ID, declare_server
from repot.components.kit import (
    Component,
    Route,
    RouteArgs,
    Rule,
    Site,
    generate,
    packaged_text,
    secret,
)
from repot.components.kit.inputs import after, check_inputs
from repot.components.kit.postgres import Postgres, PostgresArgs
from repot.components.kit.workload import requests
from repot.model.keycloak import BASE_PATH, BOT_USER, ROOT_USER
from repot.model.upgrades import IDENTITY

_BOT_JOB = "keycloak-add-bot"
_PATHS = f"(Path(`{BASE_PATH}`) || PathPrefix(`{BASE_PATH}/`))"


class Identity(Component):
    """The Keycloak server, under /auth. `root` is for people, and `nebari-bot` manages the
    realm."""

    url: pulumi.Output[str]
    """The platform's address. Whatever uses it is deployed once Keycloak is up."""
    root_password: pulumi.Output[str]
    """The first password of `root`, in the master realm."""
    bot_password: pulumi.Output[str]
    """The password of `nebari-bot`, for `keycloak_provider`."""
    server: Component
    """Keycloak's `Workload`. Before release 2027.1, it is a `Chart`."""

    def __init__(
        self, name: str, args: IdentityArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        check_inputs(args)
        site, release = args.site, args.site.release
        if release.is_current(IDENTITY) and (args.overrides or args.themes.enabled):
            raise pulumi.RunError(
                "Keycloak now has no chart, so it takes no `overrides` or `themes`. Remove them."
            )
        super().__init__("repot:identity:Keycloak", name, opts)
        # Drawn even when unused, so that a change to the config never deletes a secret.
        drawn = generate(self, "root-password", "the first password of Keycloak's root")
        given = args.root_password
        self.root_password = drawn if given is None else pulumi.Output.secret(given)
        self.bot_password = generate(self, "bot-password", "repot's own way into Keycloak")
        # Drawn on release 2026.3 too, since the steps to it and from it need one.
        database_password = None
        if args.replaces_database_password or release.has_new_stores(IDENTITY):
            database_password = generate(
                self, "database-password", "the password of Keycloak's database"
            )
        if release.has_new_stores(IDENTITY):
            assert database_password is not None
            wanted = PostgresArgs(
                site=site, database="keycloak", password=database_password, holds=ACCOUNTS
            )
            database = Postgres(self.part("postgres"), wanted, self.child())
        service: pulumi.Input[str]
        if release.is_current(IDENTITY):
            workload = declare_server(self, site, args.host, database, self.root_password)
            self.server, service, paths = workload, workload.service_name("service"), _PATHS
            if release.has_old_stores(IDENTITY):  # It stays for the way back.
                older_charts.declare_database(self, args)
        else:
            passwords = {
                "initial_root_password": self.root_password,
                "nebari_bot_password": self.bot_password,
            }
            self.server, service = older_charts.declare_chart(
                self, name, args, passwords, database_password
            )
            paths = older_charts.PUBLIC_PATHS
        if release.keycloak_major >= 26 and not args.bot_exists:
            self._add_bot(site)
        rule = Rule(service=service, port=80, paths=paths, names_namespace=True)
        route = RouteArgs(site=site, name="keycloak-http", host=args.host, rules=[rule])
        Route(name, route, self.child())
        self.url = after(pulumi.Output.concat("https://", args.host), self)
        self.register_outputs({"url": self.url})

    def _add_bot(self, site: Site) -> None:
        """Declare the Job that adds repot's own account.

        Keycloak 26 makes only one at its first start.
        """
        passwords = {"ROOT_PASSWORD": self.root_password, "BOT_PASSWORD": self.bot_password}
        held = secret(self, "add-bot", site, _BOT_JOB, passwords)
        plain = {
            "KEYCLOAK_URL": f"http://{site.release.keycloak_service}.{site.namespace}:80{BASE_PATH}",
            "ROOT_USER": ROOT_USER,
            "BOT_USER": BOT_USER,
        }
        env: list[dict[str, Any]] = [{"name": key, "value": text} for key, text in plain.items()]
        env += [
            {"name": key, "valueFrom": {"secretKeyRef": {"name": held.name, "key": key}}}
            for key in passwords
        ]
        container = {
            "name": "add-bot",
            "image": str(site.images["keycloak"]),
            "command": ["/bin/sh", "-c", packaged_text(__package__, "pod/add-bot.sh")],
            "env": env,
            "securityContext": {
                "allowPrivilegeEscalation": False,
                "capabilities": {"drop": ["ALL"]},
            },
            **requests("100m", "256Mi"),
        }
        security: dict[str, Any] = {"runAsNonRoot": True, "runAsUser": USER_ID}
        if site.release.is_current(IDENTITY):
            security["seccompProfile"] = {"type": "RuntimeDefault"}
        pod = {
            "automountServiceAccountToken": False,
            "securityContext": security,
            "restartPolicy": "Never",
            "affinity": site.general.affinity,
            "containers": [container],
        }
        k8s.batch.v1.Job(
            self.part("add-bot"),
            metadata=site.metadata(_BOT_JOB),
            spec={"template": {"spec": pod}},
            opts=self.child(depends_on=[self.server]),
        )
