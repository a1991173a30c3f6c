"""The platform with neither conda-store nor Dask Gateway. It needs a sandbox of its own."""

import pytest

from repot.model.open_paths import is_listed
from tests.platform.browsing import run_cell, sign_in, start_notebook
from tests.platform.walking import open_paths

pytestmark = [pytest.mark.live, pytest.mark.full]


@pytest.fixture(scope="session")
def own_settings():
    off = {"enabled": False}
    services = dict.fromkeys(("argo_workflows", "conda_store", "dask_gateway", "monitoring"), off)
    return services | {"tf_extensions": []}


def test_user_runs_a_cell_that_writes_to_their_home_and_to_a_shared_directory(site, page):
    sign_in(page, "bob")
    page.check("input[value=lab]")
    start_notebook(page)

    names = ("own.txt", "shared/science--lab/ours.txt")
    printed = run_cell(
        page, f"import pathlib; [pathlib.Path(it).write_text('six') for it in {names}]"
    )

    share = site.files / "claims/jupyterhub-dev-share"
    assert printed == "[3, 3]"
    assert (share / "home/bob/own.txt").read_text() == "six"
    assert (share / "shared/science--lab/ours.txt").read_text() == "six"
    site.stop("bob")


def test_no_pod_of_either_service_runs(site):
    names = [pod["metadata"]["name"] for pod in site.pods("")]

    assert "keycloak-database-0" in names
    assert [name for name in names if "conda" in name or "dask" in name] == []


def test_only_the_listed_paths_answer_without_a_sign_in(site):
    found = open_paths(site)

    assert "/hub/login" in found
    assert {path for path in found if not is_listed(path)} == set()
