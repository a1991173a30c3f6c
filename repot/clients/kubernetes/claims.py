"""A namespace's volume claims, and the volumes that are or were theirs."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from kubernetes import client

from repot.clients.kubernetes.cluster import TIMEOUT, Cluster
from repot.clients.wait import wait_until_empty
from repot.errors import RepotError
from repot.model import ceph
from repot.model.properties import Properties
from repot.model.values import merge_values

# A volume outlasts its claim and its namespace, so it says itself whose it is.
OWNER = "repot/deployment"
ABANDONED = "repot/let-go"
HELM_RELEASE = "meta.helm.sh/release-name"
_BINDER = "repot-recover"
_IN_USE = "kubernetes.io/pvc-protection"
_WAIT_SECONDS = 60


@dataclass(frozen=True, kw_only=True)
class Volume:
    """A PersistentVolume, with the claim that it last had."""

    name: str
    id: str  # What the cloud calls its disk.
    namespace: str | None  # This and the next two are of the claim that it last had.
    claim: str | None
    claim_uid: str | None
    storage_class: str
    policy: str
    is_dynamic: bool
    nfs_server: str | None
    is_in_ceph: bool = False  # Then it has no disk of its own.
    owner: str | None
    is_abandoned: bool

    @classmethod
    def of(cls, found: Any) -> "Volume":
        spec, notes = found.spec, found.metadata.annotations or {}
        claim = spec.claim_ref or client.V1ObjectReference()
        handles = (
            spec.csi and spec.csi.volume_handle,
            spec.aws_elastic_block_store and spec.aws_elastic_block_store.volume_id.split("/")[-1],
            spec.gce_persistent_disk and spec.gce_persistent_disk.pd_name,
            spec.azure_disk and spec.azure_disk.disk_uri,
        )
        return cls(
            name=found.metadata.name,
            id=next(filter(None, handles), found.metadata.name),
            namespace=claim.namespace,
            claim=claim.name,
            claim_uid=claim.uid,
            storage_class=spec.storage_class_name or "",
            policy=spec.persistent_volume_reclaim_policy,
            is_dynamic="pv.kubernetes.io/provisioned-by" in notes,
            nfs_server=spec.nfs and spec.nfs.server,
            is_in_ceph=bool(spec.csi)
            and spec.csi.driver == f"{claim.namespace}{ceph.DRIVER_SUFFIX}",
            owner=notes.get(OWNER),
            is_abandoned=ABANDONED in notes,
        )


class Claims:
    """The volume claims of one namespace, and their volumes."""

    def __init__(self, cluster: Cluster, namespace: str) -> None:
        self.cluster, self.namespace, self._core = cluster, namespace, cluster.core

    def live(self) -> dict[str, Any]:
        """Return the claims by name, including those that are being deleted."""
        call = self._core.list_namespaced_persistent_volume_claim
        return {each.metadata.name: each for each in self.cluster.listed(call, self.namespace)}

    def all_volumes(self) -> list[Volume]:
        return list(map(Volume.of, self.cluster.listed(self._core.list_persistent_volume)))

    def volumes(self) -> list[Volume]:
        return [each for each in self.all_volumes() if each.namespace == self.namespace]

    def unclaimed(self) -> list[Volume]:
        """Return the volumes whose claim is gone."""
        volumes = self.volumes()  # First, so that none is newer than the list of claims.
        uids = {each.metadata.uid for each in self.live().values()}
        return [each for each in volumes if each.claim_uid not in uids]

    def of_releases(self, releases: Collection[str]) -> dict[str, str]:
        """Return the release of each claim that these made, themselves or through a controller."""
        live = self.live()
        found = {name: _release(each) for name, each in live.items()}
        found |= {name: _release(owner) for name, owner in self._stateful_sets(live).items()}
        found |= {name: ceph.CLUSTER_RELEASE for name, each in live.items() if _is_of_ceph(each)}
        return {name: release for name, release in found.items() if release in releases}

    def makers(self) -> dict[str, list[tuple[str, str]]]:
        """Return the kind and name of each object that had a controller make a claim, by claim."""
        live = self.live()
        found = {name: _owners(each) for name, each in live.items()}
        for name, owner in self._stateful_sets(live).items():
            found[name] += [("StatefulSet", owner.metadata.name), *_owners(owner)]
        return {name: makers for name, makers in found.items() if makers}

    def _stateful_sets(self, names: Collection[str]) -> dict[str, Any]:
        """Return the StatefulSet that made each of these claims, if one did."""
        found: dict[str, Any] = {}
        call = self.cluster.apps.list_namespaced_stateful_set
        for owner in self.cluster.listed(call, self.namespace):
            for template in owner.spec.volume_claim_templates or ():
                pattern = re.escape(f"{template.metadata.name}-{owner.metadata.name}-") + r"\d+"
                found |= {name: owner for name in names if re.fullmatch(pattern, name)}
        return found

    def retain(self, volume: Volume, owner: str) -> None:
        notes = {"annotations": {OWNER: owner, ABANDONED: None}}
        self._patch(volume, metadata=notes, spec={"persistentVolumeReclaimPolicy": "Retain"})

    def abandon(self, volume: Volume) -> None:
        """Mark a volume as given up. It stays, but `recover` will bind nothing to it again."""
        self._patch(volume, metadata={"annotations": {ABANDONED: "true"}})

    def reclaim(self, volume: Volume) -> None:
        """Has its provisioner delete it, and its disk, once no claim is bound to it."""
        self._patch(volume, spec={"persistentVolumeReclaimPolicy": "Delete"})

    def forget(self, volume: Volume) -> None:
        """Delete the object of a volume whose provisioner is gone, with all that it held."""
        self._patch(volume, metadata={"finalizers": None})
        with self.cluster.reaching(missing_ok=True):
            self._core.delete_persistent_volume(volume.name, **TIMEOUT)

    def reserve(self, volume: Volume) -> None:
        """Reserve a volume for the next claim of the same name."""
        claim = {"namespace": self.namespace, "name": volume.claim}
        self._patch(volume, spec={"claimRef": claim | {"uid": None, "resourceVersion": None}})

    def rebind(self, volume: Volume, claim: Properties, manager: str) -> None:
        """Make a claim again, as `manager` would, on the volume that it had."""
        name = claim["metadata"]["name"]
        self._finish_deleting(name, volume)
        self.reserve(volume)
        head = {"apiVersion": "v1", "kind": "PersistentVolumeClaim", "metadata": {"name": name}}
        binding = {"spec": {"volumeName": volume.name, "storageClassName": volume.storage_class}}
        self._apply(merge_values(claim, head, binding), manager)
        # The first manager's next apply would otherwise remove these, which cannot change.
        self._apply(head | binding, _BINDER)

        def unbound() -> list[str]:
            now = self.live().get(name)
            return [] if now and now.status.phase == "Bound" else [name]

        if wait_until_empty(_WAIT_SECONDS, unbound):
            raise RepotError(
                f"The claim {name} is made, but is not yet bound to its volume {volume.name}. "
                f"See `kubectl -n {self.namespace} describe pvc {name}`."
            )

    def _finish_deleting(self, name: str, volume: Volume) -> None:
        """Remove the finalizer of a claim that is being deleted.

        Its pods keep running, since a StatefulSet would give a new pod an empty claim at once.
        """
        old = self.live().get(name)
        if old is None:
            return
        if old.metadata.deletion_timestamp and old.metadata.uid == volume.claim_uid:
            rest = [each for each in old.metadata.finalizers or () if each != _IN_USE]
            with self.cluster.reaching(missing_ok=True):
                self._core.patch_namespaced_persistent_volume_claim(
                    name,
                    self.namespace,
                    {"metadata": {"uid": volume.claim_uid, "finalizers": rest}},
                    _content_type="application/merge-patch+json",
                    **TIMEOUT,
                )
        if name in self.live():
            raise RepotError(
                f"A claim named {name} is in the way, so the volume {volume.name} was left as it "
                "is. Run `repot recover` again."
            )

    def _apply(self, claim: Properties, manager: str) -> None:
        with self.cluster.reaching():
            self._core.patch_namespaced_persistent_volume_claim(
                claim["metadata"]["name"],
                self.namespace,
                claim,
                field_manager=manager,
                _content_type="application/apply-patch+yaml",
                **TIMEOUT,
            )

    def _patch(self, volume: Volume, **change: Properties) -> None:
        with self.cluster.reaching(missing_ok=True):
            self._core.patch_persistent_volume(
                volume.name, change, _content_type="application/merge-patch+json", **TIMEOUT
            )


def _release(found: Any) -> str:
    return str((found.metadata.annotations or {}).get(HELM_RELEASE, ""))


def _owners(found: Any) -> list[tuple[str, str]]:
    """Return the kind and name of a claim's owners.

    A pod does not count, since its claims are scratch.
    """
    owners = found.metadata.owner_references or ()
    return [(each.kind, each.name) for each in owners if each.kind != "Pod"]


def _is_of_ceph(claim: Any) -> bool:
    return any(each.kind == "CephCluster" for each in claim.metadata.owner_references or ())


def helm_marks(release: str, namespace: str) -> dict[str, dict[str, str]]:
    """Return the metadata by which Helm knows an object as a release's own."""
    return {
        "labels": {"app.kubernetes.io/managed-by": "Helm"},
        "annotations": {HELM_RELEASE: release, f"{HELM_RELEASE}space": namespace},
    }
