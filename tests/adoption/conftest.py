"""These tests run beside a real Nebari, which `tools.suites` has deployed.

A run's files share one adoption, and take it forward in the order that `tools.suites` gives.
"""

import os
import sys
from functools import partial

import pytest

from tests.adoption.nebari import Nebari
from tests.adoption.project import Project
from tests.adoption.snapshot import snapshot
from tests.live.keycloak import Keycloak
from tests.live.released import released_code, running

LATER_ROOT_PASSWORD = "changed in the console"
USER_PASSWORD = "chosen by Ada"


@pytest.fixture(scope="session")
def nebari():
    if "LEGACY_PROJECT" not in os.environ:
        pytest.fail("These tests adopt. Run them with `make test-live` or `make test-full`.")
    deployed = Nebari()
    with pytest.MonkeyPatch.context() as patch:
        if not deployed.on_aws:  # There, the default is a KMS key.
            patch.setenv("PULUMI_CONFIG_PASSPHRASE", "only for this sandbox")
        yield deployed


@pytest.fixture(scope="session")
def root(nebari):
    """Keycloak's administrator, whose password is no longer the one in the config."""
    domain = nebari.settings["domain"]
    first = Keycloak("root", nebari.root_password, domain)
    (account,) = first.call("GET", "/master/users?username=root")
    password = {"type": "password", "value": LATER_ROOT_PASSWORD}
    first.call("PUT", f"/master/users/{account['id']}/reset-password", password)
    return Keycloak("root", LATER_ROOT_PASSWORD, domain)


@pytest.fixture(scope="session")
def user(nebari, root):
    """Someone who was added in Keycloak's console, and so is in no state."""
    account = {
        "username": "ada",
        "firstName": "Ada",
        "lastName": "Lovelace",
        "email": "ada@example.com",
        "enabled": True,
        "groups": ["/developer"],
        "credentials": [{"type": "password", "value": USER_PASSWORD}],
    }
    root.call("POST", "/nebari/users", account)
    return Keycloak("ada", USER_PASSWORD, nebari.settings["domain"], realm="nebari")


@pytest.fixture(scope="session")
def look(nebari, root, user):
    """Takes a snapshot."""
    return partial(snapshot, nebari, root)


@pytest.fixture
def fresh(nebari, tmp_path):
    """A checkout and a store that no other test uses."""
    return Project(nebari, tmp_path)


@pytest.fixture(scope="session")
def project(nebari, tmp_path_factory):
    return Project(nebari, tmp_path_factory.mktemp("project"))


@pytest.fixture(scope="session")
def before(look):
    return look()


@pytest.fixture(scope="session")
def states_before(nebari):
    return nebari.states()


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    return running(released_code(tmp_path_factory.mktemp("released")))


@pytest.fixture(scope="session")
def old_import(project, before, released):
    """The project as the code of 0.5.0 imports it."""
    project.run(sys.executable, "-m", "repot", *project.import_arguments, environment=released)


@pytest.fixture(scope="session")
def report(project, before, states_before):
    return project.adopt()


@pytest.fixture(scope="session")
def first_plan(project, report):
    return project.json("plan")


@pytest.fixture(scope="session")
def adopted(project, first_plan):
    """The project after its cutover."""
    project.edit({"managed_by": "repot"})
    project.json("deploy", "--yes")
    return project
