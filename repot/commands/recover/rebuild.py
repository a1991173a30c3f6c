"""Rebuilds lost state from the live deployment, and changes nothing in that."""

import re
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from repot.clients.kubernetes.cluster import Cluster
from repot.clients.kubernetes.discovery import NEBARI_MANAGERS
from repot.clients.kubernetes.neighbours import labelled_namespaces
from repot.commands.import_.deployed_config import DeployedConfig, read_deployed_config
from repot.commands.import_.scratch_stack import ScratchStack
from repot.commands.recover.discovery import Searches
from repot.commands.recover.live_replay import (
    ROOT_PASSWORD,
    FoundAnswers,
    LiveAnswers,
    Survey,
    is_generated,
    is_known,
    secrets_in_use,
)
from repot.commands.recover.live_state import LiveStack
from repot.commands.recover.merge import joined
from repot.commands.recover.secret_readback import marker_for
from repot.deployment.deployment import Deployment
from repot.deployment.passphrase import redact
from repot.engine.replay import Replayer, planned_text
from repot.engine.scheduler import run_concurrently
from repot.errors import RefusedError, RepotError
from repot.guard.data_loss import losses
from repot.migrate.checkpoint import FIELD_MANAGER
from repot.model.properties import Properties, label, reveal, secret
from repot.model.stages import STAGES, downstream, upstream
from repot.state.edits import without_resources
from repot.state.stack_state import STACK_REFERENCE, ResourceState, StackState


def rebuild(deployment: Deployment, stages: Collection[str]) -> None:
    """Call it under the lease, with the stacks existing. What their state has is kept."""
    backend = deployment.backend
    chosen = [each for each in STAGES if each in stages and backend.states[each].status != "held"]
    _take_look_ups_from_what_runs(deployment)
    with deployment.replayer() as replayer:
        rebuilder = _Rebuilder(deployment, replayer)
        try:
            rebuilt = rebuilder.rehearsed(rebuilder.survey(chosen))
        except RepotError as error:
            if not rebuilder.deployed.differing_keys:
                raise
            advice = f"{rebuilder.deployed.remark} Put those back until the state is rebuilt."
            kind = RefusedError if isinstance(error, RefusedError) else RepotError
            raise kind(f"{error}\n{advice}") from None
    if rebuilder.deployed.differing_keys:
        deployment.say("notice", None, f"{rebuilder.deployed.remark} See `repot plan`.")
    deployment.create_stacks_and_lock()
    # The last first: if this is cut short, a deploy refuses, instead of drawing new secrets.
    for stage in reversed([each for each in STAGES if each in rebuilt]):
        deployment.say("progress", stage, "recording")
        backend.overwrite(stage, rebuilt[stage])
    backend.load()


def _take_look_ups_from_what_runs(deployment: Deployment) -> None:
    """Put the running cluster's values into a lock that is made again.

    A new lock has what a new deployment would get, which may be other zones or versions.
    """
    lock = deployment.lock
    is_recorded = any(state.record for state in deployment.backend.states.values())
    if lock.looked_up and not (is_recorded or lock.adoption):
        running = deployment.cloud.running_values(deployment.config)
        looked_up = {key: running.get(key, value) for key, value in lock.looked_up.items()}
        deployment.lock = lock.model_copy(update={"looked_up": looked_up})


