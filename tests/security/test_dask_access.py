"""Dask Gateway's real server runs the declared code, and asks a real JupyterHub who a user is."""

import os
from pathlib import Path

import httpx
import pytest

from repot.components.kit import Site
from repot.components.services.dask_gateway import DaskClusters, DaskGateway, DaskGatewayArgs
from repot.components.services.dask_gateway.workloads import GATEWAY
from tests.security.rendered import named, objects
from tests.security.scenario import HOST, observed, resolve_to_loopback, texts_of, write_files
from tools.sandbox.runtime import programs
from tools.sandbox.servers import Daemon
from tools.toolchain.programs import run

pytestmark = pytest.mark.full

HUB, API = "http://proxy-public.dev/hub/api", "http://127.0.0.1:8000/api"
TOKEN = "the-token-of-the-gateway"
HUB_CONFIG = f"""
c.JupyterHub.bind_url = "http://127.0.0.1:80"
c.JupyterHub.authenticator_class = "null"
c.Authenticator.enable_auth_state = True
c.JupyterHub.services = [{{"name": "dask-gateway", "api_token": "{TOKEN}", "admin": True}}]
"""
ROLES = {"developer": ["dask_gateway_developer"], "analyst": ["other"]}


def ask(folder, declared):
    """Return the status and the text with which the gateway answers each token."""
    resolve_to_loopback(folder, "proxy-public.dev")
    write_files(folder, {"jupyterhub_config.py": HUB_CONFIG})
    variables = {
        "JUPYTERHUB_CRYPT_KEY": "ab" * 32,
        "PATH": f"{programs.current_tools()}:{os.defpath}",
    }
    hub = Daemon([programs.stock_hub() / "jupyterhub"], folder / "hub.log", folder, variables)

    run("mount", "-t", "tmpfs", "settings", "/var/lib")
    write_files(Path("/var/lib/dask-gateway"), texts_of(named(declared, "Secret", GATEWAY)))
    write_files(folder / "code", texts_of(named(declared, "ConfigMap", GATEWAY)))
    server = programs.current_dask_gateway() / "dask-gateway-server"
    no_cluster = "--DaskGateway.backend_class=dask_gateway_server.backends.base.Backend"
    command = [server, "--config", "code/dask_gateway_config.py", no_cluster]
    Daemon(command, folder / "gateway.log", folder).wait_until(lambda: httpx.get(f"{API}/health"))

    admin = httpx.Client(base_url=HUB, headers={"Authorization": f"token {TOKEN}"}, timeout=60)
    hub.wait_until(lambda: admin.get("/users").raise_for_status())
    tokens = {"wrong": "wrong", "service": TOKEN}
    for name, roles in ROLES.items():
        admin.post(f"/users/{name}").raise_for_status()
        state = {"auth_state": {"oauth_user": {"roles": roles}}}
        admin.patch(f"/users/{name}", json=state).raise_for_status()
        tokens[name] = admin.post(f"/users/{name}/tokens").json()["token"]
    seen = {}
    for name, token in tokens.items():
        headers = {"Authorization": f"jupyterhub {token}"}
        answer = httpx.get(f"{API}/v1/options", headers=headers, timeout=60)
        seen[name] = answer.status_code, answer.json() if answer.is_success else answer.text
    return seen


@pytest.fixture(scope="module")
def seen(declare, tmp_path_factory):
    args = DaskGatewayArgs(
        site=Site(),
        host=HOST,
        hub_token=TOKEN,
        forward_auth_middleware="sign-in",
        clusters=DaskClusters(profiles={"Small": {}}),
    )
    for install in (programs.current_tools, programs.stock_hub, programs.current_dask_gateway):
        install()
    declared = objects(declare(lambda: DaskGateway("dask", args)))
    return observed(ask, tmp_path_factory.mktemp("dask"), declared=declared)


def test_a_developer_gets_a_form_with_no_environments_when_there_is_no_conda_store(seen):
    status, form = seen["developer"]

    assert status == 200
    assert [each["field"] for each in form["cluster_options"]] == ["profile", "environment_vars"]


@pytest.mark.parametrize("holder", ["analyst", "service"])
def test_a_token_with_no_dask_role_is_told_which_it_needs(seen, holder):
    status, text = seen[holder]

    assert status == 500
    assert "needs the role dask_gateway_developer" in text


def test_a_wrong_token_is_asked_to_sign_in(seen):
    assert seen["wrong"][0] == 401
