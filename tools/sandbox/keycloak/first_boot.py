"""Boot Keycloak once at install, so that no sandbox waits for its database to be created.

Usage, under `isolation.isolated`: first_boot VERSION
"""

import secrets
import sys
import tempfile
from pathlib import Path

from tools.sandbox.keycloak.admin import CLIENT, Admin
from tools.sandbox.keycloak.distribution import Distribution
from tools.sandbox.keycloak.server import launch
from tools.toolchain.programs import run


def boot(distribution: Distribution, directory: Path) -> None:
    name, password = "bootstrap", secrets.token_hex()
    if not distribution.quarkus:
        java = {"JAVA_HOME": str(distribution.java_home)}
        add_user = distribution.home / "bin/add-user-keycloak.sh"
        run(add_user, "-u", name, "-p", password, environment=java)
    account = {"KC_BOOTSTRAP_ADMIN_USERNAME": name, "KC_BOOTSTRAP_ADMIN_PASSWORD": password}
    server = launch(distribution, directory, directory / "keycloak.log", account)
    admin = Admin(
        {"grant_type": "password", "client_id": "admin-cli", "username": name, "password": password}
    )
    server.wait_until(admin.token)

    client = {"id": CLIENT, "clientId": CLIENT, "secret": CLIENT, "serviceAccountsEnabled": True}
    admin.call("POST", "/master/clients", client)
    admin.grant_admin(admin.call("GET", f"/master/clients/{CLIENT}/service-account-user")["id"])
    Admin().empty()
    server.process.terminate()  # Only a clean stop writes the database out.
    server.process.wait()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        boot(Distribution(sys.argv[1]), Path(scratch))
