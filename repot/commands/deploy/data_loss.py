"""Carries out the losses of data that the operator has allowed by name."""

import threading
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import tenacity

from repot.clients.kubernetes.claims import Claims
from repot.clients.kubernetes.cluster import Cluster
from repot.clients.kubernetes.mounts import Mounts
from repot.deployment.deployment import Deployment
from repot.deployment.helm_releases import Installed, as_helm_makes, stored_releases
from repot.deployment.volumes import CLAIM, abandon_disks, claim_owners
from repot.errors import RepotError
from repot.guard.plan import Refusal
from repot.migrate.releases import RELEASE
from repot.model.properties import Properties

_LOOK_EVERY_SECONDS = 1


@contextmanager
def released(deployment: Deployment, stage: str, urns: Collection[str]) -> Iterator[None]:
    """Unprotect just these resources for a block, and clear the way for their deletion.

    Whichever are left afterwards are protected again. The disks that they had are kept.
    """
    with unprotected(deployment, stage, urns), unmounted(deployment, stage, urns) as way:
        yield
    if way:
        way.finish()


@contextmanager
def unprotected(deployment: Deployment, stage: str, urns: Collection[str]) -> Iterator[None]:
    if not urns:
        yield
        return
    backend = deployment.backend
    try:
        backend.stack(stage).set_protection(urns, False)
        yield
    finally:
        backend.load(stage)
        backend.protect(stage)


@contextmanager
def unmounted(
    deployment: Deployment, stage: str, urns: Collection[str]
) -> Iterator["_Unmounter | None"]:
    """Stop the pods that mount a claim of these resources, as soon as its deletion starts.

    Only Pulumi deletes a claim, so nothing is stopped for a replacement that does not happen.
    """
    resources = deployment.backend.states[stage].resources
    if not any(resources[urn]["type"] in (CLAIM, RELEASE) for urn in urns):
        yield None
        return
    way, done = _Unmounter(deployment, stage, urns), threading.Event()
    with ThreadPoolExecutor(1) as pool:
        clearing = pool.submit(way.clear_until, done)
        try:
            yield way
        finally:
            done.set()
    clearing.result()


class _Unmounter:
    def __init__(self, deployment: Deployment, stage: str, urns: Collection[str]) -> None:
        self._deployment, self._stage = deployment, stage
        self._claims = Claims(deployment.cluster(), deployment.config.namespace)
        self._mounts = Mounts(
            self._claims, lambda pod: deployment.say("progress", stage, f"stopped the pod {pod}")
        )
        owners = claim_owners(deployment, self._claims)
        self._names = {name for name, urn in owners.items() if urn in urns}
        self._servers: dict[str, set[str]] = {}  # By claim, once its deletion has started.

    def clear_until(self, done: threading.Event) -> None:
        while not done.is_set():
            try:
                self._clear()
            except RepotError as error:
                self._deployment.say("warning", self._stage, f"Pods may be in the way. {error}")
            done.wait(_LOOK_EVERY_SECONDS)

    def finish(self) -> None:
        claims = self._claims
        try:
            # Where the share outlasts its server's disk, the pods hold handles to the old one.
            shares = [each for each in claims.volumes() if each.claim not in self._names]
            stale = set().union(*self._servers.values()) & {each.nfs_server for each in shares}
            self._mounts.stop_clients(stale)
            abandon_disks(self._deployment, claims, self._names)
        except RepotError as error:
            self._deployment.say("warning", self._stage, f"A disk may be left unlisted. {error}")

    def _clear(self) -> None:
        live = self._claims.live()
        going = [it for it in self._names & live.keys() if live[it].metadata.deletion_timestamp]
        for name in going:
            if name not in self._servers:
                self._servers[name] = self._mounts.servers_behind(name)
                self._mounts.stop_clients(self._servers[name])
        if going:
            self._mounts.stop_mounting(going)
        # A static volume is bound to its old claim's UID, and would keep the new one pending.
        for each in self._claims.unclaimed():
            if each.claim in self._names and each.claim_uid and not each.is_dynamic:
                self._claims.reserve(each)


WAIT_SECONDS = 180


def remake_claims(deployment: Deployment, stage: str, losses: Iterable[Refusal]) -> None:
    """Make a release's missing claims again, empty.

    Pulumi sees no change in such a release, and would do nothing.
    """
    installed, stored = Installed(deployment), stored_releases(deployment.backend.states[stage])
    for urn in {each.urn for each in losses if each.fate == "missing"} & stored.keys():
        history = installed.history(stored[urn])
        for (_, namespace, name), claim in installed.missing_claims(history).items():
            _await_deletion(installed.cluster, namespace, name)
            if not _found(installed.cluster, namespace, name):  # A StatefulSet may be quicker.
                with installed.cluster.reaching():
                    installed.cluster.core.create_namespaced_persistent_volume_claim(
                        namespace, as_helm_makes(claim, stored[urn])
                    )
            deployment.say("progress", stage, f"made an empty claim {name}")


def _await_deletion(cluster: Cluster, namespace: str, name: str) -> None:
    """Delete the pods that mount a claim, and wait for its deletion to end."""
    for pod in cluster.listed(cluster.core.list_namespaced_pod, namespace):
        sources = [volume.persistent_volume_claim for volume in pod.spec.volumes or ()]
        if any(each and each.claim_name == name for each in sources):
            with cluster.reaching(missing_ok=True):
                cluster.core.delete_namespaced_pod(pod.metadata.name, namespace)
    lingers = tenacity.Retrying(
        retry=tenacity.retry_if_result(bool),
        stop=tenacity.stop_after_delay(WAIT_SECONDS),
        wait=tenacity.wait_fixed(1),
        retry_error_callback=lambda _: True,
    )(lambda: any(each["deletion_timestamp"] for each in _found(cluster, namespace, name)))
    if lingers:
        raise RepotError(
            f"The claim {name} is still being deleted. See what holds it with "
            f"`kubectl -n {namespace} describe pvc {name}`, and deploy again."
        )


def _found(cluster: Cluster, namespace: str, name: str) -> list[Properties]:
    call = cluster.core.list_namespaced_persistent_volume_claim
    listed = cluster.listed(call, namespace, field_selector=f"metadata.name={name}")
    return [each.metadata.to_dict() for each in listed]
