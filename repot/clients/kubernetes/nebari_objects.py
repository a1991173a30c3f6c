"""What an import reads of the objects that Nebari made, and how their fields change hands."""

import base64
import json
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import tenacity
from kubernetes import dynamic

from repot.clients.kubernetes.claims import HELM_RELEASE, helm_marks
from repot.clients.kubernetes.cluster import Cluster
from repot.config.limits import gunzip
from repot.model.properties import Properties
from repot.model.values import merge_values

# OpenTofu's field managers: of its typed resources, and of `kubernetes_manifest`.
TYPED_MANAGER, MANIFEST_MANAGER = "HashiCorp", "Terraform"
# The last is that of Nebari's CLI, which applies Kuberhealthy.
NEBARI_MANAGERS = (TYPED_MANAGER, MANIFEST_MANAGER, "python-client")


class NebariObjects:
    """Reads the objects that Nebari made, and hands their fields to another manager."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster, self._core = cluster, cluster.core

    def namespace_uid(self, name: str) -> str | None:
        with self._cluster.reaching(missing_ok=True):
            return str(self._core.read_namespace(name).metadata.uid)
        return None

    def config_map_data(self, namespace: str, name: str) -> dict[str, str] | None:
        with self._cluster.reaching(missing_ok=True):
            return dict(self._core.read_namespaced_config_map(name, namespace).data or {})
        return None

    def claim_fields_of_opentofu(self, namespace: str, name: str) -> list[str] | None:
        """Return the keys of its spec that OpenTofu set.

        State cannot tell them from the cluster's.
        """
        with self._cluster.reaching(missing_ok=True):
            claim = self._core.read_namespaced_persistent_volume_claim(name, namespace)
            return [
                key.removeprefix("f:")
                for entry in claim.metadata.managed_fields or ()
                if entry.manager == TYPED_MANAGER
                for key in entry.fields_v1.get("f:spec", ())
            ]
        return None

    def helm_release(self, namespace: str, name: str) -> dict[str, Any] | None:
        """Return helm's own record of the newest revision."""
        # Nebari keeps every revision, and each holds its whole chart.
        selector = f"owner=helm,name={name},status!=superseded"
        revisions = self._cluster.listed(
            self._core.list_namespaced_secret, namespace, label_selector=selector
        )
        if not revisions:
            return None
        newest = max(revisions, key=lambda each: int(each.metadata.labels["version"]))
        packed = base64.b64decode(base64.b64decode(newest.data["release"]))
        return dict(json.loads(gunzip(f"The Secret {newest.metadata.name}", packed)))

    def remove_annotations(self, target: Properties, prefix: str) -> None:
        """Remove the live annotations that the target declares and that start with the prefix."""
        declared = target["metadata"].get("annotations") or ()
        if names := [name for name in declared if name.startswith(prefix)]:
            with self._cluster.reaching(missing_ok=True):
                self._patch(target, {"annotations": dict.fromkeys(names)})

    def apply_as_opentofu(self, manifest: Properties) -> None:
        """Apply a whole object as `kubernetes_manifest` would."""
        with self._cluster.reaching():
            self._api.server_side_apply(
                body=manifest,
                field_manager=MANIFEST_MANAGER,
                force_conflicts=True,
                **self._place(manifest),
            )

    def give_to_helm(
        self,
        objects: Mapping[tuple[str, str], Sequence[str]],
        release: str,
        namespace: str,
        is_shared: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """Let a release's first install take these, by API version and kind, as they run.

        It also takes them from a release of the same name in a namespace that `is_shared` accepts.
        """
        marks = helm_marks(release, namespace)
        for (version, kind), names in objects.items():
            for name in names:
                metadata = {"name": name, "namespace": namespace}
                target = {"apiVersion": version, "kind": kind, "metadata": metadata}
                unknown_kind = suppress(dynamic.exceptions.ResourceNotFoundError)
                with unknown_kind, self._cluster.reaching(missing_ok=True):
                    live = self._api.get(**self._place(target)).to_dict()["metadata"]
                    notes = live.get("annotations") or {}
                    owner, place = notes.get(HELM_RELEASE), notes.get(f"{HELM_RELEASE}space", "")
                    if owner is None or (owner == release and is_shared(place)):
                        self._patch(target, marks)

    def pass_fields(
        self, target: Properties, managers: Collection[str], heir: str, operation: str
    ) -> None:
        """Give these managers' fields of an object to another manager. No value changes."""
        with self._cluster.reaching(missing_ok=True):
            self._pass_fields(target, managers, {"manager": heir, "operation": operation})

    @tenacity.retry(
        retry=tenacity.retry_if_exception_type(dynamic.exceptions.ConflictError),
        stop=tenacity.stop_after_attempt(5),
        reraise=True,
    )
    def _pass_fields(self, target: Properties, managers: Collection[str], heir: Properties) -> None:
        metadata = self._api.get(**self._place(target)).to_dict()["metadata"]
        entries = metadata.get("managedFields", [])
        own = [each for each in entries if not each.get("subresource")]
        if not any(each["manager"] in managers for each in own):
            return
        passed = [each for each in own if each["manager"] in (*managers, heir["manager"])]
        others = [each for each in entries if each not in passed]
        patch = {
            "managedFields": [merge_values(*passed, heir), *others],
            # With this, the patch fails if the object has changed since it was read.
            "resourceVersion": metadata["resourceVersion"],
        }
        self._patch(target, patch)

    def _patch(self, target: Properties, metadata: Properties) -> None:
        merging = "application/merge-patch+json"
        self._api.patch(body={"metadata": metadata}, content_type=merging, **self._place(target))

    def _place(self, target: Properties) -> Properties:
        kind = self._api.resources.get(api_version=target["apiVersion"], kind=target["kind"])
        names = {key: target["metadata"].get(key) for key in ("name", "namespace")}
        return {"resource": kind, **names}

    @cached_property
    def _api(self) -> Any:
        return dynamic.DynamicClient(self._core.api_client)
