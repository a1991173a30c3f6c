"""Keeps each disk when its claim goes, and binds it to a new one."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from repot.clients.kubernetes.claims import Claims, Volume
from repot.deployment.deployment import Deployment
from repot.deployment.helm_releases import Installed, as_helm_makes, stored_objects, stored_releases
from repot.errors import RepotError
from repot.guard.plan import Refusal
from repot.model.properties import Properties, reveal
from repot.model.repair import Repair
from repot.state.stack_state import ResourceState

CLAIM = "kubernetes:core/v1:PersistentVolumeClaim"


@dataclass(frozen=True)
class _Missing:
    """A claim that a stack or its chart declares, and that is gone or going."""

    stage: str
    urn: str
    claim: Properties
    manager: str


def retain_volumes(deployment: Deployment) -> None:
    """Give the platform's dynamic volumes the policy `Retain`, and name any without a claim."""
    if not _has_stacks_in_cluster(deployment):
        return
    try:
        claims = Claims(deployment.cluster(), deployment.config.namespace)
        mark_retained(deployment, claims)
        _report_unclaimed(deployment, claims)
    except RepotError as error:
        _warn_unretained(deployment, error)


def mark_retained(deployment: Deployment, claims: Claims) -> None:
    owner = deployment.config.deployment_name
    try:
        live = claims.live()
        uids = {live[name].metadata.uid for name in live.keys() & claim_owners(deployment, claims)}
        for each in claims.volumes():
            is_retained = (each.policy, each.owner, each.is_abandoned) == ("Retain", owner, False)
            if each.is_dynamic and each.claim_uid in uids and not is_retained:
                claims.retain(each, owner)
    except RepotError as error:
        _warn_unretained(deployment, error)


def stranded_volumes(deployment: Deployment) -> list[Repair]:
    """Return a repair for each missing claim whose volume is still there. It reads only."""
    if not _has_stacks_in_cluster(deployment):
        return []
    installed = Installed(deployment)
    claims = Claims(installed.cluster, deployment.config.namespace)
    _report_unclaimed(deployment, claims)
    return [
        Repair(
            kind="volume",
            stack=deployment.backend.name(missing.stage),
            message=f"The claim {volume.claim} was deleted, but its volume {volume.id} is still "
            "there. A new claim of that name is bound to it.",
            apply=partial(_rebind, deployment, claims, volume, missing),
        )
        for missing, volume in _stranded(deployment, installed, claims)
    ]


def with_retained_disks(deployment: Deployment, refusals: Iterable[Refusal]) -> list[Refusal]:
    """Add to each refusal over a missing claim whether `recover` can bring it back."""
    refusals = list(refusals)
    if not any(each.fate == "missing" for each in refusals):
        return refusals
    disks: dict[str, list[str]] = {}
    try:
        installed = Installed(deployment)
        claims = Claims(installed.cluster, deployment.config.namespace)
        for missing, volume in _stranded(deployment, installed, claims):
            disks.setdefault(missing.urn, []).append(volume.id)
    except RepotError:  # The cluster itself may be what is missing.
        return refusals

    def noted(refusal: Refusal) -> Refusal:
        ids = ", ".join(disks[refusal.urn])
        note = f"Its disk is retained ({ids}); run `repot recover` to attach it again."
        return replace(refusal, detail=f"{refusal.detail} {note}".strip())

    return [noted(it) if it.fate == "missing" and it.urn in disks else it for it in refusals]


def claim_owners(deployment: Deployment, claims: Claims) -> dict[str, str]:
    """Return the URN behind each of the platform's claims: its own, or that of what made it."""
    states = deployment.backend.states.values()
    releases = {urn: it for state in states for urn, it in stored_releases(state).items()}
    by_name = {inputs["name"]: urn for urn, inputs in releases.items()}
    owners = {name: by_name[release] for name, release in claims.of_releases(by_name).items()}
    owners |= {name: each["urn"] for _, name, each in _stored_claims(deployment)}
    makers = {name: found for name, found in claims.makers().items() if name not in owners}
    if not makers:
        return owners
    objects = {
        (inputs["kind"], inputs["metadata"].get("name")): urn
        for state in states
        for urn, inputs in stored_objects(state).items()
    }
    # An operator makes its StatefulSets and claims for an object that may be in a chart.
    kinds = "|".join({kind for found in makers.values() for kind, _ in found})
    installed = Installed(deployment)
    for urn, inputs in releases.items():
        for release in installed.history(inputs)[:1]:
            for each in release.objects(rf"kind\W+({kinds})\b"):
                objects[each["kind"], each.get("metadata", {}).get("name")] = urn
    for name, found in makers.items():
        if urns := [objects[maker] for maker in found if maker in objects]:
            owners[name] = urns[0]
    return owners


def abandoned_disks(deployment: Deployment, names: Collection[str]) -> dict[str, Volume]:
    """Return, by claim, the retained disks that claims of these names had and never gave up."""
    claims = Claims(deployment.cluster(), deployment.config.namespace)
    # A volume that is reserved for a claim's name has no UID, and binds to the new claim.
    found = (it for it in _unclaimed(deployment, claims) if it.claim_uid)
    return {str(it.claim): it for it in found if it.claim in names}


