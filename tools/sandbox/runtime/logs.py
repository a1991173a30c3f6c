"""The containers' logs, which the API server can read as it does a kubelet's."""

from pathlib import Path
from urllib.parse import urlsplit

from tools.sandbox.authority import Authority
from tools.sandbox.control_plane import Api, Json
from tools.sandbox.kubelet import is_job
from tools.sandbox.servers import Reply, http_server


class Logs:
    def __init__(self, api: Api, directory: Path, keys: Path) -> None:
        self._directory = directory
        self._latest: dict[tuple[str, ...], Path] = {}  # By the names of pod and container.
        port = http_server(self._answer, Authority(keys, "Kubelet").context("localhost"))
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": port}},
        }
        for node in api.call("GET", "/api/v1/nodes")["items"]:
            api.call(
                "PATCH", f"/api/v1/nodes/{node['metadata']['name']}/status", {"status": status}
            )

    def file(self, pod: Json, container: Json) -> Path:
        name, uid = pod["metadata"]["name"], pod["metadata"]["uid"]
        # A StatefulSet's pods, and a user's, all have one name.
        stem = f"job-{name}" if is_job(pod) else f"pod-{name}-{uid[:8]}"
        file = self._directory / f"{stem}-{container['name']}.log"
        self._latest[name, container["name"]] = file
        return file

    def _answer(self, _host: str, path: str, _body: bytes) -> Reply | None:
        file = self._latest.get(tuple(urlsplit(path).path.split("/")[-2:]))
        return Reply(file.read_bytes(), "text/plain") if file and file.exists() else None
