"""Nobody gets in where they do not belong."""

from contextlib import suppress

import httpx
import pytest
from kubernetes import client

from tests.platform.people import ODD_GROUP, ODD_USER
from tests.platform.visiting import IS_CURRENT, OF_TRAEFIK, eventually

pytestmark = [pytest.mark.live, pytest.mark.full]

SIGN_IN_FORM = "/auth/realms/nebari/protocol/openid-connect/auth"


def subpaths(pod, volume):
    containers = [*pod["spec"]["initContainers"], *pod["spec"]["containers"]]
    mounts = (mount for each in containers for mount in each.get("volumeMounts", ()))
    return {mount.get("subPath") for mount in mounts if mount["name"] == volume}


@pytest.fixture
def adas_server(site):
    yield site.start("ada", "small")
    site.stop("ada")


def test_every_check_passes_with_the_certificate_verified(site):
    checks = site.checkout.json("check")["checks"]

    assert {it["name"]: it["status"] for it in checks if it["status"] != "passed"} == {
        "isolation": "skipped"
    }
    assert {"ports", "dns", "keycloak", "services"} < {each["name"] for each in checks}


def test_checks_fail_on_a_certificate_that_is_not_trusted(site):
    store = (*OF_TRAEFIK, "tlsstores", "default")

    def serve(secret):
        change = {"spec": {"defaultCertificate": {"secretName": secret}}}
        client.CustomObjectsApi(site.api).patch_namespaced_custom_object(*store, change)

    def is_trusted():
        with suppress(httpx.ConnectError):
            return site.visitor().get("/hub/health").is_success

    serve("absent")
    try:
        eventually(lambda: not is_trusted())
        checks = site.checkout.json("check", "--only", "identity", status=1)["checks"]
    finally:
        serve("repot-certificate")
        eventually(is_trusted)

    (check,) = (each for each in checks if each["name"] == "keycloak")
    assert check["status"] == "failed"
    assert "certificate.ca_bundle" in check["message"]


def test_user_in_no_allowed_group_is_turned_away(site):
    session, page = site.sign_in("eve")

    assert page.status_code == 403
    assert session.get("/hub/spawn").url.path == "/hub/login"


@pytest.mark.parametrize(("name", "slug"), [("bob", "large"), ("bob", "granted"), ("dot", "small")])
def test_profile_posted_by_hand_starts_nothing(site, name, slug):
    session, _ = site.sign_in(name)

    site.post_profile(session, slug)

    eventually(lambda: not site.user(name)["pending"])
    assert (site.user(name)["server"], site.pod_of(name)) == (None, None)


def test_user_with_no_profile_is_told_so_and_cannot_start_by_the_api(site):
    session, _ = site.sign_in("dot")
    token = {"Authorization": f"token {site.token_of('dot')}"}

    site.visitor().post("/hub/api/users/dot/server", headers=token)

    eventually(lambda: not site.user("dot")["pending"])
    assert site.pod_of("dot") is None
    assert "No profile is open to you" in session.get("/hub/spawn").text


def test_pod_mounts_only_the_users_own_folders(site):
    pod = site.start("bob", "small")
    site.stop("bob")

    (server,) = pod["spec"]["containers"]
    environments = [each for each in server["volumeMounts"] if each["name"] == "conda-store"]
    assert subpaths(pod, "home") == {"home/bob", "shared/developer", "shared/science--lab"}
    assert subpaths(pod, "conda-store") == {
        "bob",
        "nebari-git",
        "global",
        "developer",
        "science--lab",
    }
    assert {each.get("readOnly") for each in environments} == {True}
    assert pod["spec"]["initContainers"][0]["name"] == "firewall"
    assert "CONDA_STORE_TOKEN" not in {each["name"] for each in server["env"]}


def test_subgroup_named_admin_gives_nothing_of_the_administrators(site):
    pod = site.start("fay", "small")
    site.stop("fay")

    assert "argo-developer.service-account-token" in str(pod)
    assert "argo-admin" not in str(pod)
    assert "admin" not in subpaths(pod, "conda-store")
    assert not site.user("fay")["admin"]


def test_user_named_like_a_group_does_not_get_its_environments(site):
    path = "/conda-store/api/v1/environment/science--lab/team/"

    assert site.conda_store("bob").get(path).status_code == 200
    assert site.conda_store("science--lab").get(path).status_code == 403


