"""The real Traefik 3, oauth2-proxy and Keycloak run forward auth as it is declared."""

import html
import json
import re
import shutil
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest

from repot.components.ingress.ingress import Ingress, IngressArgs
from repot.components.kit import RealmAccess, Site
from repot.components.kit.route import forward_auth
from repot.components.services.forward_auth import ForwardAuth, ForwardAuthArgs
from tests.security.rendered import named, objects
from tests.security.scenario import (
    HOST,
    observed,
    pod_of,
    resolve_to_loopback,
    texts_of,
    write_files,
)
from tools.sandbox.keycloak.admin import Admin
from tools.sandbox.keycloak.distribution import Distribution
from tools.sandbox.keycloak.server import launch
from tools.sandbox.runtime.programs import current_tools
from tools.sandbox.servers import Daemon, in_background
from tools.sandbox.settings import KEYCLOAK_VERSIONS, Port
from tools.toolchain.programs import run

pytestmark = pytest.mark.full

KEYCLOAK = Distribution(KEYCLOAK_VERSIONS["2027.1"])
PAGE = f"https://{HOST}/private/page?a=1&b=%2F"
PASSWORD = "a-long-password"
ACCOUNTS = {
    "ada": {"email": "ada@example.com", "emailVerified": True},
    "unverified": {"email": "un@example.com", "emailVerified": False},
    "no.email@lab": {},
}
FORGED = dict.fromkeys(("X-Forwarded-User", "X_Forwarded_User", "x.forwarded.user"), "root")
ECHO_PORT, TOKEN_SECONDS = 8000, 15


class Echo(BaseHTTPRequestHandler):
    """A service behind the sign-in. At /check it is a second check, as Dask's dashboards have."""

    def do_GET(self):
        users = [text for name, text in self.headers.items() if name.lower().endswith("user")]
        if self.path == "/check":
            self.server.checked = [users, self.headers["X-Forwarded-Uri"]]
        body = json.dumps({"path": self.path, "users": users, "checked": self.server.checked})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body.encode())


def start_keycloak(folder, client):
    shutil.copytree(KEYCLOAK.data, folder / "data")
    run("mount", "--bind", folder / "data", KEYCLOAK.data)
    settings = {"KC_HOSTNAME": f"https://{HOST}/auth", "KC_PROXY_HEADERS": "xforwarded"}
    admin = Admin()
    launch(KEYCLOAK, folder, folder / "keycloak.log", settings).wait_until(admin.token)
    credentials = [{"type": "password", "value": PASSWORD}]
    realm = {
        "realm": "nebari",
        "enabled": True,
        "accessTokenLifespan": TOKEN_SECONDS,
        "clients": [client],
        "users": [
            {"username": name, "enabled": True, "credentials": credentials, **fields}
            for name, fields in ACCOUNTS.items()
        ],
    }
    admin.call("POST", "", realm)
    # Keycloak would otherwise ask for the missing addresses before any service saw the accounts.
    action = "/nebari/authentication/required-actions/VERIFY_PROFILE"
    admin.call("PUT", action, admin.call("GET", action) | {"enabled": False})


def start_proxy(folder, declared):
    (container,) = pod_of(named(declared, "Deployment", "forwardauth-deployment"))["containers"]
    keys = texts_of(named(declared, "Secret", "forwardauth-keys"))
    files = keys | texts_of(named(declared, "ConfigMap", "forwardauth-config"))

    def moved(text):
        text = text.replace("keycloak-server.dev", f"keycloak-server.dev:{Port.KEYCLOAK_HTTP}")
        for mount in container["volumeMounts"]:
            text = text.replace(mount["mountPath"], str(folder))
        return text

    write_files(folder, {name: moved(text) for name, text in files.items()})
    variables = {
        it["name"]: keys[it["valueFrom"]["secretKeyRef"]["key"]] for it in container["env"]
    }
    command = [current_tools() / "oauth2-proxy", *map(moved, container["args"])]
    probe = "http://127.0.0.1:{port}{path}".format(**container["readinessProbe"]["httpGet"])
    proxy = Daemon(command, folder / "oauth2-proxy.log", folder, variables)
    proxy.wait_until(lambda: httpx.get(probe).raise_for_status())
    return proxy


