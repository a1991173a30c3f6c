"""Tear a deployment down, from its state alone."""

from collections.abc import Collection
from contextlib import nullcontext, suppress
from dataclasses import replace

from repot.clients.kubernetes import rook
from repot.clients.kubernetes.neighbours import other_users
from repot.commands.backup.last_backup import describe_last_backup
from repot.commands.deploy import dns
from repot.commands.deploy.data_loss import unmounted, unprotected
from repot.commands.destroy import orphans
from repot.commands.destroy.minimal_config import open_for_teardown
from repot.commands.destroy.target_cluster import TargetCluster
from repot.commands.import_ import cutover
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment import buckets
from repot.deployment.deployment import Deployment
from repot.deployment.digests import config_digest
from repot.deployment.helm_releases import Installed, stored_releases
from repot.deployment.volumes import claim_owners, mark_retained
from repot.engine.events import OnEvent
from repot.engine.preview import Change
from repot.engine.scheduler import ResultOf, run_concurrently
from repot.errors import DeclinedError, EngineError, RefusedError, RepotError
from repot.guard.data_loss import losses, steps_of
from repot.guard.keep_data import IN_CLUSTER, IN_KEYCLOAK, of_types, retained_resources
from repot.guard.plan import Confirm, Kept, Plan, PlanRefusedError, Refusal, Step, make_plan
from repot.model.ceph import CLUSTER_RELEASE
from repot.model.plurals import counted
from repot.model.properties import reveal, some_of, urn_type
from repot.model.shared_cluster import CRD
from repot.model.stages import STAGES, downstream


def destroy(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    delete_data: bool = False,
    keep_data: bool = False,
    cluster_gone: bool = False,
    confirm: Confirm | None = None,
    on_event: OnEvent | None = None,
) -> Plan:
    """Delete everything, or all but the data and what it rests on. Safe to repeat.

    Raises `PlanRefusedError` if there is data and neither choice is made. The state store, its
    key, the empty stacks and the lock file stay. `Plan.kept` lists what is left, with its IDs.
    `cluster_gone` vouches that a cluster which repot did not make has been deleted for good.
    """
    if delete_data and keep_data:
        raise RepotError("Choose one of --delete-data and --keep-data.")
    deployment = open_for_teardown(config, on_event)
    if not deployment.is_deployed:
        deployment.say(
            "notice", None, f"Nothing is deployed, by the state in {deployment.backend.url}."
        )
        nothing = make_plan(config_digest(deployment.path, deployment.config), [], [])
        return replace(nothing, kept=tuple(orphans.store_and_key(deployment)))
    with deployment.backend.leased():
        _require_ours(deployment, keep_data)
        teardown = _Teardown(deployment, TargetCluster(deployment, cluster_gone), keep_data)
        plan = teardown.plan(consented=delete_data or keep_data)
        if plan.refused:
            plan = replace(plan, last_backup=describe_last_backup(deployment))
            raise PlanRefusedError(plan, _refusal_text(plan))
        if delete_data:
            buckets.require_deletable(deployment)
        if confirm and plan.steps and not confirm(plan):
            raise DeclinedError("The plan was declined, and nothing was destroyed.")
        dns.remove_record(deployment)
        return replace(plan, kept=teardown.run())


def _require_ours(deployment: Deployment, keep_data: bool) -> None:
    if cutover.is_pending(deployment):
        raise RefusedError(
            "This deployment is imported, and until its first deploy it is still Nebari's. "
            "To forget the import and delete nothing, run `repot import --undo`."
        )
    if keep_data and any(state.status == "held" for state in deployment.backend.states.values()):
        raise RefusedError(
            "This deployment has held stacks, which no deploy applies. What --keep-data "
            "deleted from them could not be brought back."
        )


def _refusal_text(plan: Plan) -> str:
    holders = counted(len(plan.refusals), "resource holds", "resources hold")
    return (
        f"Refused, because {holders} data, which would be lost for good. "
        f"{plan.last_backup} "
        "Add --delete-data to delete it too, or --keep-data to leave it and what it rests on."
    )


