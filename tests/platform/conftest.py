"""These tests run in a sandbox that has the platform's servers, and share one deployment."""

import os
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from tests import plugin
from tests.live.checkout import Folder
from tests.live.keycloak import Keycloak
from tests.platform import people
from tests.platform.browsing import PATIENCE
from tests.platform.people import ROOT_PASSWORD
from tests.platform.visiting import Site
from tools.platform.browser import trusting_home
from tools.platform.environments import DASK, add_environments
from tools.platform.inside import CERTIFICATE, deploy
from tools.toolchain.programs import require

ECHO = "example.com/echo:1"
SETTINGS = {
    "security": {"keycloak": {"initial_root_password": ROOT_PASSWORD}},
    "monitoring": {"enabled": True},  # For its route. An echo stands in for Grafana.
    "argo_workflows": {"enabled": True},  # Likewise.
    "jupyterhub": {"overrides": {"hub": {"services": {"tests": {"admin": True}}}}},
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
def own_settings():
    """What goes over `SETTINGS`. A file that has other ones needs a sandbox of its own."""
    return {}


@pytest.fixture(scope="session")
def site(tmp_path_factory, own_settings):
    if not (files := os.environ.get("SANDBOX_PLATFORM")):
        pytest.fail("These tests need the platform's servers. Run `make full-platform`.")
    folder = Path(files, "checkout")  # A sandbox that is kept up serves several runs of pytest.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PULUMI_CONFIG_PASSPHRASE", "only for this sandbox")
        patch.setenv("PYTHONPATH", str(plugin.install(tmp_path_factory.mktemp("plugin"))), ":")
        if (folder / CERTIFICATE).exists():
            yield Site(Folder(folder))
            return
        deploy(folder, os.environ["SANDBOX_RELEASE"], SETTINGS | own_settings)
        made, root = Site(Folder(folder)), Keycloak("root", ROOT_PASSWORD)
        people.enrol(root)
        if made.has("conda_store"):
            people.grant_scoped_roles(root)
            add_environments(ENVIRONMENTS)
        yield made


@pytest.fixture(scope="module")
def browser(site, tmp_path_factory):
    """It verifies certificates, and has been told to trust the platform's."""
    home = trusting_home(tmp_path_factory.mktemp("browser"), site.certificate)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=require("chromium"),
            args=["--no-proxy-server"],
            env={**os.environ, "HOME": str(home)},
        )


@pytest.fixture
def page(browser, site):
    size = {"width": 1400, "height": 520}
    with browser.new_context(base_url=site.url, viewport=size) as context:
        context.set_default_timeout(PATIENCE)
        yield context.new_page()
