"""Stand-ins for kube-proxy and the cluster's DNS. Every address stays on loopback."""

import threading
from functools import partial
from pathlib import Path

from tools.sandbox.control_plane import Api, Json
from tools.sandbox.relays import Relays
from tools.toolchain.programs import require, run

_SERVICES_AND_PODS = ("10.96.0.0/16", "10.244.0.0/16")
_HEADLESS = "service.kubernetes.io/headless"  # A label of such a Service's endpoints.


class Network:
    def __init__(self, api: Api, relays: Relays, hosts: Path) -> None:
        self._relays, self._hosts, self._lock = relays, hosts, threading.Lock()
        self._own_lines = hosts.read_text()
        self._lines: dict[tuple[str, str], str] = {}
        self._endpoints: dict[tuple[str, str], list[Json]] = {}
        for addresses in _SERVICES_AND_PODS:
            run(require("ip"), "route", "add", "local", addresses, "dev", "lo")
        api.follow("endpoints", self._note)
        api.follow("services", self._serve)

    def _note(self, endpoints: Json) -> None:
        subsets = self._endpoints[_key(endpoints)] = endpoints.get("subsets", [])
        ready = subsets[0].get("addresses") if subsets else None
        if ready and _HEADLESS in endpoints["metadata"].get("labels", {}):
            self._name(_key(endpoints), ready[0]["ip"])

    def _serve(self, service: Json) -> None:
        key, address = _key(service), service["spec"].get("clusterIP", "None")
        if address == "None":
            return
        for port in service["spec"]["ports"]:
            self._relays.open((address, port["port"]), partial(self._pod, key, port.get("name")))
        self._name(key, address)

    def _name(self, service: tuple[str, str], address: str) -> None:
        parts = (*service, "svc", "cluster.local")
        line = " ".join([address, *(".".join(parts[: n + 1]) for n in range(len(parts)))])
        with self._lock:
            if self._lines.get(service) != line:
                self._lines[service] = line
                with self._hosts.open("r+") as file:  # It is mounted, and being read.
                    file.write(self._own_lines + "\n".join(self._lines.values()) + "\n")
                    file.truncate()

    def _pod(self, service: tuple[str, str], port_name: str | None) -> tuple[str, int] | None:
        ready = (
            (pod["ip"], port["port"])
            for subset in self._endpoints.get(service, ())
            for pod in subset.get("addresses", ())
            for port in subset["ports"]
            if port.get("name") == port_name
        )
        return next(ready, None)


def _key(item: Json) -> tuple[str, str]:
    return item["metadata"]["name"], item["metadata"]["namespace"]
