"""These tests run in a sandbox that has the platform's servers, and share one deployment."""

import os
from pathlib import Path

import pytest

from tests import plugin
from tests.live.checkout import ROOT_PASSWORD, Folder
from tests.live.keycloak import Keycloak
from tests.platform import people
from tests.platform.visiting import Site
from tools.platform.environments import DASK, add_environments
from tools.platform.inside import deploy

ECHO = "example.com/echo:1"
SETTINGS = {
    "security": {"keycloak": {"initial_root_password": ROOT_PASSWORD}},
    "monitoring": {"enabled": True},  # For its route. An echo stands in for Grafana.
    "profiles": {"jupyterlab": people.PROFILES},
    "theme": {"jupyterhub": {"hub_title": "Geology"}},
    "tf_extensions": [
        {"name": "private", "image": ECHO, "urlslug": "private", "private": True},
        {"name": "public", "image": ECHO, "urlslug": "public", "private": False},
        {"name": "guide", "image": ECHO, "urlslug": "user-guide", "private": False},
    ],
    "datasette": {"group": "users", "image": ECHO},
}
ENVIRONMENTS = {
    "nebari-git/dask": DASK,
    "global/plain": ["dask"],
    "ada/private": DASK,
    "science--lab/team": DASK,
}


@pytest.fixture(scope="session")
def site(tmp_path_factory):
    if not (files := os.environ.get("SANDBOX_PLATFORM")):
        pytest.fail("These tests need the platform's servers. Run `make full-platform`.")
    folder = Path(files, "checkout")  # A sandbox that is kept up serves several runs of pytest.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PULUMI_CONFIG_PASSPHRASE", "only for this sandbox")
        patch.setenv("PYTHONPATH", str(plugin.install(tmp_path_factory.mktemp("plugin"))), ":")
        if not folder.exists():
            deploy(folder, os.environ["SANDBOX_RELEASE"], SETTINGS)
            people.enrol(Keycloak("root", ROOT_PASSWORD))
            add_environments(ENVIRONMENTS)
        yield Site(Folder(folder))
