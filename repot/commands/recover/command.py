"""After a crash, or with state lost: makes state and the live deployment agree again."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import nullcontext
from functools import partial

from repot.commands.import_ import cutover
from repot.commands.plan.selection import as_names
from repot.commands.recover import rebuild as rebuilding
from repot.commands.recover.dropped_data import dropped_data, putting_back
from repot.commands.recover.lost_state import lost_stages
from repot.commands.recover.pending_operations import pending_operations
from repot.commands.recover.state_backup import (
    all_backups,
    named_backups,
    newest_backup,
    restoration,
)
from repot.commands.recover.stuck_releases import stuck_releases
from repot.config.lock import lock_path
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.data_jobs import paused_workloads
from repot.deployment.deployment import Deployment
from repot.deployment.open import open_deployment
from repot.deployment.passphrase import OfferKeyFile
from repot.deployment.volumes import stranded_volumes
from repot.engine.events import OnEvent
from repot.errors import DeclinedError, RefusedError, RepotError
from repot.model.repair import Repair
from repot.model.stages import STAGES, split_stack_name
from repot.state.backups import StateBackup


def state_backups(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    state_url: str | None = None,
    on_event: OnEvent | None = None,
) -> list[StateBackup]:
    """Return the copies that `recover` can restore, by stack, and oldest first."""
    return all_backups(
        open_deployment(
            config, on_event, state_url=state_url, check_target=False, state_may_be_lost=True
        )
    )


def recover(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    restore: Collection[str] = (),
    rebuild: bool = False,
    dry_run: bool = False,
    state_url: str | None = None,
    confirm: Callable[[Sequence[Repair]], bool] | None = None,
    offer_key_file: OfferKeyFile | None = None,
    on_event: OnEvent | None = None,
) -> list[Repair]:
    """Put right what a crash left, and return the repairs. It deletes no data. Safe to repeat.

    `restore` takes IDs from `state_backups`. `rebuild` reads the state from the live deployment
    even if none seems lost. One repair can bring the next to light, so `confirm` may be asked
    several times, and `dry_run` may not see them all.
    """
    deployment = open_deployment(
        config, on_event, state_url=state_url, check_target=False, state_may_be_lost=True
    )
    backend = deployment.backend
    backend.stale_locks.require_no_live_run()
    chosen = named_backups(deployment, sorted(as_names(restore)))
    is_in_reach = _is_in_reach(deployment, needed=bool(chosen or rebuild))
    is_wanted = rebuild or lock_path(deployment.path).exists()
    if is_in_reach and is_wanted and not (backend.stages or dry_run):
        deployment.require_pulumi_and_key(offer_key_file)
        deployment.create_store()
    search = _Search(deployment, chosen, rebuild)
    can_lease = backend.has_store and not dry_run
    made: list[Repair] = []
    with backend.leased() if can_lease else nullcontext():
        for repairs in filter(None, search.rounds(is_in_reach)):
            if not dry_run and confirm and not confirm(repairs):
                raise DeclinedError("The repairs were declined.")
            for repair in () if dry_run else repairs:
                backend.require_lease()
                repair.apply()
            made += repairs
        if can_lease:
            backend.stale_locks.forget()
    return made


def _is_in_reach(deployment: Deployment, needed: bool) -> bool:
    """Return whether the deployment's cluster or account can be reached.

    Another cluster or account is refused. One that is gone must not block a teardown.
    """
    try:
        deployment.require_same_target()
    except RepotError as error:
        if needed or isinstance(error, RefusedError):
            raise
        deployment.say("warning", None, f"Only the state store is checked. {error}")
        return False
    return True


class _Search:
    def __init__(
        self, deployment: Deployment, chosen: Sequence[StateBackup], rebuild: bool
    ) -> None:
        self._deployment, self._backend = deployment, deployment.backend
        self._chosen, self._rebuild = chosen, rebuild

    def rounds(self, is_in_reach: bool) -> Iterator[list[Repair]]:
        """Yield each round of repairs.

        One is looked for only after the round before it has been applied.
        """
        deployment, backend = self._deployment, self._backend
        if backend.has_store and (remains := backend.stale_locks.repairs()):
            yield remains
            backend.load()  # An engine may have been at work until now.
        if not is_in_reach:
            yield pending_operations(deployment)
            return
        yield from self._state_rounds()
        yield pending_operations(deployment)
        yield [putting_back(deployment, *each) for each in dropped_data(deployment).items()]
        yield [self._protection(stage) for stage in STAGES if backend.states[stage].exposed]
        if backend.states["addons"].managed and not cutover.is_pending(deployment):
            try:
                repairs = [
                    *stuck_releases(deployment),
                    *stranded_volumes(deployment),
                    *paused_workloads(deployment),
                ]
            except RepotError as error:  # A teardown may have got as far as the cluster.
                repairs = []
                deployment.say("warning", None, f"Releases and volumes were not checked. {error}")
            yield repairs

    def _state_rounds(self) -> Iterator[list[Repair]]:
        deployment, has_lock = self._deployment, lock_path(self._deployment.path).exists()
        lost = lost_stages(deployment)
        missing = [each for each in STAGES if each not in self._backend.stages]
        chosen = {split_stack_name(each.stack)[1]: each for each in self._chosen}
        if self._backend.has_store and not self._rebuild:
            stages = {*lost, *(missing if has_lock else ())} - chosen.keys()
            running = lost if deployment.has_own_stacks else ()
            newest = {it: newest_backup(deployment, it, it in running) for it in sorted(stages)}
            chosen |= {stage: backup for stage, backup in newest.items() if backup}
        if lost and not (chosen or self._rebuild or self._was_ours):
            deployment.say(
                "notice",
                None,
                f"There is {deployment.cloud.existing_cluster(deployment.config)}, which no state "
                "knows. If Nebari deployed it, run `repot import`. If repot did, and its state "
                "and lock file are lost, run `repot recover --rebuild`.",
            )
            return
        stacks = [self._stacks(missing)] if missing and (has_lock or lost or chosen) else []
        yield [*stacks, *(restoration(deployment, each) for each in chosen.values())]
        # A backup may be older than what runs, so what it lacks is read from there too.
        wanted = [each for each in STAGES if each in lost or each in chosen]
        if wanted or self._rebuild:
            yield [self._rebuilding(wanted or list(STAGES))]

    @property
    def _was_ours(self) -> bool:
        """An import writes the lock file before the stacks, while all is still Nebari's."""
        deployment = self._deployment
        is_fenced = deployment.lock.adoption is None or deployment.config.managed_by is not None
        return deployment.is_deployed or (lock_path(deployment.path).exists() and is_fenced)

    def _stacks(self, missing: Sequence[str]) -> Repair:
        def apply() -> None:
            self._backend.set_damage_aside()
            self._backend.create_stacks(self._deployment.lock.secrets_provider)

        names = ", ".join(map(self._backend.name, missing))
        message = f"Stacks are missing or damaged, and are to be made anew: {names}."
        return Repair(kind="stack", stack=None, message=message, apply=apply)

    def _rebuilding(self, stages: Sequence[str]) -> Repair:
        names = ", ".join(map(self._backend.name, stages))
        message = f"What runs and is not in state is to be read from the live system: {names}."
        apply = partial(rebuilding.rebuild, self._deployment, stages)
        return Repair(kind="rebuild", stack=None, message=message, apply=apply)

    def _protection(self, stage: str) -> Repair:
        stack = self._backend.name(stage)
        message = f"Data in {stack} was left unprotected."
        apply = partial(self._backend.protect, stage)
        return Repair(kind="protection", stack=stack, message=message, apply=apply)
