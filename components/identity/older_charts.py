"""Keycloak and its database as the releases before 2027.1 install them, from Helm charts."""

import pulumi

from repot.components.identity import older_values as values
from repot.components.identity.args import IdentityArgs
from repot.components.kit import Chart, ChartArgs, Component, Values, merge_values
from repot.model.keycloak import BASE_PATH, DATABASE_RELEASE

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


def declare_chart(
    owner: Component,
    name: str,
    args: IdentityArgs,
    passwords: Values,
    database_password: pulumi.Input[str] | None,
) -> tuple[Chart, str]:
    """Declare the server and its database. Return the chart, and the Service that leads to it."""
    site = args.site
    enforced = {
        **passwords,
        **({} if args.templates else values.administrators_values(args.overrides)),
    }
    after, claims, service = [], None, site.release.keycloak_service
    if site.release.keycloak_major >= 26:
        own = _with_templates(args, values.quarkus_values(site, args.themes, args.host))
        after = [declare_database(owner, args)]
    else:
        own = _with_templates(args, values.wildfly_values(site, args.themes))
        claims, service = values.BUNDLED_DATABASE_CLAIMS, "keycloak-headless"
        is_ours = not _DATABASE_IDENTITY & (args.overrides.get("postgresql") or {}).keys()
        if database_password is not None and is_ours:
            given = {**own, **args.overrides}
            enforced |= values.own_password_values(site, given, database_password)
        if _DATABASE_CHART in site.release.charts:  # An upgrade fills it beforehand.
            declare_database(owner, args)
    chart = ChartArgs(
        site=site,
        chart="keycloak",
        release_name="keycloak",
        values=own,
        overrides=args.overrides,
        enforced=enforced,
        claims=claims,
    )
    return Chart(name, chart, owner.child(depends_on=after)), service


def declare_database(owner: Component, args: IdentityArgs) -> Chart:
    """Declare release 2026.3's database."""
    image = args.database_image or args.site.images["keycloak-database"]
    database = ChartArgs(
        site=args.site,
        chart=_DATABASE_CHART,
        release_name=DATABASE_RELEASE,
        values=values.database_values(args.site, image if args.pins_database else None),
        claims=values.SEPARATE_DATABASE_CLAIMS,
    )
    return Chart(owner.part("database"), database, owner.child())


def _with_templates(args: IdentityArgs, own: Values) -> Values:
    hardened = values.hardened_values(args.site) if args.site.hardened else {}
    return merge_values({**own, **args.templates}, hardened)
