"""A stack's Helm releases as the cluster has them now."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from kubernetes import client

from repot.clients.kubernetes.claims import helm_marks
from repot.clients.kubernetes.cluster import Cluster
from repot.clients.kubernetes.helm import Release, read_histories
from repot.deployment.deployment import Deployment
from repot.guard.helm import (
    CLAIM,
    HOLDS_DATA,
    MAKES_CLAIMS,
    STATEFUL_SET,
    Holdings,
    claims,
    holdings,
)
from repot.migrate.releases import RELEASE
from repot.model.properties import Properties, reveal
from repot.model.values import merge_values
from repot.state.stack_state import StackState


def stored_releases(state: StackState) -> dict[str, Properties]:
    """Return the inputs of a stack's Helm releases, by URN."""
    releases = (each for each in state.managed.values() if each["type"] == RELEASE)
    return {each["urn"]: reveal(each["inputs"]) for each in releases}


def stored_objects(state: StackState) -> dict[str, Properties]:
    """Return the inputs of the Kubernetes objects that the stack declares itself, by URN."""
    found = {
        urn: reveal(each.get("inputs", {}))
        for urn, each in state.managed.items()
        if each["type"].startswith("kubernetes:")
    }
    return {urn: inputs for urn, inputs in found.items() if {"kind", "metadata"} <= inputs.keys()}


def held_by(release: Release, mentioning: str = HOLDS_DATA) -> Holdings:
    return holdings(release.objects(mentioning), release.namespace)


def basis(history: list[Release]) -> Release:
    """Return the revision from which Helm works out what an upgrade deletes."""
    return next((each for each in history if each.status == "deployed"), history[0])


def as_helm_makes(claim: Properties, release: Properties) -> Properties:
    """Return a claim with Helm's marks, unless a StatefulSet makes it."""
    if claim.get("kind") != CLAIM:
        return claim
    return merge_values(claim, {"metadata": helm_marks(release["name"], release["namespace"])})


class Installed:
    """Reads each namespace once, and only if it is asked about."""

    def __init__(self, deployment: Deployment) -> None:
        self._deployment = deployment
        self._histories: dict[str, dict[str, list[Release]]] = {}
        self._objects: dict[str, Holdings] = {}

    @cached_property
    def cluster(self) -> Cluster:
        return self._deployment.cluster()

    @property
    def access(self) -> tuple[str | None, str | None]:
        """The kubeconfig and context with which another program reaches the same cluster."""
        deployment = self._deployment
        kubeconfig = reveal(deployment.backend.states["cluster"].outputs.get("kubeconfig"))
        return kubeconfig, deployment.cloud.kube_context(deployment.config)

    def history(self, inputs: Properties) -> list[Release]:
        """Return a release's revisions, the latest first. There are none if it is not installed."""
        namespace = inputs["namespace"]
        if namespace not in self._histories:
            self._histories[namespace] = read_histories(self.cluster, namespace)
        return self._histories[namespace].get(inputs["name"], [])

    def live(self, keys: Iterable[tuple[str, str, str]]) -> Holdings:
        """Return those of these claims and StatefulSets that exist and are not being deleted."""
        found: Holdings = {}
        for key in keys:
            kind, namespace, _ = key
            if kind in (CLAIM, STATEFUL_SET):
                if namespace not in self._objects:
                    self._objects[namespace] = self._read(namespace)
                if key in self._objects[namespace]:
                    found[key] = self._objects[namespace][key]
        return found

    def missing_claims(self, history: list[Release]) -> Holdings:
        """Return the claims that a release has had and still lists, but that are gone or going."""
        complete = next((each for each in history if each.was_complete), None)
        if complete is None:
            return {}
        listed = claims(held_by(complete, MAKES_CLAIMS))
        if complete is not history[0]:
            still = claims(held_by(history[0], MAKES_CLAIMS))
            listed = {key: each for key, each in listed.items() if key in still}
        there = self.live(listed)
        return {key: each for key, each in listed.items() if key not in there}

    def _read(self, namespace: str) -> Holdings:
        api = self.cluster.core.api_client
        calls: dict[str, Any] = {
            CLAIM: self.cluster.core.list_namespaced_persistent_volume_claim,
            STATEFUL_SET: client.AppsV1Api(api).list_namespaced_stateful_set,
        }
        return {
            (kind, namespace, each.metadata.name): api.sanitize_for_serialization(each)
            for kind, call in calls.items()
            for each in self.cluster.listed(call, namespace)
            if not each.metadata.deletion_timestamp
        }