def test_token_of_prometheus_reads_metrics_and_nothing_else(site):
    prometheus = site.service("monitoring")

    assert "jupyterhub_total_users" in prometheus.get("/hub/metrics").text
    assert prometheus.get("/hub/api/users").status_code == 403


def test_another_users_server_cannot_be_entered_or_started(site, adas_server):
    session, _ = site.sign_in("bob")
    site.sign_in("cy")
    entering = {"client_id": "jupyterhub-user-ada", "response_type": "code"}

    assert session.get("/hub/api/oauth2/authorize", params=entering).status_code == 403
    assert site.post_profile(session, "granted", "cy").status_code in (403, 404)
    assert site.pod_of("cy") is None


def test_another_users_namespace_opens_only_with_a_role_for_it(site):
    path = "/conda-store/api/v1/environment/ada/private/"
    sessions = {name: site.conda_store(name) for name in ("ada", "bob", "cy")}

    seen = {name: each.get(path).status_code for name, each in sessions.items()}

    assert seen == {"ada": 200, "bob": 403, "cy": 200}
    assert site.visitor().get(path).status_code == 401
    assert sessions["cy"].delete(path).status_code == 403


def test_dask_needs_its_role(site):
    path = "/gateway/api/v1/clusters/"

    refusal = site.dask("cy").post(path, json={"cluster_options": {}})

    assert refusal.is_error
    assert "dask_gateway_developer" in refusal.text
    assert site.visitor().get(path).status_code == 401
    assert site.dask("bob").get(path).status_code == 200


def test_dask_refuses_an_environment_of_another_user(site):
    chosen = {"cluster_options": {"conda_environment": "ada/ada-private"}}

    assert site.dask("bob").post("/gateway/api/v1/clusters/", json=chosen).status_code == 422


def test_dask_dashboard_opens_only_for_its_owner(site):
    dask = site.dask("bob")
    made = dask.post("/gateway/api/v1/clusters/", json={"cluster_options": {}}).raise_for_status()
    path = f"/gateway/clusters/{made.json()['name']}/status"

    eventually(lambda: site.visitor().get(path).url.path == SIGN_IN_FORM)
    session, _ = site.sign_in("bob", path)

    eventually(lambda: session.get(path).is_success)
    assert "<title>Dask Diagnostic UI</title>" in session.get(path).text
    assert site.sign_in("ada", path)[1].status_code == 403
    dask.delete(f"/gateway/api/v1/clusters/{made.json()['name']}")


@pytest.mark.parametrize("path", ["/private/page", "/datasette/"])
def test_private_extension_needs_a_session(site, path):
    claiming = {"X-Forwarded-User": "ada"}

    assert site.visitor().get(path, headers=claiming).url.path == SIGN_IN_FORM
    assert site.sign_in("cy", path)[1].json()["headers"]["X-Forwarded-User"] == "cy"


def test_public_extension_gets_requests_without_its_prefix(site):
    assert site.visitor().get("/public/page").json()["path"] == "/page"


def test_names_stay_text_in_the_commands_and_paths_of_a_server(site):
    pod = site.start(ODD_USER, "small")
    site.stop(ODD_USER)

    share = site.files / "claims/jupyterhub-dev-share"
    assert subpaths(pod, "home") == {f"home/{ODD_USER}", "shared/developer", f"shared/{ODD_GROUP}"}
    assert {".bashrc", ".condarc"} < {each.name for each in (share / "home" / ODD_USER).iterdir()}
    assert (share / "shared" / ODD_GROUP).stat().st_mode & 0o777 == 0o777
    (passwd,) = (site.files / "pods" / pod["metadata"]["uid"]).rglob("passwd")
    assert passwd.read_text().startswith(f"{ODD_USER}:x:1000:100:")
    assert list(site.files.rglob("pwned")) == []


def test_user_named_like_the_parent_folder_gets_no_server(site):
    session, landing = site.sign_in("..")

    page = session.get("/hub/spawn")
    site.post_profile(session, "small")

    if IS_CURRENT:  # This hub itself refuses the name.
        assert (landing.status_code, page.url.path) == (403, "/hub/login")
    else:
        assert "cannot have a home directory" in page.text
    assert site.pod_of("..") is None
