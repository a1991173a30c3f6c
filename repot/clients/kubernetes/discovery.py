"""Finds Kubernetes objects and Helm releases, by namespace and name."""

from kubernetes import dynamic

from repot.clients.discovery import Found
from repot.clients.kubernetes.cluster import Cluster
from repot.clients.kubernetes.nebari_objects import MANIFEST_MANAGER, TYPED_MANAGER, NebariObjects
from repot.config import Config
from repot.errors import RefusedError
from repot.model.data import DATA_KINDS
from repot.model.properties import Properties

_RELEASE = "kubernetes:helm.sh/v3:Release"
# The provider ends its own name at random. A cutover gives Nebari's fields the second.
_OUR_MANAGERS = ("pulumi-kubernetes", "repot")
NEBARI_MANAGERS = (TYPED_MANAGER, MANIFEST_MANAGER)
_TIMEOUT_SECONDS = 30


class Search:
    """Finds Kubernetes objects and Helm releases."""

    def __init__(self, config: Config, provider: Properties) -> None:
        self._cluster = Cluster(provider.get("kubeconfig"), provider.get("context"))
        # Its own discovery reads every API group, and shares a file with other processes.
        self._api = dynamic.DynamicClient(self._cluster.core.api_client, discoverer=lambda *_: None)
        self._kinds: dict[str, list[Properties]] = {}

    def find(self, type_: str, inputs: Properties) -> Found | None:
        if type_ == _RELEASE:
            return self._release(inputs["namespace"], inputs["name"])
        live = self.read(inputs)
        if live is None:
            return None
        metadata = live["metadata"]
        name = "/".join(filter(None, (metadata.get("namespace"), metadata["name"])))
        # For a Service's addresses. One that it has yet to get stays unknown.
        outputs = {key: live[key] for key in ("spec", "status") if any(live.get(key, {}).values())}
        manager = _field_manager(live)
        if manager is None and type_ in DATA_KINDS:
            _require_not_anothers(inputs, live, name)
        return Found(name, outputs, live=live, field_manager=manager)

    def read(self, manifest: Properties) -> Properties | None:
        version, metadata = manifest["apiVersion"], manifest["metadata"]
        root = f"/apis/{version}" if "/" in version else f"/api/{version}"
        if root not in self._kinds:
            self._kinds[root] = (self._get(root) or {}).get("resources", [])
        for kind in self._kinds[root]:
            if kind["kind"] == manifest["kind"] and "/" not in kind["name"]:
                place = f"/namespaces/{metadata.get('namespace') or 'default'}"
                within = place if kind["namespaced"] else ""
                return self._get(f"{root}{within}/{kind['name']}/{metadata['name']}")
        return None

    def _release(self, namespace: str, name: str) -> Found | None:
        record = NebariObjects(self._cluster).helm_release(namespace, name)
        if record is None:
            return None
        return Found(
            f"{namespace}/{name}",
            is_unfinished=record["info"]["status"] != "deployed",
            live={"values": record.get("config") or {}},
        )

    def _get(self, path: str) -> Properties | None:
        with self._cluster.reaching(missing_ok=True):
            found: Properties = self._api.request(
                "get", path, serializer=lambda _, body: body, _request_timeout=_TIMEOUT_SECONDS
            )
            return found
        return None


def _managers(live: Properties) -> list[str]:
    """Return the names of an object's field managers, the latest first."""
    entries = [e for e in live["metadata"].get("managedFields", ()) if not e.get("subresource")]
    return [each["manager"] for each in sorted(entries, key=lambda e: e.get("time", ""))][::-1]


def _field_manager(live: Properties) -> str | None:
    managers = _managers(live)
    ours = (each for each in managers if each.startswith(_OUR_MANAGERS))
    return next(ours, None) or next((each for each in managers if each in NEBARI_MANAGERS), None)


def _require_not_anothers(inputs: Properties, live: Properties, name: str) -> None:
    """Refuse data that someone else made. Once it was in state, a destroy would delete it."""
    entries = live["metadata"].get("managedFields", ())
    # Whoever declared a spec manages it, and whoever made a namespace manages its name's label.
    made_by = "f:spec" if "spec" in inputs else "f:kubernetes.io/metadata.name"
    if makers := sorted({each["manager"] for each in entries if made_by in repr(each)}):
        raise RefusedError(
            f"The {inputs['kind']} {name} was made by {', '.join(makers)}, not by this "
            "deployment, which declares one of that name. It may hold someone else's data, so "
            "repot will not take it."
        )