def start_traefik(folder, declared, second_check):
    (callback,) = named(declared, "IngressRoute", "forwardauth")["spec"]["routes"]
    routes = {
        "callback": (callback["match"], callback["services"][0]["port"], []),
        "keycloak": ("PathPrefix(`/auth/`)", Port.KEYCLOAK_HTTP, []),
        "private": ("PathPrefix(`/private/`)", ECHO_PORT, ["sign-in", "second"]),
    }
    sign_in = named(declared, "Middleware", "traefik-forward-auth")["spec"]
    http = {
        "routers": {},
        "services": {},
        "middlewares": {"sign-in": sign_in, "second": second_check},
    }
    for name, (rule, port, middlewares) in routes.items():
        http["routers"][name] = {"rule": rule, "service": name, "entryPoints": ["websecure"]}
        http["routers"][name] |= {"middlewares": middlewares} if middlewares else {}
        http["services"][name] = {
            "loadBalancer": {"servers": [{"url": f"http://127.0.0.1:{port}"}]}
        }
    (folder / "routes.yaml").write_text(json.dumps({"http": http}))
    (container,) = pod_of(named(declared, "Deployment", "nebari-traefik-ingress"))["containers"]
    arguments = [it for it in container["args"] if not it.startswith("--providers.")]
    command = [current_tools() / "traefik", *arguments, "--providers.file.filename=routes.yaml"]
    Daemon(command, folder / "traefik.log", folder).wait_until(
        lambda: browser().get(f"https://{HOST}/auth/realms/nebari").raise_for_status()
    )


def browser():
    return httpx.Client(verify=False, timeout=120)


def sign_in(client, user, headers=None):
    """Return the answer to which signing in leads."""
    form = client.get(PAGE, headers=headers, follow_redirects=True).text
    action = html.unescape(re.search(r'action="([^"]+)"', form)[1])
    answer = client.post(action, data={"username": user, "password": PASSWORD})
    return client.get(answer.headers["Location"], follow_redirects=True)


def visit(folder, declared, client, second_check):
    resolve_to_loopback(folder, HOST, "forwardauth-service", "keycloak-server.dev")
    echo = ThreadingHTTPServer(("127.0.0.1", ECHO_PORT), Echo)
    in_background(echo.serve_forever)
    start_keycloak(folder, client)
    proxy = start_proxy(folder, declared)
    start_traefik(folder, declared, second_check)
    pretences = (FORGED, {"X-Forwarded-Uri": "/ping"}, {"Cookie": "__Host-forward-auth=a|1|b"})
    seen = {"strangers": [browser().get(PAGE, headers=it).headers["Location"] for it in pretences]}
    browsers = {name: browser() for name in ACCOUNTS}
    seen["signed in"] = {name: sign_in(it, name).json() for name, it in browsers.items()}
    ada = browsers["ada"]
    seen["cookie"] = ada.cookies["__Host-forward-auth"]
    seen["forged"] = ada.get(PAGE, headers=FORGED | {"X-Forwarded-Uri": "/other"}).json()
    elsewhere = {"X-Auth-Request-Redirect": "https://other.example.com/"}
    seen["led away"] = str(sign_in(browser(), "ada", elsewhere).url)
    time.sleep(TOKEN_SECONDS)
    seen["later"] = ada.get(PAGE).status_code
    proxy.kill()
    seen["without the proxy"] = ada.get(PAGE).status_code
    return seen


@pytest.fixture(scope="module")
def seen(declare, tmp_path_factory):
    site = Site()
    realm = RealmAccess(host=HOST, realm_id="nebari", group_ids={}, management_client_id="")

    def program():
        Ingress("traefik", IngressArgs(site=site, host=HOST))
        ForwardAuth("auth", ForwardAuthArgs(site=site, realm=realm))

    declared = declare(program)
    wanted = declared["keycloak:openid/client:Client", "auth-client"].plain
    client = {
        "clientId": wanted["clientId"],
        "secret": wanted["clientSecret"],
        "redirectUris": wanted["validRedirectUris"],
    }
    KEYCLOAK.install()
    current_tools()
    return observed(
        visit,
        tmp_path_factory.mktemp("sign-in"),
        declared=objects(declared),
        client=client,
        second_check=forward_auth(site, f"http://127.0.0.1:{ECHO_PORT}/check"),
    )


def test_a_stranger_is_sent_to_keycloak_whatever_their_headers_say(seen):
    targets = {each.partition("?")[0] for each in seen["strangers"]}

    assert targets == {f"https://{HOST}/auth/realms/nebari/protocol/openid-connect/auth"}


@pytest.mark.parametrize("name", ACCOUNTS)
def test_any_account_returns_to_its_page_under_its_user_name(seen, name):
    answer = seen["signed in"][name]

    assert (answer["path"], answer["users"]) == ("/private/page?a=1&b=%2F", [name])


def test_a_user_cannot_pose_as_another_to_a_service_or_to_a_second_check(seen):
    assert seen["forged"]["users"] == ["ada"]
    assert seen["forged"]["checked"] == [["ada"], "/private/page?a=1&b=%2F"]


def test_signing_in_never_leads_to_another_site(seen):
    assert seen["led away"] == PAGE


def test_a_session_outlasts_keycloaks_token_and_its_cookie_is_too_small_to_hold_one(seen):
    assert seen["later"] == 200
    assert len(seen["cookie"]) < 600


def test_nobody_gets_in_while_the_proxy_is_down(seen):
    assert seen["without the proxy"] == 500