def abandon_disks(deployment: Deployment, claims: Claims, names: Collection[str]) -> None:
    """List the disks that these claims had, and keep `recover` from offering them again."""
    for each in _unclaimed(deployment, claims):
        if each.claim in names:
            claims.abandon(each)
            deployment.say("notice", None, _kept_text(each))


def _warn_unretained(deployment: Deployment, error: RepotError) -> None:
    deployment.say(
        "warning",
        None,
        "The volumes could not be set to Retain, so deleting a claim may delete its disk. "
        f"That needs the right to list and patch PersistentVolumes. {error}",
    )


def _has_stacks_in_cluster(deployment: Deployment) -> bool:
    """Return whether anything is deployed in the cluster.

    Before that, a cloud's cluster may have no kubeconfig, and the operator's is another's.
    """
    states = deployment.backend.states
    return bool(states["cluster"].outputs and states["addons"].managed)


def _stored_claims(deployment: Deployment) -> Iterator[tuple[str, str, ResourceState]]:
    for stage, state in deployment.backend.states.items():
        for each in state.managed.values():
            if each["type"] == CLAIM:
                yield stage, reveal(each["inputs"])["metadata"]["name"], each


def _unclaimed(deployment: Deployment, claims: Claims) -> list[Volume]:
    owner = deployment.config.deployment_name
    return [each for each in claims.unclaimed() if each.owner == owner and not each.is_abandoned]


def _report_unclaimed(deployment: Deployment, claims: Claims) -> None:
    unclaimed = _unclaimed(deployment, claims)
    if not unclaimed:
        return
    live, missing = claims.live(), _missing(deployment, Installed(deployment), claims)
    for each in unclaimed:
        if each.claim in live:
            deployment.say(
                "warning",
                None,
                f"The claim {each.claim} was deleted, and an empty one has been made. What it "
                f"held is on the disk {each.id}, as the volume {each.name}, which may be the only "
                "copy. Copy it back.",
            )
        elif each.claim not in missing:
            deployment.say(
                "warning",
                None,
                f"The claim {each.claim} is gone. What it held is on the disk {each.id}, as the "
                f"volume {each.name}, which may be the only copy.",
            )


def _kept_text(volume: Volume) -> str:
    return (
        f"The disk {volume.id}, which the claim {volume.claim} had, is kept as the volume "
        f"{volume.name}. It may be the only copy of that data, and it still costs money."
    )


def _stranded(
    deployment: Deployment, installed: Installed, claims: Claims
) -> Iterator[tuple[_Missing, Volume]]:
    live, volumes = claims.live(), claims.volumes()
    owner = deployment.config.deployment_name
    for name, missing in _missing(deployment, installed, claims).items():
        if name in live:
            found = [each for each in volumes if each.claim_uid == live[name].metadata.uid]
        elif static := missing.claim["spec"].get("volumeName"):
            found = [each for each in volumes if (each.name, each.claim) == (static, name)]
        else:
            ours = (each for each in volumes if each.owner == owner or each.policy == "Retain")
            found = [each for each in ours if each.claim == name and not each.is_abandoned]
        if len(found) == 1:
            yield missing, found[0]
        elif found:
            listed = ", ".join(f"{each.name} ({each.id})" for each in found)
            deployment.say(
                "warning",
                missing.stage,
                f"The claim {name} is gone, and several volumes were once its own: {listed}. "
                "Delete the other PersistentVolumes, which leaves their disks, and run "
                "`repot recover`.",
            )


def _missing(deployment: Deployment, installed: Installed, claims: Claims) -> dict[str, _Missing]:
    there = {name for name, each in claims.live().items() if not each.metadata.deletion_timestamp}
    found = {
        name: _Missing(stage, it["urn"], reveal(it["inputs"]), _field_manager(it))
        for stage, name, it in _stored_claims(deployment)
        if name not in there
    }
    for stage, state in deployment.backend.states.items():
        for urn, inputs in stored_releases(state).items():
            gone = installed.missing_claims(installed.history(inputs))
            for (_, namespace, name), claim in gone.items():
                if namespace == claims.namespace:
                    found[name] = _Missing(stage, urn, as_helm_makes(claim, inputs), "helm")
    return found


def _field_manager(stored: ResourceState) -> str:
    return str(reveal(stored.get("outputs", {})).get("__fieldManager") or "pulumi-kubernetes")


def _rebind(deployment: Deployment, claims: Claims, volume: Volume, missing: _Missing) -> None:
    if volume.is_dynamic:  # One whose claim is still being deleted may never have been retained.
        claims.retain(volume, deployment.config.deployment_name)
    elif volume.policy != "Retain":
        raise RepotError(f"Set the reclaim policy of the volume {volume.name} to Retain first.")
    claims.rebind(volume, missing.claim, missing.manager)
