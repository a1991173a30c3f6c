"""The real Traefik 2 and 3 go through the upgrade's two steps. This needs root."""

import base64
import json
import ssl
import subprocess
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from repot.components import Acme, Addons, AddonsArgs, Ingress, IngressArgs
from repot.components.kit import Component, Route, RouteArgs, Rule, Site, traefik_object
from repot.components.kit.route import forward_auth
from repot.model.releases import LAST_OF_NEBARI, with_parts
from repot.model.upgrades import PARTS, ROUTES, TRAEFIK
from tests.security.rendered import named, objects
from tests.security.scenario import HOST, observed, pod_of, resolve_to_loopback, write_files
from tools.sandbox import control_plane
from tools.sandbox.authority import Authority
from tools.sandbox.runtime.programs import current_tools, tools
from tools.sandbox.servers import Daemon, in_background
from tools.toolchain.programs import run

pytestmark = pytest.mark.full

NAME, DISK = "nebari-traefik-ingress", Path("/mnt/acme-certificates")
ACME_PORT, USER = 14443, 65532
POD_ADDRESS, POD_PORT = "192.0.2.1", 8000
SET_UP = (
    "Namespace",
    "CustomResourceDefinition",
    "ServiceAccount",
    *("Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"),
)


def site_after(step):
    taken = PARTS[: PARTS.index(step) + 1] if step else ()
    return Site(release=with_parts(LAST_OF_NEBARI, taken))


def stored_certificate(folder):
    """Return an acme.json as Traefik 2 writes it, and the authority of its certificate."""
    authority = Authority(folder, "Issued")
    key, mark, chain = (
        authority.issue(x509.DNSName(HOST)).read_bytes().partition(b"-----BEGIN CERT")
    )
    account = rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.DER,
        serialization.PrivateFormat.TraditionalOpenSSL,
        serialization.NoEncryption(),
    )
    key, chain, account = (base64.b64encode(it).decode() for it in (key, mark + chain, account))
    registration = {"body": {"status": "valid"}, "uri": f"https://127.0.0.1:{ACME_PORT}/account"}
    stored = {
        "Account": {"Email": "a@example.com", "Registration": registration, "PrivateKey": account},
        "Certificates": [
            {"domain": {"main": HOST}, "certificate": chain, "key": key, "Store": "default"}
        ],
    }
    return json.dumps({"letsencrypt": stored}), authority.file


def as_declared(pod, container):
    """Return the start of a command that runs with a container's user and capabilities."""
    security = container["securityContext"]
    kept = [f"+{it.lower()}" for it in security["capabilities"].get("add", ())]
    user = security.get("runAsUser", 0)
    ids = [f"--reuid={user}", f"--regid={user}", "--clear-groups"]
    for each in pod["securityContext"].get("sysctls", ()):
        run("sysctl", "--write", "{name}={value}".format(**each))
    return ["setpriv", *ids, f"--bounding-set={','.join(['-all', *kept])}", "--inh-caps=-all"]


def is_served(pod, program, authority):
    """Start a pod's containers, and return whether Traefik serves the stored certificate."""
    for each in pod.get("initContainers", ()):
        subprocess.run([*as_declared(pod, each), *each["command"]], check=True)
    (container,) = pod["containers"]
    arguments = [it for it in container["args"] if not it.startswith("--providers.")]
    arguments.append("--providers.file.filename=/mnt/routes.yaml")
    command = [*as_declared(pod, container), program, *arguments]
    traefik = Daemon(command, Path("/mnt/traefik.log"), Path("/mnt"), {"HOME": "/"})
    traefik.wait_until(lambda: httpx.get(f"https://{HOST}/", verify=False).raise_for_status())
    served = False
    for _ in range(20):  # The stored certificates load apart from the routes.
        with suppress(httpx.ConnectError):
            httpx.get(f"https://{HOST}/", verify=ssl.create_default_context(cafile=authority))
            served = True
            break
        time.sleep(0.5)
    traefik.kill()
    return served


def keep_certificates(folder, pods):
    """Take the steps forward and back, on a disk with and without the pod's group."""
    resolve_to_loopback(folder, HOST)
    run("mount", "-t", "tmpfs", "-o", "mode=755", "pod", "/mnt")
    for name, programs in (("2", tools()), ("3", current_tools())):  # Out of root's home.
        Path("/mnt", name).touch()
        run("mount", "--bind", programs / "traefik", f"/mnt/{name}")
    router = {"rule": f"Host(`{HOST}`)", "service": "ping@internal", "entryPoints": ["websecure"]}
    write_files(Path("/mnt"), {"routes.yaml": json.dumps({"http": {"routers": {"site": router}}})})
    stored, authority = stored_certificate(folder)
    seen = {}
    for disk in ("with a group", "without one"):
        run("rm", "-rf", DISK)
        write_files(DISK, {"acme.json": stored})
        (DISK / "acme.json").chmod(0o600)
        seen[disk] = []
        for step in ("before", ROUTES, TRAEFIK, TRAEFIK, ROUTES, "before"):
            group = pods[step]["securityContext"].get("fsGroup")
            if group and disk == "with a group":  # As the kubelet does.
                run("chgrp", "-R", str(group), DISK)
                run("chmod", "-R", "g+rwX", DISK)
            program = "/mnt/3" if step == TRAEFIK else "/mnt/2"
            seen[disk].append(is_served(pods[step], program, authority))
    return seen


