"""Asks every route for every path that its server has, with no session."""

import json
import re
import subprocess

import httpx
from kubernetes import client

from tests.platform.visiting import NAMESPACE
from tools.sandbox.runtime import programs

PORTS = {"websecure": "", "minio": ":9080"}
_OF_HUB = """
from jupyterhub import apihandlers, handlers
for each in (*handlers.default_handlers, *apihandlers.default_handlers): print("/hub" + each[0])
"""
_OF_GATEWAY = """
from dask_gateway_server.routes import default_routes
for each in default_routes: print("/gateway" + each.path)
"""
# Keycloak cannot list its own.
_OF_KEYCLOAK = [
    *("/", "/health", "/health/ready", "/metrics", "/admin/realms", "/admin/serverinfo"),
    *(f"/realms/{realm}{page}" for realm in ("master", "nebari") for page in ("", "/metrics")),
    *(f"/realms/nebari/{page}" for page in ("metrics/", "metrics;x", "account", "x/../metrics")),
    *(f"/admin/realms/nebari/{page}" for page in ("users", "clients", "groups")),
    "/admin/master/console/",
    "/realms/nebari/.well-known/openid-configuration",
]
# What operators' tools look for on any server.
_ANYWHERE = ("", "/", "/x", "/metrics", "/api/", "/api/health", "/api/rawdata", "/dashboard/")


def open_paths(site):
    """Return each path that ends in content, and not in a refusal or at a sign-in page."""
    visitor, found = site.visitor(), set()
    for path in sorted({*_routed(site), *_served(site)}):
        visitor.cookies.clear()
        page = visitor.get(site.url + path)
        if page.is_success:
            found.add(f"{f':{page.url.port}' if page.url.port else ''}{page.url.path}")
    return found


def _routed(site):
    place = ("traefik.containo.us", "v1alpha1", NAMESPACE, "ingressroutes")
    for route in client.CustomObjectsApi(site.api).list_namespaced_custom_object(*place)["items"]:
        (entry,) = route["spec"]["entryPoints"]
        for rule in route["spec"]["routes"]:
            for prefix in ["", *re.findall(r"`(/[^`{]*)", rule["match"])]:
                yield from (PORTS[entry] + prefix.rstrip("/") + end for end in _ANYWHERE)


def _served(site):
    yield from (f"/auth{path}" for path in _OF_KEYCLOAK)
    yield from (f":9080/{path}" for path in ("conda-store/logs/1.log", "minio/health/live"))
    yield from ("/argo/mutate", "/argo/validate", "/conda-store/celery", "/conda-store/ui/")
    for folder, script in ((programs.hub(), _OF_HUB), (programs.dask_gateway(), _OF_GATEWAY)):
        yield from map(
            _example, subprocess.check_output([folder / "python", "-c", script], text=True).split()
        )
    settings = json.loads(site.secret("conda-store-secret")["config.json"])
    bearer = {"Authorization": f"Bearer {settings['service-tokens-mapping']['jhub-apps']}"}
    reference = "http://nebari-conda-store-server:5000/conda-store/openapi.json"
    yield from map(_example, httpx.get(reference, headers=bearer, trust_env=False).json()["paths"])


def _example(pattern):
    """Return a path that fits a route's pattern."""
    return re.sub(r"[?$\\]", "", re.sub(r"\([^()]*\)|\{[^{}]*\}", "1", pattern))
