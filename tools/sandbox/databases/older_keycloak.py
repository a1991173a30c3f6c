"""Starts the Keycloak of an older release's chart, 15 or 26, on its PostgreSQL server."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

import httpx
import tenacity

from repot.components.kit import packaged_text
from repot.model.keycloak import ROOT_USER
from tools.sandbox.databases.postgres import Postgres
from tools.sandbox.databases.programs import KEYCLOAK_15, OLDER_KEYCLOAK_26
from tools.sandbox.keycloak.admin import ORIGIN
from tools.sandbox.keycloak.distribution import Distribution
from tools.sandbox.keycloak.server import launch
from tools.sandbox.servers import START_SECONDS, Daemon
from tools.toolchain.programs import run

_MODULE = """\
<module xmlns="urn:jboss:module:1.3" name="org.postgresql">
  <resources><resource-root path="driver.jar"/></resources>
  <dependencies><module name="javax.api"/><module name="javax.transaction.api"/></dependencies>
</module>
"""
_DATA_SOURCE = """
<connection-url>{url}</connection-url><driver>postgresql</driver>
<security><user-name>{user}</user-name><password>{password}</password></security>
"""
_DRIVER = '<drivers><driver name="postgresql" module="org.postgresql"/>'


def start(
    distribution: Distribution,
    postgres: Postgres,
    accounts: Mapping[str, str],
    own: Path,
    log: Path,
) -> Daemon:
    patient = tenacity.Retrying(
        stop=tenacity.stop_after_delay(START_SECONDS), wait=tenacity.wait_fixed(1)
    )
    is_new = not patient(postgres.query, "SELECT to_regclass('realm')")
    database = postgres.database
    url = f"jdbc:postgresql://{database.host}/{database.name}"
    own.mkdir(parents=True, exist_ok=True)
    if distribution.quarkus:
        variables = {
            "KC_DB_URL": url,
            "KC_DB_USERNAME": database.user,
            "KC_DB_PASSWORD": postgres.password,
            "KC_BOOTSTRAP_ADMIN_USERNAME": ROOT_USER,
            "KC_BOOTSTRAP_ADMIN_PASSWORD": accounts[ROOT_USER].replace("$", "$$"),
        }
    else:
        source = _DATA_SOURCE.format(url=url, user=database.user, password=postgres.password)
        variables = _prepare_wildfly(own, source, accounts if is_new else {})
    daemon = launch(distribution, own, log, variables)
    daemon.wait_until(
        lambda: httpx.get(f"{ORIGIN}/auth/realms/master", trust_env=False).raise_for_status()
    )
    return daemon


def _prepare_wildfly(own: Path, source: str, accounts: Mapping[str, str]) -> dict[str, str]:
    for folder in ("configuration", "deployments"):
        shutil.copytree(KEYCLOAK_15.data / folder, own / folder, dirs_exist_ok=True)
    module = own / "modules/org/postgresql/main"
    module.mkdir(parents=True, exist_ok=True)
    (module / "module.xml").write_text(_MODULE)
    shutil.copy(
        next(OLDER_KEYCLOAK_26.home.rglob("org.postgresql.postgresql-*.jar")), module / "driver.jar"
    )
    settings = own / "configuration/standalone.xml"
    text = re.sub(
        r'(?s)(pool-name="KeycloakDS"[^>]*>).*?(?=</datasource>)',
        lambda found: found[1] + source,
        settings.read_text(),
    )
    settings.write_text(text.replace("<drivers>", _DRIVER))
    script = own / "read-only-attributes.cli"
    deployed = packaged_text("repot.components.identity", f"pod/{script.name}")
    script.write_text(deployed.replace("standalone-ha.xml", settings.name))
    folders = {
        "JBOSS_BASE_DIR": str(own),
        "JBOSS_MODULEPATH": f"{KEYCLOAK_15.home}/modules:{own}/modules",
    }
    java = {"JAVA_HOME": str(KEYCLOAK_15.java_home)}
    cli = (KEYCLOAK_15.home / "bin/jboss-cli.sh", f"-Djboss.server.base.dir={own}")
    run(*cli, f"--file={script}", environment=java | folders)
    for name, password in accounts.items():
        adding = (KEYCLOAK_15.home / "bin/add-user-keycloak.sh", "--sc", settings.parent)
        run(*adding, "-u", name, "-p", password, environment=java)
    return folders
