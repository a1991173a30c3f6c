"""The guard's rules that go by what a resource holds or points to, and not by its type."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from repot.clients.kubernetes.claims import Claims
from repot.clients.kubernetes.neighbours import other_users
from repot.deployment import volumes
from repot.deployment.deployment import Deployment
from repot.deployment.helm_releases import Installed
from repot.engine.declaration import Declaration
from repot.engine.preview import Change
from repot.errors import EngineError, RepotError
from repot.guard.destinations import redirections
from repot.guard.helm import harms, holdings
from repot.guard.plan import FATES, Refusal
from repot.model.properties import Properties, reveal, some_of, urn_name, urn_type
from repot.model.shared_cluster import CRD, SHARED_GROUPS
from repot.model.values import value_at

# The kinds whose inputs cannot say where data is, or that other rules judge.
_PASSED_OVER = (
    ":ConfigMap",
    ":Service",
    ":Namespace",
    ":CustomResourceDefinition",
    ":PersistentVolumeClaim",
)


class Contents:
    """Judges one stack's changes. It asks the cluster or replays the stack only if it must."""

    def __init__(
        self, deployment: Deployment, stage: str, declared: Callable[[], Declaration]
    ) -> None:
        self._deployment, self._stage, self._declared = deployment, stage, declared
        self._state = deployment.backend.states[stage]

    def losses(self, changes: Sequence[Change], known: Sequence[Refusal]) -> list[Refusal]:
        """Return the refusals for the resources that `known` does not have already."""
        refused = {each.urn for each in known}
        left = [
            each
            for each in changes
            if urn_type(each.urn).startswith("kubernetes:")
            and (each.was or each.urn) not in refused
        ]
        try:
            return [
                *self._shared_crds(changes),
                *self._made_claims(left),
                *self._updates(left),
                *self._stand_ins(left),
            ]
        except EngineError:
            raise
        except RepotError as error:  # As such, it does not block a repair in an earlier stack.
            name = self._deployment.backend.name(self._stage)
            raise EngineError(f"The claims of {name} could not be checked: {error}") from None

    def _shared_crds(self, changes: Sequence[Change]) -> Iterator[Refusal]:
        """Yield the removals of CRDs that others use. Their data is not this operator's to lose."""
        for change in (it for it in changes if it.op in FATES and urn_type(it.urn) == CRD):
            urn, namespace = change.was or change.urn, self._deployment.config.namespace
            definition = reveal(self._state.resources[urn]["inputs"])
            is_shared = definition["spec"]["group"] in SHARED_GROUPS
            if is_shared and (
                users := other_users(self._deployment.cluster(), [definition], namespace)
            ):
                holds = f"what the namespace {some_of(sorted(users))} needs too"
                yield Refusal(
                    label=urn_name(urn), holds=holds, urn=urn, fate=FATES[change.op], kind="fixed"
                )

    def _made_claims(self, changes: Sequence[Change]) -> Iterator[Refusal]:
        """Yield the removals of objects for which a controller has made claims."""
        for change in (each for each in changes if each.op in FATES):
            urn = change.was or change.urn
            if names := sorted(name for name, owner in self._owners.items() if owner == urn):
                holds = f"the claim {some_of(names, 3)}"
                yield Refusal(label=urn_name(urn), holds=holds, urn=urn, fate=FATES[change.op])

    def _updates(self, changes: Sequence[Change]) -> Iterator[Refusal]:
        for change in changes:
            if change.op not in ("update", "replace") or urn_type(change.urn).endswith(
                _PASSED_OVER
            ):
                continue
            urn = change.was or change.urn
            before = reveal(self._state.resources[urn].get("inputs", {}))
            after = self._inputs.get(change.urn, before)
            found = [*self._storage_harms(before, after)]
            # An upgrade step moves a service to a copy of its data, which it has made itself.
            if not self._is_upgrading:
                found += redirections(before, after)
            if said := "; ".join(dict.fromkeys(found)):
                yield Refusal(
                    label=urn_name(urn),
                    holds=self._state.data.get(urn) or "the way to a service's data",
                    urn=urn,
                    fate="redirected",
                    detail=f"That is because {said}.",
                )

    def _storage_harms(self, before: Properties, after: Properties) -> Iterator[str]:
        namespace = self._deployment.config.namespace
        if "kind" in before and (held := holdings([before], namespace)):
            live = Installed(self._deployment).live(held)
            yield from (it.what for it in harms(held, holdings([after], namespace), live))

    def _stand_ins(self, changes: Sequence[Change]) -> Iterator[Refusal]:
        """Yield the new claims whose forerunners left a disk, though no state remembers them."""
        created = [
            it.urn for it in changes if it.op == "create" and urn_type(it.urn) == volumes.CLAIM
        ]
        names = {value_at(self._inputs[urn], "metadata.name"): urn for urn in created}
        disks = volumes.abandoned_disks(self._deployment, names) if any(names) else {}
        for name, disk in disks.items():
            yield Refusal(
                label=urn_name(names[name]),
                holds=f"what is on the disk {disk.id}",
                urn=names[name],
                fate="emptied",
                detail=f"To use that disk again, clear the claimRef.uid of the volume {disk.name}.",
            )

    @property
    def _is_upgrading(self) -> bool:
        upgrades = self._deployment.lock.upgrades
        return bool(upgrades and upgrades.under_way)

    @cached_property
    def _inputs(self) -> dict[str, Properties]:
        return {each.urn: each.plain for each in self._declared()}

    @cached_property
    def _owners(self) -> dict[str, str]:
        claims = Claims(self._deployment.cluster(), self._deployment.config.namespace)
        return volumes.claim_owners(self._deployment, claims)
