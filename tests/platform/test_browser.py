"""What a user sees in Chromium. The screenshots go to the sandbox's logs."""

import os

import pytest
from playwright.sync_api import expect

from tests.platform.browsing import look, offered, run_cell, sign_in, start_notebook
from tests.platform.people import ODD_PROFILE, ODD_USER

pytestmark = [pytest.mark.live, pytest.mark.full]

SUM_ON_A_CLUSTER = (
    "import os, dask.array, dask_gateway",
    "cluster = dask_gateway.Gateway().new_cluster()",
    "cluster.scale(1)",
    "client = cluster.get_client()",
    "total = int(dask.array.arange(1000, chunks=100).sum().compute(scheduler=client))",
    "total, client.submit(os.getenv, 'DASK_GATEWAY_WORKER_NAME').result()",
)


@pytest.fixture
def bob_stops(site):
    """Ends Bob's server and his clusters after a test."""
    yield
    site.stop("bob")
    dask, path = site.dask("bob"), "/gateway/api/v1/clusters/"
    for name in dask.get(path).raise_for_status().json():
        dask.delete(path + name)


@pytest.mark.usefixtures("bob_stops")
def test_user_signs_in_sees_only_their_profiles_and_runs_a_cell(site, page):
    page.goto("/")
    expect(page.get_by_text("Geology").first).to_be_visible()
    look(page, "welcome")
    sign_in(page, "bob")
    assert offered(page) == ["Small", "Lab"]
    page.check("input[value=lab]")
    look(page, "profiles")

    start_notebook(page)

    fetch = f"urllib.request.urlopen('{site.url}/hub/health')"
    printed = run_cell(page, f"import urllib.request; 'status', {fetch}.status")
    look(page, "lab")
    assert printed == "('status', 200)"
    (server,) = site.pod_of("bob")["spec"]["containers"]
    assert server["resources"]["limits"]["cpu"] == "2"
    assert (site.files / "claims/jupyterhub-dev-share/home/bob/.bashrc").is_file()


@pytest.mark.usefixtures("bob_stops")
def test_user_computes_a_sum_on_a_dask_cluster(site, page):
    sign_in(page, "bob")
    page.check("input[value=lab]")
    start_notebook(page)

    printed = run_cell(page, "; ".join(SUM_ON_A_CLUSTER))

    look(page, "dask")
    (worker,) = site.pods("app.kubernetes.io/component=dask-worker")
    assert printed == str((499500, worker["metadata"]["name"]))


def test_signing_out_ends_the_session_in_keycloak_too(page):
    sign_in(page, "ada")

    page.goto("/hub/logout")
    if os.environ["SANDBOX_RELEASE"] != "2025.10":  # Keycloak 26 asks first.
        page.click("#kc-logout")
    page.get_by_text("Sign in with Keycloak").click()

    expect(page.locator("#kc-login")).to_be_visible()


def test_names_with_markup_are_shown_as_text(page):
    sign_in(page, ODD_USER)

    assert offered(page) == ["Small", ODD_PROFILE]
    assert ODD_USER in page.locator("nav").text_content()
    assert page.locator("img[src=x], nav b").count() == 0
