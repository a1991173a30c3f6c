"""The stage `identity`: the Keycloak server, its database and its two administrators."""

from dataclasses import dataclass, field
from typing import Any

import pulumi
import pulumi_kubernetes as k8s

from repot.components.identity import values
from repot.components.kit import (
    Chart,
    ChartArgs,
    Component,
    Image,
    Route,
    RouteArgs,
    Rule,
    Site,
    Values,
    generate,
    merge_values,
    packaged_text,
    secret,
)
from repot.components.kit.inputs import after, check_inputs
from repot.components.kit.workload import requests
from repot.model.keycloak import BASE_PATH, BOT_USER, DATABASE_RELEASE, ROOT_USER

_BOT_JOB = "keycloak-add-bot"
_DATABASE_CHART = "keycloak-database"
# An operator who overrides one of these has chosen the database or its password.
_DATABASE_IDENTITY = {
    *("enabled", "existingSecret", "fullnameOverride", "nameOverride"),
    *("postgresqlDatabase", "postgresqlPassword", "postgresqlUsername"),
}


def _with_segment(before: str, names: str) -> str:
    """Return a Traefik matcher for the paths in which one of these segments follows a pattern."""
    return f"Path(`/{{path:(?s:{before}/(?:{names})(?:[/;].*)?)}}`)"


# Every realm serves metrics with no sign-in. Keycloak ignores matrix parameters and resolves dot
# segments, and Traefik does neither, so the word is refused anywhere but in the admin API.
PUBLIC_PATHS = " && ".join(
    [
        f"(Path(`{BASE_PATH}`) || PathPrefix(`{BASE_PATH}/`))",
        "!" + _with_segment(".*", "[.][.]?"),
        "!" + _with_segment(f"{BASE_PATH[1:]}/*", "health"),
        f"(PathPrefix(`{BASE_PATH}/admin/`) || !{_with_segment('.*', 'metrics')})",
    ]
)


@dataclass(frozen=True, kw_only=True)
class IdentityArgs:
    """The arguments of `Identity`."""

    site: Site = field(default_factory=Site)
    """Where Keycloak runs. The release picks its version."""
    host: pulumi.Input[str]
    """The platform's domain, from `Ingress.host`."""
    root_password: pulumi.Input[str] | None = None
    """The first password of `root`. With none, one is generated."""
    themes: values.Themes = field(default_factory=values.Themes)
    """Login themes from a git repository."""
    templates: Values = field(default_factory=dict)
    """The start-up scripts and templates that an imported server runs. Each replaces repot's value
    whole, and `overrides` go over them."""
    overrides: Values = field(default_factory=dict)
    """Helm values for Keycloak's chart. They count as secret."""
    bot_exists: bool = False
    """Whether `nebari-bot` exists already. If not, a Job adds it to Keycloak 26."""
    database_image: Image | None = None
    """The image of Keycloak 26's database, in place of the release's. A running database must keep
    its major version."""
    pins_database: bool = True
    """False leaves the database's image to its chart, as Nebari did."""
    replaces_database_password: bool = True
    """Whether Keycloak 15's database gets a generated password in place of the chart's default."""


class Identity(Component):
    """The Keycloak server, under /auth. `root` is for people, and `nebari-bot` manages the
    realm."""

    url: pulumi.Output[str]
    """The platform's address. Whatever uses it is deployed once Keycloak is up."""
    root_password: pulumi.Output[str]
    """The first password of `root`, in the master realm."""
    bot_password: pulumi.Output[str]
    """The password of `nebari-bot`, for `keycloak_provider`."""
    chart: Chart
    """Keycloak's Helm release."""

    def __init__(
        self, name: str, args: IdentityArgs, opts: pulumi.ResourceOptions | None = None
    ) -> None:
        check_inputs(args)
        super().__init__("repot:identity:Keycloak", name, opts)
        # Drawn even when unused, so that a change to the config never deletes a secret.
        drawn = generate(self, "root-password", "the first password of Keycloak's root")
        given = args.root_password
        self.root_password = drawn if given is None else pulumi.Output.secret(given)
        self.bot_password = generate(self, "bot-password", "repot's own way into Keycloak")
        # Drawn on Keycloak 26 too, since the way back from it starts the old database again.
        self._database_password = (
            generate(self, "database-password", "the password of Keycloak 15's database")
            if args.replaces_database_password
            else None
        )
        enforced = {
            "initial_root_password": self.root_password,
            "nebari_bot_password": self.bot_password,
            **({} if args.templates else values.administrators_values(args.overrides)),
        }
        if args.site.release.keycloak_major >= 26:
            service = self._quarkus(name, args, enforced)
        else:
            service = self._wildfly(name, args, enforced)
        rule = Rule(service=service, port=80, paths=PUBLIC_PATHS, names_namespace=True)
        route = RouteArgs(site=args.site, name="keycloak-http", host=args.host, rules=[rule])
        Route(name, route, self.child())
        self.url = after(pulumi.Output.concat("https://", args.host), self)
        self.register_outputs({"url": self.url})

    def _wildfly(self, name: str, args: IdentityArgs, enforced: Values) -> str:
        site = args.site
        own = _with_templates(args, values.wildfly_values(site, args.themes))
        is_ours = not _DATABASE_IDENTITY & (args.overrides.get("postgresql") or {}).keys()
        if self._database_password is not None and is_ours:
            given = {**own, **args.overrides}
            enforced = {
                **enforced,
                **values.own_password_values(site, given, self._database_password),
            }
        chart = ChartArgs(
            site=site,
            chart="keycloak",
            release_name="keycloak",
            values=own,
            overrides=args.overrides,
            enforced=enforced,
            claims=values.BUNDLED_DATABASE_CLAIMS,
        )
        self.chart = Chart(name, chart, self.child())
        if _DATABASE_CHART in site.release.charts:  # An upgrade fills it beforehand.
            self._separate_database(args)
        return "keycloak-headless"

    def _quarkus(self, name: str, args: IdentityArgs, enforced: Values) -> str:
        site = args.site
        chart = ChartArgs(
            site=site,
            chart="keycloak",
            release_name="keycloak",
            values=_with_templates(args, values.quarkus_values(site, args.themes, args.host)),
            overrides=args.overrides,
            enforced=enforced,
        )
        self.chart = Chart(name, chart, self.child(depends_on=[self._separate_database(args)]))
        if not args.bot_exists:
            self._add_bot(site, self.chart)
        return site.release.keycloak_service

    def _separate_database(self, args: IdentityArgs) -> Chart:
        image = args.database_image or args.site.images["keycloak-database"]
        database = ChartArgs(
            site=args.site,
            chart=_DATABASE_CHART,
            release_name=DATABASE_RELEASE,
            values=values.database_values(args.site, image if args.pins_database else None),
            claims=values.SEPARATE_DATABASE_CLAIMS,
        )
        return Chart(self.part("database"), database, self.child())

    def _add_bot(self, site: Site, server: Chart) -> None:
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
        pod = {
            "automountServiceAccountToken": False,
            "securityContext": {"runAsNonRoot": True, "runAsUser": 1000},
            "restartPolicy": "Never",
            "affinity": site.general.affinity,
            "containers": [container],
        }
        k8s.batch.v1.Job(
            self.part("add-bot"),
            metadata=site.metadata(_BOT_JOB),
            spec={"template": {"spec": pod}},
            opts=self.child(depends_on=[server]),
        )


def _with_templates(args: IdentityArgs, own: Values) -> Values:
    hardened = values.hardened_values(args.site) if args.site.hardened else {}
    return merge_values({**own, **args.templates}, hardened)
