"""What a stranger gets from the real Traefik and the servers behind it."""

import pytest
from kubernetes import client

from repot.model.open_paths import is_listed
from tests.platform.visiting import OF_TRAEFIK, eventually
from tests.platform.walking import open_paths

pytestmark = [pytest.mark.live, pytest.mark.full]

ROUTES = (*OF_TRAEFIK, "ingressroutes")


def unlisted(found):
    """The config asks for two extensions to be open."""
    extensions = ("/public", "/user-guide")
    return {path for path in found if not (is_listed(path) or path.startswith(extensions))}


def test_only_the_listed_paths_answer_without_a_sign_in(site):
    found = open_paths(site)

    assert unlisted(found) == set()
    assert {"/hub/login", "/gateway/api/version", "/conda-store/api/v1/"} < found


def test_walk_finds_a_route_that_someone_has_opened(site):
    routes = client.CustomObjectsApi(site.api)
    rule = {
        "kind": "Rule",
        "match": "PathPrefix(`/charts`)",
        "services": [{"name": "nebari-grafana", "port": 80}],
    }
    added = {
        "apiVersion": "/".join(ROUTES[:2]),
        "kind": "IngressRoute",
        "metadata": {"name": "charts"},
        "spec": {"entryPoints": ["websecure"], "routes": [rule]},
    }
    routes.create_namespaced_custom_object(*ROUTES, added)
    eventually(lambda: site.visitor().get("/charts").is_success)

    found = open_paths(site)

    routes.delete_namespaced_custom_object(*ROUTES, "charts")
    assert "/charts" in unlisted(found)


def test_traefik_has_no_api_for_pods_to_ask(site):
    inside = site.visitor()

    assert inside.get("http://127.0.0.1:9000/ping").is_success
    assert inside.get("http://127.0.0.1:9000/api/rawdata").status_code == 404


def test_extension_whose_path_starts_like_the_hubs_is_reached(site):
    answer = site.visitor().get("/user-guide/")

    assert answer.is_success
    assert "/user-guide" in answer.text
