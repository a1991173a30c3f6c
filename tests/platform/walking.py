"""Asks every route for every path that its server has, with no session."""

import json
import re
import subprocess

import httpx
from kubernetes import client

from tests.platform.visiting import IS_CURRENT, OF_TRAEFIK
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
_OF_OAUTH2_PROXY = ("auth", "callback", "sign_in", "sign_out", "start", "static/", "userinfo")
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
    place = (*OF_TRAEFIK, "ingressroutes")
    for route in client.CustomObjectsApi(site.api).list_namespaced_custom_object(*place)["items"]:
        (entry,) = route["spec"]["entryPoints"]
        for rule in route["spec"]["routes"]:
            for prefix in ["", *re.findall(r"`(/[^`{]*)", rule["match"])]:
                yield from (PORTS[entry] + prefix.rstrip("/") + end for end in _ANYWHERE)


def _served(site):
    yield from (f"/auth{path}" for path in _OF_KEYCLOAK)
    yield from ("/argo/mutate", "/argo/validate", "/conda-store/celery", "/conda-store/ui/")
    if IS_CURRENT:
        hub, gateway = programs.stock_hub(), programs.current_dask_gateway()
        yield from (f"/_oauth/{page}" for page in _OF_OAUTH2_PROXY)
        yield "/conda-store/api/files/logs/1.log"
    else:
        hub, gateway = programs.hub(), programs.dask_gateway()
        yield from (f":9080/{path}" for path in ("conda-store/logs/1.log", "minio/health/live"))
    for folder, script in ((hub, _OF_HUB), (gateway, _OF_GATEWAY)):
        yield from map(
            _example, subprocess.check_output([folder / "python", "-c", script], text=True).split()
        )
    if site.has("conda_store"):
        yield from map(_example, _of_conda_store(site))


def _of_conda_store(site):
    tokens = json.loads(site.secret("conda-store-secret")["config.json"])["service-tokens-mapping"]
    bearer = {"Authorization": f"Bearer {tokens['conda-store-service-account']}"}
    reference = "http://nebari-conda-store-server:5000/conda-store/openapi.json"
    return httpx.get(reference, headers=bearer, trust_env=False, timeout=120).json()["paths"]


def _example(pattern):
    """Return a path that fits a route's pattern."""
    return re.sub(r"[?$\\]", "", re.sub(r"\([^()]*\)|\{[^{}]*\}", "1", pattern))
