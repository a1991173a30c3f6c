"""A Helm release from each kind of repository, and a realm in the Keycloak that one starts."""

import os

import pulumi
import pulumi_keycloak as keycloak
import pulumi_random
import pulumi_tls
from pulumi_kubernetes.core.v1 import Namespace
from pulumi_kubernetes.helm.v3 import Release

from repot.model.releases import RELEASES

namespace = Namespace("probe", metadata={"name": "probe"}).metadata.name
password = pulumi_random.RandomPassword("root", length=12, special=False).result
pulumi_tls.PrivateKey("key", algorithm="ED25519")

database = RELEASES["2026.3"].charts["keycloak-database"]
Release(
    "database",
    name="keycloak-postgres-standalone",
    namespace=namespace,
    chart=f"{database.repository}/{database.name}",
    version=database.version,
)
pin = RELEASES[os.environ["SANDBOX_RELEASE"]].charts["keycloak"]
server = Release(
    "keycloak",
    name="keycloak",
    namespace=namespace,
    chart=pin.name,
    version=pin.version,
    repository_opts={"repo": pin.repository},
    values={"initial_root_password": password, "nebari_bot_password": password},
)
provider = keycloak.Provider(
    "keycloak",
    url=f"https://{os.environ['SANDBOX_DOMAIN']}",
    base_path="/auth",
    client_id="admin-cli",
    username="root",
    password=password,
    initial_login=False,
    client_timeout=120,  # The default, 5 seconds, is too little for a new realm on busy cores.
    tls_insecure_skip_verify=True,
    opts=pulumi.ResourceOptions(depends_on=[server]),
)
keycloak.Realm("probe", realm="probe", opts=pulumi.ResourceOptions(provider=provider))
