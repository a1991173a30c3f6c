"""The Keycloak server, on Keycloak's own image."""

import pulumi

from repot.components.kit import Component, Container, Port, Site, Workload, secret
from repot.components.kit.postgres import Postgres
from repot.components.kit.workload import secret_key, simple_workload
from repot.model.keycloak import BASE_PATH, CONCURRENT_SIGN_INS, MANAGEMENT_PORT, ROOT_USER

USER_ID = 1000  # The image's user `keycloak`.
_HTTP_PORT = 8080
# Keycloak builds itself anew with these as it starts.
BUILD_OPTIONS = {
    "KC_DB": "postgres",
    "KC_EVENT_METRICS_USER_ENABLED": "true",
    "KC_HEALTH_ENABLED": "true",
    "KC_HTTP_RELATIVE_PATH": BASE_PATH,
    "KC_METRICS_ENABLED": "true",
}


def declare_server(
    owner: Component,
    site: Site,
    host: pulumi.Input[str],
    database: Postgres,
    root_password: pulumi.Output[str],
) -> Workload:
    """Declare the server. Its health and metrics are on a port to which no route leads."""
    name = site.release.keycloak_workload
    # Keycloak reads `${...}` in a setting as a reference, and `$$` as one dollar sign.
    escaped = root_password.apply(lambda text: text.replace("$", "$$"))
    first = secret(owner, "root", site, f"{name}-root", {"password": escaped})
    container = Container(
        name="keycloak",
        image=site.images["keycloak"],
        args=["start"],
        env={
            **BUILD_OPTIONS,
            **CONCURRENT_SIGN_INS,
            "KC_BOOTSTRAP_ADMIN_USERNAME": ROOT_USER,
            "KC_BOOTSTRAP_ADMIN_PASSWORD": secret_key(first.name, "password"),
            "KC_CACHE": "local",  # There is one server, and sessions are in the database.
            "KC_DB_URL": pulumi.Output.concat("jdbc:postgresql://", database.host, "/keycloak"),
            "KC_DB_USERNAME": "keycloak",
            "KC_DB_PASSWORD": database.password_source,
            "KC_EVENT_METRICS_USER_TAGS": "realm,idp,clientId",
            "KC_HOSTNAME": pulumi.Output.concat("https://", host, BASE_PATH),
            "KC_HTTP_ENABLED": "true",
            "KC_PROXY_HEADERS": "xforwarded",
            # With no limit on the container, Java would take most of the node's memory.
            "JAVA_OPTS_KC_HEAP": "-Xms256m -Xmx1024m",
        },
        ports=[Port("http", _HTTP_PORT), Port("management", MANAGEMENT_PORT)],
        requests={"cpu": "100m", "memory": "1Gi"},
        probe={"httpGet": {"path": f"{BASE_PATH}/health/ready", "port": "management"}},
        user=USER_ID,
        capabilities=(),
    )
    pods = simple_workload(
        site,
        name,
        container,
        [Port("http", 80, _HTTP_PORT), Port("management", MANAGEMENT_PORT)],
        strategy="Recreate",  # Two versions must not use one database at once.
    )
    return Workload(owner.part("server"), pods, owner.child())