class _Teardown:
    def __init__(self, deployment: Deployment, cluster: TargetCluster, keep_data: bool) -> None:
        self._deployment, self._backend, self._cluster = deployment, deployment.backend, cluster
        self._keep_data = keep_data
        self._seen: list[Kept] = []
        self._buckets_left: list[Kept] = []
        states = self._backend.states
        pending = [urn_type(urn) for state in states.values() for urn in state.pending]
        # What a crash left unfinished in a cluster that is gone needs no settling, and has none.
        if not (cluster.is_gone and all(each.startswith(IN_CLUSTER) for each in pending)):
            self._backend.require_no_crash()
        if cluster.is_gone:
            deployment.say(
                "notice", None, "The cluster is gone. What was in it is only removed from state."
            )
        self._is_inhabited = any(of_types(state, IN_CLUSTER) for state in states.values())
        self._staying = self._to_keep() if keep_data else {stage: set() for stage in STAGES}
        self._shared = set() if keep_data else self._crds_in_use()

    def plan(self, consented: bool) -> Plan:
        steps: list[Step] = []
        refusals: list[Refusal] = []
        for stage, state in self._backend.states.items():
            changes = [Change("delete", it) for it in self._going(stage) if it not in self._shared]
            lost = losses(changes, state.resources, state)
            steps += steps_of(self._backend.name(stage), changes, lost)
            refusals += [] if consented else lost
        return make_plan(
            config_digest(self._deployment.path, self._deployment.config), steps, refusals
        )

    def run(self) -> tuple[Kept, ...]:
        deployment, cluster = self._deployment, self._cluster
        if cluster.is_gone:
            self._backend.unlock()
            for stage in self._backend.stages if self._keep_data else ():
                self._backend.protect(stage)
        elif self._is_inhabited and cluster.claims:
            cluster.claims.cluster.has_namespace(deployment.config.namespace)  # Or it raises.
            # Once the claims are gone, only this mark tells the platform's disks from others'.
            mark_retained(deployment, cluster.claims)
        run_concurrently(STAGES[::-1], self._take_turn)
        if any(self._staying.values()):
            deployment.say("notice", None, self._cost_text())
        return orphans.remaining(deployment, cluster, [*self._seen, *self._buckets_left])

    def _crds_in_use(self) -> set[str]:
        """Return the URNs of our CRDs if anyone else uses them. They are then only forgotten."""
        definitions = {
            urn: reveal(each["inputs"])
            for state in self._backend.states.values()
            for urn, each in state.managed.items()
            if each["type"] == CRD
        }
        claims = self._cluster.claims
        if not (definitions and claims):
            return set()
        users = sorted(other_users(claims.cluster, definitions.values(), claims.namespace))
        if users and self._cluster.orphans:
            raise RefusedError(
                f"This deployment's cluster would be deleted, but the namespace {some_of(users)} "
                "has another deployment or its routes. Remove those first."
            )
        if users:
            said = f"The CRDs stay, since the namespace {some_of(users)} uses them too."
            self._deployment.say("notice", None, said)
        return set(definitions) if users else set()

    def _to_keep(self) -> dict[str, set[str]]:
        states, claims = self._backend.states, self._cluster.claims
        if self._cluster.is_gone:
            return {
                stage: set(state.resources) - of_types(state, IN_CLUSTER)
                for stage, state in states.items()
            }
        # An override can give a claim to a release that otherwise has none.
        owners = claim_owners(self._deployment, claims) if claims and self._is_inhabited else {}
        return {stage: retained_resources(stage, states, owners.values()) for stage in STAGES}

    def _going(self, stage: str) -> list[str]:
        return [it for it in self._backend.states[stage].managed if it not in self._staying[stage]]

    def _take_turn(self, stage: str, result_of: ResultOf[None]) -> None:
        for each in downstream(stage):
            result_of(each)
        self._backend.require_lease()
        self._clear_before(stage)
        state, staying = self._backend.states[stage], self._staying[stage]
        if not (self._going(stage) or state.pending or (state.resources and not staying)):
            return
        self._deployment.say("progress", stage, "destroying")
        self._cluster.point_providers_here(stage)
        self._forget(
            stage, self._already_gone(stage) | (self._shared - staying) & state.managed.keys()
        )
        if not staying:
            self._delete_all(stage)
        elif self._going(stage):
            self._delete_rest(stage)
        self._backend.load(stage)
        self._deployment.say(
            "progress", stage, "destroyed, but for its data" if staying else "destroyed"
        )

    def _clear_before(self, stage: str) -> None:
        """Remove what must go before a stack.

        The cluster's controllers release load balancers and disks, so those go first.
        """
        deployment, cluster = self._deployment, self._cluster
        claims, goes = cluster.claims, not self._staying[stage]
        if stage == "addons" and claims and not self._keep_data:
            # A half-made or half-deleted cluster may let nobody in. The cloud is asked afterwards.
            with nullcontext() if self._is_inhabited else suppress(RepotError):
                orphans.delete_services(deployment, cluster, claims)
        if stage == "cluster":
            if claims and not self._keep_data:
                orphans.delete_disks(deployment, claims)
            self._seen = orphans.in_cluster(deployment, cluster)
            if cluster.orphans and (goes or cluster.is_gone):
                orphans.free_network(deployment, cluster, cluster.orphans)
        if stage == "storage" and not self._keep_data:
            self._buckets_left = buckets.delete_all(deployment)
            releases = stored_releases(self._backend.states[stage]).values()
            if claims and any(each["name"] == CLUSTER_RELEASE for each in releases):
                rook.remove_finalizers(claims.cluster, claims.namespace)

    def _already_gone(self, stage: str) -> set[str]:
        state = self._backend.states[stage]
        if self._cluster.is_gone:
            return of_types(state, IN_CLUSTER)
        # Pulumi takes any other missing object for deleted, but fails on a missing release.
        installed = Installed(self._deployment)
        releases = stored_releases(state)
        going = releases.keys() - self._staying[stage]
        return {urn for urn in going if not installed.history(releases[urn])}

    def _forget(self, stage: str, urns: Collection[str]) -> None:
        if urns or self._backend.states[stage].pending:
            self._backend.forget(stage, urns)

    def _delete_all(self, stage: str) -> None:
        """Delete a whole stack.

        State is usually right and Keycloak up, so only a failure is worth a refresh.
        """
        try:
            self._delete_with_data(stage)
        except EngineError:
            self._backend.load(stage)
            state, claims = self._backend.states[stage], self._cluster.claims
            self._cluster.point_providers_here(stage)
            if claims and of_types(state, IN_CLUSTER):
                claims.cluster.has_namespace(claims.namespace)  # Or it raises.
            self._deployment.say("progress", stage, "looking at what is left, to try once more")
            if in_keycloak := of_types(state, IN_KEYCLOAK):
                self._forget(stage, in_keycloak)
                self._deployment.say(
                    "warning",
                    stage,
                    "The realm is left to go with Keycloak's database. "
                    "If that is outside the cluster, the realm stays in it.",
                )
            self._backend.stack(stage).refresh()
            self._backend.load(stage)
            self._delete_with_data(stage)

    def _delete_with_data(self, stage: str) -> None:
        deployment, state = self._deployment, self._backend.states[stage]
        data, protected = list(state.data), {*state.data, *state.extension_releases}
        with unprotected(deployment, stage, protected), unmounted(deployment, stage, data):
            self._backend.stack(stage).destroy(keep_protected=False)

    def _delete_rest(self, stage: str) -> None:
        """Delete what is not to stay.

        Pulumi spares what is protected, so all that stays is protected meanwhile.
        """
        state, stack = self._backend.states[stage], self._backend.stack(stage)
        spared = sorted(self._staying[stage].intersection(state.managed) - state.data.keys())
        try:
            stack.set_protection(spared, True)
            stack.set_protection(set(state.extension_releases) - self._staying[stage], False)
            stack.destroy(keep_protected=True)
        finally:
            stack.set_protection(spared, False)

    def _cost_text(self) -> str:
        if self._cluster.is_gone:
            return "All that was outside the cluster is kept, and may still cost money."
        return (
            "The data is kept, with all that it rests on. The cluster, its disks and its load "
            "balancer still run, and still cost money. The next deploy brings the rest back."
        )
