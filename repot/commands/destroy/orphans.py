"""Removes what the cluster made by itself, while it still can, and lists what stays."""

from collections.abc import Iterator

from repot.clients.kubernetes.claims import Claims, Volume
from repot.clients.wait import wait_until_empty
from repot.clouds.base import Orphans
from repot.commands.destroy.target_cluster import TargetCluster
from repot.deployment.deployment import Deployment
from repot.errors import RepotError
from repot.guard.plan import Kept
from repot.model.data import DATA_KINDS
from repot.model.properties import reveal, short_type, urn_name

WAIT_SECONDS = 300
RELEASE_SECONDS = 120
# These are kept too, but are many, cost nothing, and have no ID to look up.
_UNLISTED = ("random:", "tls:", "keycloak:", "kubernetes:apiextensions")
_REALM = "keycloak:index/realm:Realm"


def delete_services(deployment: Deployment, target: TargetCluster, claims: Claims) -> None:
    """Delete the Services of type LoadBalancer.

    In a cluster that stays, only the namespace's own go.
    """
    cluster, within = claims.cluster, None if target.orphans else claims.namespace

    def names() -> list[tuple[str, str]]:
        return [(it.metadata.namespace, it.metadata.name) for it in cluster.load_balancers(within)]

    for namespace, name in names():
        cluster.delete_service(namespace, name)
        deployment.say("progress", "addons", f"deleted the load balancer {namespace}/{name}")
    if left := wait_until_empty(WAIT_SECONDS, names):
        raise RepotError(
            f"The load balancer of the Service {', '.join(map('/'.join, left))} is not released. "
            "See why with `kubectl describe service`, and destroy again."
        )


def delete_disks(deployment: Deployment, claims: Claims) -> None:
    """Delete the disks that repot retained.

    A volume that someone else retained is theirs to delete.
    """

    def going() -> list[Volume]:
        return [each for each in claims.unclaimed() if each.is_dynamic and each.policy == "Delete"]

    had_ceph = deployment.config.storage.type == "cephfs"
    try:
        for each in claims.unclaimed():
            if each.owner == deployment.config.deployment_name:
                (claims.forget if each.is_in_ceph and had_ceph else claims.reclaim)(each)
        wait_until_empty(WAIT_SECONDS, going)
    except RepotError as error:
        deployment.say("warning", None, f"The disks could not be deleted. {error}")


def free_network(deployment: Deployment, target: TargetCluster, cloud: Orphans) -> None:
    """Wait for the cloud to release the load balancers, and delete any that it will not."""
    config, state = deployment.config, target.state

    def deleting() -> list[Kept]:
        cloud.delete_load_balancers(config, state)
        return cloud.load_balancers(config, state)

    patience = RELEASE_SECONDS if target.claims else 0
    orphans = wait_until_empty(patience, lambda: cloud.load_balancers(config, state))
    for each in orphans:
        deployment.say("progress", "cluster", f"deleting the {each.kind} {each.id}")
    if orphans and (left := wait_until_empty(WAIT_SECONDS, deleting)):
        listed = ", ".join(f"the {each.kind} {each.id}" for each in left)
        raise RepotError(f"The network is still held by {listed}. Delete that, and destroy again.")


def in_cluster(deployment: Deployment, target: TargetCluster) -> list[Kept]:
    """Return the disks and load balancers that the cluster knows of."""
    claims = target.claims
    if claims is None:
        return []
    try:
        volumes = claims.all_volumes() if target.orphans else claims.volumes()
        services = [] if target.orphans else claims.cluster.load_balancers(claims.namespace)
    except RepotError as error:
        deployment.say("warning", None, f"Disks may remain that are not listed. {error}")
        return []
    found = [
        Kept("disk", it.claim or it.name, it.id, f"the data of the claim {it.namespace}/{it.claim}")
        for it in volumes
        if it.is_dynamic
    ]
    for each in services:
        addresses = (it.hostname or it.ip for it in each.status.load_balancer.ingress or ())
        serves = "nothing; it serves the platform's address"
        found.append(Kept("load balancer", each.metadata.name, ", ".join(addresses), serves))
    return found


def remaining(deployment: Deployment, target: TargetCluster, seen: list[Kept]) -> tuple[Kept, ...]:
    """Return all that is left, given what was last `seen` in the cluster."""
    found = [*_in_state(deployment, target), *seen]
    if cloud := target.orphans:
        config, state = deployment.config, deployment.backend.states["cluster"]
        found += cloud.networks(state)
        try:
            found += [*cloud.disks(config), *cloud.load_balancers(config, state)]
        except RepotError as error:
            deployment.say("warning", None, f"Disks may remain that are not listed. {error}")
    return (*{(each.kind, each.id): each for each in found}.values(), *store_and_key(deployment))


def store_and_key(deployment: Deployment) -> list[Kept]:
    backend, key = deployment.backend, deployment.lock.secrets_provider
    if not backend.stages:
        return []
    return [
        Kept("state store", backend.deployment, backend.url, "the stacks and their backups"),
        Kept("key", backend.deployment, key, "the means to decrypt the state's secrets"),
    ]


def _in_state(deployment: Deployment, target: TargetCluster) -> Iterator[Kept]:
    for state in deployment.backend.states.values():
        for urn, holds in state.data.items():
            type_ = state.resources[urn]["type"]
            kind = DATA_KINDS.get(type_, short_type(type_))
            is_listed = type_ == _REALM or not type_.startswith(_UNLISTED)
            if is_listed and not (target.is_gone and kind == "cluster"):
                yield Kept(kind, urn_name(urn), str(reveal(state.resources[urn]["id"])), holds)