def test_the_stored_certificate_is_served_after_each_step_and_each_way_back(declare, tmp_path):
    acme = Acme(email="a@example.com", server=f"https://127.0.0.1:{ACME_PORT}/directory")
    pods = {}
    for step in (None, ROUTES, TRAEFIK):
        args = IngressArgs(site=site_after(step), host=HOST, acme=acme)
        declared = objects(declare(lambda args=args: Ingress("traefik", args)))
        pods[step or "before"] = pod_of(named(declared, "Deployment", NAME))
    tools(), current_tools()

    seen = observed(keep_certificates, tmp_path, pods=pods)

    assert seen == {"with a group": [True] * 6, "without one": [True] * 6}


class Guarded(Component):
    """A route behind a chain, as a Dask dashboard's is, whose check refuses everyone."""

    def __init__(self, site):
        super().__init__("test:index:Guarded", "guarded", None)
        check = forward_auth(site, f"http://{POD_ADDRESS}:{POD_PORT}/refuse")
        check = traefik_object(self, "check", site, "Middleware", "check", check)
        chain = {"chain": {"middlewares": [site.metadata(check)]}}
        chain = traefik_object(self, "chain", site, "Middleware", "chain", chain)
        rule = Rule(service="private", port=POD_PORT, middlewares=[chain])
        Route("route", RouteArgs(site=site, name="route", host=HOST, rules=[rule]), self.child())


class Service(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(401 if self.path == "/refuse" else 200)
        self.end_headers()


def move_routes(folder, platforms, older, newer):
    """Return the statuses that a stranger gets, at each state that the move can pass through."""
    resolve_to_loopback(folder, HOST)
    run("ip", "address", "add", POD_ADDRESS, "dev", "lo")
    in_background(ThreadingHTTPServer((POD_ADDRESS, POD_PORT), Service).serve_forever)
    cluster = control_plane.ControlPlane(folder / "cluster", folder)
    cluster.start([], [])

    def kubectl(*arguments):
        return run(
            control_plane.programs() / "kubectl",
            "--kubeconfig",
            cluster.kubeconfig,
            "-n",
            "dev",
            *arguments,
        )

    def change(verb, *items):
        (folder / "items.json").write_text(
            json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
        )
        kubectl(verb, "-f", folder / "items.json")

    def start(step, programs):
        change("apply", *(it for it in platforms[step] if it["kind"] in SET_UP))
        kubectl("wait", "--for=condition=Established", "crd", "--all")
        (container,) = pod_of(named(platforms[step], "Deployment", NAME))["containers"]
        reach = {"endpoint": control_plane.SERVER, "certauthfilepath": cluster.authority.file}
        reach["token"] = kubectl("create", "token", NAME).strip()
        arguments = [*container["args"], "--providers.kubernetescrd.throttleduration=0"]
        for provider in ("kubernetescrd", "kubernetesingress"):
            arguments += [f"--providers.{provider}.{key}={text}" for key, text in reach.items()]
        traefik = Daemon([programs / "traefik", *arguments], folder / f"{step}.log", folder)
        traefik.wait_until(lambda: httpx.get(f"https://{HOST}/", verify=False))
        return traefik

    def statuses(until):
        """Return every status that is seen until one is, and for a second after."""
        found, deadline = set(), time.monotonic() + 60
        while time.monotonic() < deadline:
            found.add(httpx.get(f"https://{HOST}/", verify=False, timeout=60).status_code)
            if until in found:
                deadline = min(deadline, time.monotonic() + 1)
        return sorted(found)

    traefik = start(ROUTES, tools())
    metadata, ports = {"name": "private"}, [{"port": POD_PORT}]
    service = {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": metadata,
        "spec": {"ports": ports},
    }
    subsets = [{"addresses": [{"ip": POD_ADDRESS}], "ports": ports}]
    endpoints = {"apiVersion": "v1", "kind": "Endpoints", "metadata": metadata, "subsets": subsets}
    pods = {
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": metadata | {"labels": {"kubernetes.io/service-name": "private"}},
        "addressType": "IPv4",
        "endpoints": [{"addresses": [POD_ADDRESS], "conditions": {"ready": True, "serving": True}}],
        "ports": [{"name": "", "port": POD_PORT}],
    }
    change("apply", service, endpoints, pods, *older)
    seen = {"before": statuses(401), "moving": []}
    for verb, item in [*(("apply", it) for it in newer), *(("delete", it) for it in older)]:
        change(verb, item)
        seen["moving"] += statuses(401)
    change("delete", named(newer, "Middleware", "check"))
    seen["no check"] = statuses(404)
    change("apply", *newer)
    traefik.kill()
    start(TRAEFIK, current_tools())
    seen["version 3"] = statuses(401)
    return seen


def test_a_guarded_path_is_never_open_while_its_objects_change_their_group(declare, tmp_path):
    def platform(site):
        Addons("addons", AddonsArgs(site=site))
        Ingress("traefik", IngressArgs(site=site, host=HOST))

    def declared(program, step):
        return objects(declare(lambda: program(site_after(step))))

    tools(), current_tools(), control_plane.programs()

    seen = observed(
        move_routes,
        tmp_path,
        platforms={step: declared(platform, step) for step in (ROUTES, TRAEFIK)},
        older=declared(Guarded, None),
        newer=declared(Guarded, ROUTES),
    )

    assert set(seen.pop("moving")) == {401}
    assert 404 in seen["no check"]
    assert 401 in seen["version 3"]
    assert all(set(statuses) <= {401, 404} for statuses in seen.values())