class _Rebuilder:
    def __init__(self, deployment: Deployment, replayer: Replayer) -> None:
        self._deployment, self._replayer = deployment, replayer
        self._states = deployment.backend.states
        self._searches = Searches(deployment.config)
        self.deployed = DeployedConfig()
        # Each stack's outputs, under the config at hand and under the one last deployed.
        stored = {stage: state.outputs for stage, state in self._states.items()}
        self._outputs: dict[bytes | None, dict[str, Properties]] = {None: stored}

    def survey(self, stages: Collection[str]) -> dict[str, LiveStack]:
        """Find the live resources of each stack that has been deployed."""
        live = {"cluster": self._survey("cluster")} if "cluster" in stages else {}
        lock = self._replayer.lock
        self._read_deployed_config()
        for stage in stages:
            if stage not in live or self.deployed.text or self._replayer.lock != lock:
                live[stage] = self._survey(stage)
        running = {stage for stage, each in live.items() if each.exists}
        running |= {stage for stage, state in self._states.items() if state.managed}
        if not running:
            raise RepotError(
                f"Nothing of {self._deployment.config.deployment_name} was found, so there is no "
                "state to rebuild. Check the credentials. If it is gone, delete the lock file."
            )
        for stage, each in live.items():
            for new in each.absent_data(is_rested_on=bool(running & {*downstream(stage)})):
                said = (
                    f"{label(new.urn)} held data and is gone. The next deploy makes an empty one."
                )
                self._deployment.say("warning", stage, said)
        return {each: live[each] for each in live if running & {each, *downstream(each)}}

    def rehearsed(self, live: Mapping[str, LiveStack]) -> dict[str, list[ResourceState]]:
        """Return each stack's state, once a refresh and a plan in a scratch store confirm it."""
        deployment = self._deployment
        made = {stage: each.entries() for stage, each in live.items()}
        known = [StackState.from_export({"resources": each}) for each in made.values()]

        def hide(text: str) -> str:
            return redact(text, deployment.config, [*self._states.values(), *known])

        with tempfile.TemporaryDirectory(prefix="repot-") as scratch:
            trial = ScratchStack(
                deployment.path, deployment.config, Path(scratch), deployment.emit, hide
            )
            return run_concurrently(
                list(live)[::-1],  # The last stack takes longest.
                lambda stage, _: self._rehearse(trial, stage, live[stage], made[stage]),
            )

    def _rehearse(
        self, trial: ScratchStack, stage: str, live: LiveStack, made: list[ResourceState]
    ) -> list[ResourceState]:
        stack = self._deployment.backend.stack(stage)
        stored = stack.checkpoint().get("resources") or [] if live.state.resources else []
        entries = joined([*stored, *made], live.former_urns)
        if not any(each["custom"] for each in entries):
            return entries
        outputs = {each: self._outputs[None][each] for each in (*upstream(stage), stage)}
        # A refresh would look for the stacks that these name, which the scratch store lacks.
        references = {each["urn"] for each in entries if each["type"] == STACK_REFERENCE}
        refreshed, changes = trial.try_out(
            stage,
            without_resources(entries, references),
            planned_text(outputs, self._deployment.lock),
        )
        state = StackState.from_export({"resources": refreshed})
        ours = {each["urn"] for each in made}
        written = StackState.from_export({"resources": entries})
        if gone := sorted(map(label, ours & written.managed.keys() - state.resources.keys())):
            raise RepotError(f"{', '.join(gone)} was found, and then was not. Run this again.")
        if lost := losses(changes, state.resources, state):
            lines = "\n".join(f"  {each}" for each in lost)
            raise RefusedError(f"Refused, because the next deploy would lose data:\n{lines}")
        # Stored data that the refresh dropped must stay, for the guard to report.
        fresh = [each for each in refreshed if each["urn"] in ours and not each.get("delete")]
        return joined([*entries, *fresh], {})

    def _read_deployed_config(self) -> None:
        deployment = self._deployment
        kubeconfig = reveal(self._outputs[None]["cluster"].get("kubeconfig"))
        if is_known(kubeconfig):
            cluster = Cluster(kubeconfig, deployment.cloud.kube_context(deployment.config))
            self.deployed = read_deployed_config(cluster, deployment.resolved)
            self._take_names_from(cluster)
        if self.deployed.text:
            self._outputs[self.deployed.text] = dict(self._outputs[None])

    def _take_names_from(self, cluster: Cluster) -> None:
        """Choose the lock's names by those that the cluster has.

        A new lock has a new deployment's names, but one that 0.5.0 made has Nebari's.
        """
        deployment, namespace = self._deployment, self._deployment.config.namespace
        lock, is_recorded = deployment.lock, any(it.record for it in self._states.values())
        if is_recorded or not (lock.upgrades and cluster.has_namespace(namespace)):
            return
        if namespace not in labelled_namespaces(cluster):
            upgrades = lock.upgrades.model_copy(update={"has_new_defaults": None})
            deployment.lock = self._replayer.lock = lock.model_copy(update={"upgrades": upgrades})

    def _survey(self, stage: str) -> LiveStack:
        """Find one stack's live resources.

        It replays with markers for the secrets, and then with the real ones.
        """
        self._deployment.say("progress", stage, "looking")
        state, searches = self._states[stage], self._searches

        def replay(config: bytes | None, answers: FoundAnswers, root: str | None) -> Survey:
            own = state.outputs | ({ROOT_PASSWORD: secret(root)} if root else {})
            outputs = {**self._outputs[config], stage: own}
            try:
                return Survey.of(self._replayer.stack(stage, outputs, answers, config))
            except RuntimeError as error:  # Its traceback may quote the values that it choked on.
                cause = re.findall(r"^\w+(?:Error|Exception)\b", str(error), re.MULTILINE)
                raise RepotError(
                    f"The {stage} stack cannot be built from what runs ({', '.join(cause)}). "
                    "Restore a backup of its state."
                ) from None

        marker = marker_for(ROOT_PASSWORD) if stage == "identity" else None
        surveys = [replay(each, LiveAnswers(state, searches), marker) for each in self._outputs]
        self._require_ours(surveys[0])
        if any(is_generated(new) for each in surveys for new in each.declaration):
            values = secrets_in_use(surveys, state)
            root = values.get(ROOT_PASSWORD)
            surveys = [
                replay(config, FoundAnswers(state, searches, each.found, values), root)
                for config, each in zip(self._outputs, surveys, strict=True)
            ]
        for outputs, each in zip(self._outputs.values(), surveys, strict=True):
            outputs[stage] = each.declaration.exports
        return LiveStack(state, surveys)

    def _require_ours(self, survey: Survey) -> None:
        managers = {each.field_manager for each in survey.found.values()}
        if managers & {*NEBARI_MANAGERS}:
            raise RefusedError(
                "Nebari made what runs here, and repot has not taken all of it over. Its state is "
                "still the one that counts: run `repot import`."
            )
        if FIELD_MANAGER in managers and self._deployment.lock.adoption is None:
            raise RefusedError(
                "This deployment was imported from Nebari, and only its lock file says what it "
                "kept from then. Restore that and the saved files from version control."
            )
        # Without a cluster there is nothing in it, but Keycloak outlives its address.
        blind = [
            new
            for new in survey.declaration
            if new.is_provider and not is_known(new.plain | {"kubeconfig": None})
        ]
        if blind and survey.existing:
            raise RefusedError(
                f"{label(blind[0].urn)} has no address or password, since what gave it one is "
                "gone. What it manages cannot be looked for. Restore a backup of the state."
            )
