"""These tests run inside a sandbox, which `tools.suites` starts."""

import os
import sys
import zipfile
from pathlib import Path

import pytest
from kubernetes import client, config

from tests.live.checkout import ROOT_PASSWORD, SUPPLIED_SECRET, Checkout, Folder
from tests.live.keycloak import Keycloak
from tests.support import ROOT


@pytest.fixture(scope="session", autouse=True)
def sandbox_environment():
    if "SANDBOX_PROVIDER" not in os.environ:
        pytest.fail("These tests deploy. Run them with `make test-live` or `make test-full`.")
    with pytest.MonkeyPatch.context() as patch:
        if os.environ["SANDBOX_PROVIDER"] != "aws":  # There, the default is a KMS key.
            patch.setenv("PULUMI_CONFIG_PASSPHRASE", "only for this sandbox")
        yield


@pytest.fixture(scope="session")
def undeployed(tmp_path_factory):
    supplied = {"NEBARI_SECRET__theme__jupyterhub__welcome": SUPPLIED_SECRET}
    # In a sandbox that is kept up, one deployment can serve several runs of pytest.
    folder = Path(os.environ.get("LIVE_CHECKOUT") or tmp_path_factory.mktemp("checkout"))
    if (folder / "nebari-config.lock").exists():
        return Folder(folder, supplied)
    folder.mkdir(exist_ok=True)
    settings = {"security.keycloak.initial_root_password": ROOT_PASSWORD}
    if os.environ["SANDBOX_PROVIDER"] != "aws":  # There, the default is a bucket.
        settings["state.url"] = (folder.with_name(f"{folder.name}-state") / "my stäte").as_uri()
    return Checkout(folder, settings, supplied)


@pytest.fixture(scope="session")
def first_plan(undeployed):
    """The plan, and the files that were there after it."""
    plan = undeployed.json("plan", "--detailed-exitcode", status=2)
    return plan, sorted(path.name for path in undeployed.folder.iterdir())


@pytest.fixture(scope="session")
def first_deploy(undeployed, first_plan):
    return undeployed.json("deploy", "--yes", "--plan", first_plan[0]["id"])


@pytest.fixture(scope="session")
def platform(undeployed, request):
    """The one deployment that a run's tests share. What they apply to it stays."""
    if isinstance(undeployed, Checkout):
        request.getfixturevalue("first_deploy")
    return undeployed


@pytest.fixture(scope="session")
def cluster():
    return config.new_client_from_config(os.environ["SANDBOX_KUBECONFIG"])


@pytest.fixture(scope="session")
def core(cluster):
    return client.CoreV1Api(cluster)


@pytest.fixture
def keycloak(platform):
    return Keycloak("root", ROOT_PASSWORD)


@pytest.fixture
def users_server(platform, core):
    spec = {
        "nodeName": core.list_node(label_selector="dedicated=user").items[0].metadata.name,
        "containers": [{"name": "notebook", "image": "example.com/lab:1"}],
    }
    core.create_namespaced_pod("dev", {"metadata": {"name": "jupyter-ada"}, "spec": spec})
    yield
    core.delete_namespaced_pod("jupyter-ada", "dev", grace_period_seconds=0)


@pytest.fixture(scope="session")
def from_wheel(tmp_path_factory):
    """The variable that puts the built wheel's repot before the clone's."""
    folder = tmp_path_factory.mktemp("wheel")
    Folder(folder).run(sys.executable, "-m", "build", "--no-isolation", "--outdir", ".", str(ROOT))
    (wheel,) = folder.glob("*.whl")
    zipfile.ZipFile(wheel).extractall(folder / "site")
    return {"PYTHONPATH": str(folder / "site")}
