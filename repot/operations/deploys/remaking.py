"""Makes a chart's missing claims again, empty, once their owner has said so."""

from collections.abc import Iterable

import tenacity

from repot.clouds.kubernetes.cluster import Cluster
from repot.errors import RepotError
from repot.guard.plan import Refusal
from repot.model.properties import Properties
from repot.operations.deployment.installed import Installed, as_helm_makes, stored_releases
from repot.operations.deployment.opening import Deployment

WAIT_SECONDS = 180


def remake_claims(deployment: Deployment, stage: str, losses: Iterable[Refusal]) -> None:
    """For before an apply. Pulumi sees no change in such a release, and would do nothing."""
    installed, stored = Installed(deployment), stored_releases(deployment.backend.states[stage])
    for urn in {each.urn for each in losses if each.fate == "missing"} & stored.keys():
        history = installed.history(stored[urn])
        for (_, namespace, name), claim in installed.missing_claims(history).items():
            _let_go(installed.cluster, namespace, name)
            if not _found(installed.cluster, namespace, name):  # A StatefulSet may be quicker.
                with installed.cluster.reaching():
                    installed.cluster.core.create_namespaced_persistent_volume_claim(
                        namespace, as_helm_makes(claim, stored[urn])
                    )
            deployment.say("progress", stage, f"made an empty claim {name}")


def _let_go(cluster: Cluster, namespace: str, name: str) -> None:
    """A claim that is being deleted lingers for as long as a pod mounts it."""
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
