"""A real Kubernetes control plane on loopback: etcd, API server, controllers, scheduler."""

import base64
import json
import logging
import secrets
import ssl
import time
from collections.abc import Callable, Sequence
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import httpx
from cryptography import x509

from tools.sandbox.authority import Authority
from tools.sandbox.servers import Daemon, in_background
from tools.sandbox.settings import Port
from tools.toolchain.programs import conda

CONTEXT = "loopback"
SERVER = f"https://127.0.0.1:{Port.KUBERNETES}"
RESYNC_SECONDS = 10

Json = dict[str, Any]

log = logging.getLogger(__name__)


def programs() -> Path:
    """The folder with the servers, `kubectl` and `helm`, installed if need be."""
    packages = ("etcd", "kubernetes-server=1.34", "kubernetes-client=1.34", "kubernetes-helm=3.19")
    return conda("cluster", *packages) / "bin"


class Api:
    """The few calls that the stand-ins make on the API server."""

    def __init__(self, token: str, authority: Path) -> None:
        self._http = httpx.Client(
            base_url=SERVER,
            headers={"Authorization": f"Bearer {token}", "User-Agent": "node-stand-in"},
            verify=ssl.create_default_context(cafile=authority),
            timeout=120,
            trust_env=False,
        )

    def call(self, method: str, path: str, body: Json | None = None) -> Json:
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        response = self._http.request(method, path, json=body, headers={"Content-Type": media})
        result: Json = response.raise_for_status().json()
        return result

    def secret(self, namespace: str, name: str) -> dict[str, str]:
        data = self.call("GET", f"/api/v1/namespaces/{namespace}/secrets/{name}").get("data", {})
        return {key: base64.b64decode(value).decode() for key, value in data.items()}

    def check_ready(self) -> None:
        self._http.get("/readyz").raise_for_status()

    def follow(self, plural: str, handler: Callable[[Json], None]) -> None:
        """Call `handler` with each object that changes, and every few seconds with all of them.

        The repeats retry whatever failed.
        """
        in_background(self._follow, plural, handler)

    def _follow(self, plural: str, handler: Callable[[Json], None]) -> None:
        # With no version, the server would first wait for its cache to be told of etcd's latest
        # revision, which this old etcd does only when an object of the same kind changes.
        path = f"/api/v1/{plural}?watch=true&resourceVersion=0&timeoutSeconds={RESYNC_SECONDS}"
        while True:
            try:
                with self._http.stream("GET", path) as response:
                    for line in response.raise_for_status().iter_lines():
                        _dispatch(json.loads(line), handler)
            except (httpx.HTTPError, ValueError) as error:
                log.warning("watching %s: %s", plural, error)
                time.sleep(0.5)


def _dispatch(event: Json, handler: Callable[[Json], None]) -> None:
    if event["type"] not in ("ADDED", "MODIFIED"):
        return
    try:
        handler(event["object"])
    except httpx.HTTPError as error:  # Mostly a race with a controller.
        log.debug("%s: %s", event["object"]["metadata"]["name"], error)
    except Exception:
        log.exception("handling %s", event["object"]["metadata"]["name"])


class ControlPlane:
    """An empty cluster whose files live in `directory`."""

    def __init__(self, directory: Path, logs: Path) -> None:
        self.authority = Authority(directory, "kubernetes")
        self.kubeconfig = directory / "kubeconfig"
        self._directory, self._logs = directory, logs
        self._token = secrets.token_hex(24)

    def start(self, host_names: Sequence[str], flags: Sequence[str]) -> Api:
        etcd, peer = f"http://127.0.0.1:{Port.ETCD}", f"http://127.0.0.1:{Port.ETCD_PEER}"
        self._run(
            "etcd",
            "--data-dir=etcd",
            "--unsafe-no-fsync",
            "--heartbeat-interval=20",  # With the next, shortens the first election.
            "--election-timeout=100",
            f"--listen-client-urls={etcd}",
            f"--advertise-client-urls={etcd}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        )
        loopback = x509.IPAddress(ip_address("127.0.0.1"))
        chain = self.authority.issue(loopback, *map(x509.DNSName, host_names))
        (self._directory / "tokens.csv").write_text(f"{self._token},admin,admin,system:masters\n")
        server = self._run(
            "kube-apiserver",
            f"--etcd-servers={etcd}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={Port.KUBERNETES}",
            f"--tls-cert-file={chain}",
            f"--tls-private-key-file={chain}",
            "--token-auth-file=tokens.csv",
            "--authorization-mode=RBAC",
            "--service-account-issuer=https://kubernetes.default.svc",
            f"--service-account-key-file={chain}",
            f"--service-account-signing-key-file={chain}",
            "--allow-privileged=true",
            # Endpoints may not hold a loopback address.
            "--endpoint-reconciler-type=none",
            # The stand-in node sends no heartbeats, so nothing judges its health.
            "--disable-admission-plugins=TaintNodesByCondition",
            *flags,
        )
        api = Api(self._token, self.authority.file)
        server.wait_until(api.check_ready)
        self._start_controllers(chain)
        return api

    def _start_controllers(self, key: Path) -> None:
        self._write_kubeconfig()
        client = (f"--kubeconfig={self.kubeconfig}", "--leader-elect=false", "--secure-port=0")
        self._run(
            "kube-controller-manager",
            *client,
            "--controllers=*,-node-lifecycle-controller",
            f"--service-account-private-key-file={key}",
            f"--root-ca-file={self.authority.file}",
            "--flex-volume-plugin-dir=flex-volume",
            "--pvclaimbinder-sync-period=2s",
            "--kube-api-qps=200",
            "--kube-api-burst=400",
        )
        # It can miss a claim that binds at once, and would try that pod again in five minutes.
        self._run("kube-scheduler", *client, "--pod-max-in-unschedulable-pods-duration=5s")

    def _run(self, name: str, *flags: str) -> Daemon:
        return Daemon([programs() / name, *flags], self._logs / f"{name}.log", self._directory)

    def _write_kubeconfig(self) -> None:
        authority = base64.b64encode(self.authority.pem).decode()
        cluster = {"server": SERVER, "certificate-authority-data": authority}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": CONTEXT,
            "clusters": [{"name": CONTEXT, "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": self._token}}],
            "contexts": [{"name": CONTEXT, "context": {"cluster": CONTEXT, "user": "admin"}}],
        }
        self.kubeconfig.touch(mode=0o600)
        self.kubeconfig.write_text(json.dumps(config, indent=2))
