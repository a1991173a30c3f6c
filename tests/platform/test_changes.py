"""Edits to the running platform. They come last, since they stay."""

import pytest

from tests.live.checkout import summary
from tests.platform.visiting import eventually

pytestmark = [pytest.mark.live, pytest.mark.full]


def variables(pod):
    return {each["name"] for each in pod["spec"]["containers"][0]["env"]}


def test_renamed_extension_keeps_all_that_it_has(site):
    private, *others = site.checkout.settings["tf_extensions"]
    renamed = private | {"name": "portal", "former_names": ["private"]}
    site.checkout.edit({"tf_extensions": [*others, renamed]})

    applied = site.checkout.json("deploy", "--yes", "--only", "services")

    assert summary(applied) == {("update", "Secret", "config-copy-yaml")}
    assert site.sign_in("cy", "/private/page")[1].json()["path"] == "/page"


def test_servers_start_with_argo_on_and_with_argo_off(site):
    with_argo = site.start("ada", "small")
    site.stop("ada")
    site.checkout.edit({"argo_workflows.enabled": False})
    refusals = site.checkout.json("plan", "--only", "services", status=3)["refusals"]
    consent = {f"--allow-data-loss={each['label']}" for each in refusals}

    site.checkout.run("repot", "deploy", "--yes", "--only", "services", *consent)

    eventually(lambda: site.visitor().get("/hub/api/").is_success)
    assert "ARGO_TOKEN" in variables(with_argo) - variables(site.start("ada", "small"))


def test_rotated_token_of_a_service_stops_working(site):
    earlier = site.service("dask-gateway")

    site.checkout.run("repot", "secret", "rotate", "hub-token-dask-gateway", "--yes")

    eventually(lambda: site.visitor().get("/hub/api/").is_success)
    assert earlier.get("/hub/api/users").status_code == 403
    assert site.service("dask-gateway").get("/hub/api/users").status_code == 200
