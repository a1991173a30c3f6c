"""Takes over a deployment that Nebari made. Nothing that runs is changed."""

import os
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from repot.clients.kubernetes.cluster import Cluster
from repot.clients.kubernetes.nebari_objects import NebariObjects
from repot.clouds.registry import load_cloud
from repot.commands.import_.cutover import revisions
from repot.commands.import_.nebari_states import (
    deployed_settings,
    find_states,
    require_same_deployment,
)
from repot.commands.import_.scratch_stack import ScratchStack
from repot.commands.import_.write_state import open_for_import, record_import
from repot.commands.plan.selection import as_names
from repot.config import Config, load_with_warnings
from repot.config.exposures import exposures
from repot.config.lock import Adoption, Identity, Lock, lock_path
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.config.saved import files_folder, write_saved
from repot.deployment.passphrase import OfferKeyFile
from repot.engine.declaration import Answers, Declaration
from repot.engine.events import EventSink, OnEvent
from repot.engine.fork_client import shared_fork_server
from repot.engine.install import ensure_cli, pulumi_command
from repot.engine.replay import Replayer
from repot.errors import DeclinedError, EngineError, RefusedError
from repot.migrate.live_overlay import as_running
from repot.migrate.mapping import map_stacks, platform_resources, stacks_for
from repot.migrate.matching import well_formed
from repot.migrate.per_cloud import cloud_quirks, looked_up_values
from repot.migrate.report import ImportBlockedError, ImportReport
from repot.migrate.saved_files import save
from repot.migrate.suggestions import known_secrets
from repot.migrate.survey import Choices, Survey
from repot.model.properties import Properties, reveal
from repot.redaction import hide
from repot.state.stack_state import ResourceState
from repot.tfstate.resources import LegacyState

_PIPELINES = (".github/workflows/*.y*ml", ".gitlab-ci.yml")


@shared_fork_server()
def import_deployment(
    config: ConfigPath = DEFAULT_CONFIG,
    *,
    source: ConfigPath | None = None,
    state_url: str | None = None,
    dry_run: bool = False,
    offline: bool = False,
    leave_unmanaged: Collection[str] = (),
    allow_change: Collection[str] = (),
    confirm: Callable[[ImportReport], bool] | None = None,
    offer_key_file: OfferKeyFile | None = None,
    on_event: OnEvent | None = None,
) -> ImportReport:
    """Record a running Nebari in Pulumi's state. Safe to repeat, until the first deploy.

    `source` is Nebari's project directory or a folder of states. `dry_run` writes nothing, and
    `offline` also reads nothing but files. `confirm` sees the report before anything is written.
    Raises `ImportBlockedError` if the first deploy would change more than its report allows.
    """
    path, events = Path(config).absolute(), EventSink(on_event)
    loaded, warnings = load_with_warnings(config, unfilled_ok=offline)
    for warning in warnings:
        events.warn(f"{config}: {warning}")
    load_cloud(loaded.provider)  # Names the extra to install, if its packages are missing.
    folder = None if source is None else Path(source).absolute()
    states = find_states(loaded, path, folder, offline)
    require_same_deployment(loaded, path, states)
    choices = Choices(
        leave_unmanaged=as_names(leave_unmanaged), allow_change=as_names(allow_change)
    )

    with ExitStack() as held:
        scratch = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="repot-import-")))
        replayer = held.enter_context(Replayer(path, loaded.deployment_name))
        work = _Import(path, loaded, states, replayer, scratch)
        deployment = None
        if not (dry_run or offline):
            deployment = open_for_import(path, events, state_url, work.looked_up, offer_key_file)
        survey = work.survey(deployment.lock if deployment else None, folder, choices, offline)
        refreshed = {} if offline else work.rehearse(survey, events)
        report = work.report(survey)
        if report.blocked:
            raise ImportBlockedError(report)
        if deployment is None:
            return report
        if confirm and not confirm(report):
            raise DeclinedError("The import was declined, and nothing was written.")
        now = find_states(loaded, path, folder)
        if revisions(now, loaded) != revisions(states, loaded):
            raise RefusedError("Nebari's state changed during the import. Import again.")
        holds = {stage for stage, each in survey.stacks.items() if each.is_held}
        record_import(deployment, work.lock, work.files, refreshed, holds)
    return report


class _Import:
    """What its steps share."""

    lock: Lock
    files: dict[str, str]

    def __init__(
        self,
        path: Path,
        config: Config,
        states: Mapping[str, LegacyState],
        replayer: Replayer,
        scratch: Path,
    ) -> None:
        self._path, self._config, self._states = path, config, states
        self._replayer, self._scratch = replayer, scratch
        self._legacy = platform_resources(states, config)
        with well_formed():
            self.looked_up = looked_up_values(self._legacy)
            self._kept = cloud_quirks(self._legacy)
            self._deployed = deployed_settings(states)

    def survey(
        self, lock: Lock | None, source: Path | None, choices: Choices, offline: bool
    ) -> Survey:
        config = self._config
        adoption = Adoption(
            nebari_version=config.nebari_version,
            states=revisions(self._states, config),
            source=source and os.path.relpath(source, self._path.parent),
            kept=self._kept,
        )
        self._adopt(lock or self._trial_lock(), adoption)
        legacy = self._legacy if offline else as_running(self._legacy, self._live_objects())
        with well_formed():
            saved = save(legacy, config)
        self.files = saved.files
        self._replayer.files = self._scratch / "files"
        write_saved(self._replayer.files, saved.files)
        more = {"kept": self._kept | saved.kept, "files": sorted(saved.files)}
        self._adopt(self.lock, adoption.model_copy(update=more))
        mapped = map_stacks(legacy, self._replay, stacks_for(self._states))
        return Survey(config, self._states, mapped, choices)

    def rehearse(self, survey: Survey, events: EventSink) -> dict[str, list[ResourceState]]:
        ensure_cli(events.emit)
        pulumi_command()
        hidden = {*self._config.secret_texts(), *known_secrets(self._legacy, [self._deployed])}
        rehearsal = ScratchStack(
            self._path, self._config, self._scratch, events.emit, lambda text: hide(text, hidden)
        )
        try:
            return rehearsal.run(survey.stacks, self.lock, self._scratch / "files")
        except EngineError:
            if not survey.is_blocked:
                raise
            return {}  # What is known to be wrong is the likelier cause, and has a remedy.

    def report(self, survey: Survey) -> ImportReport:
        written = [lock_path(self._path), *([files_folder(self._path)] if self.files else [])]
        return replace(
            survey.report(self._deployed),
            to_commit=tuple(each.name for each in written),
            pipelines=tuple(_pipelines(self._path.parent, self._config)),
            remains_open=tuple(exposures(self._config, self.lock)),
        )

    def _adopt(self, lock: Lock, adoption: Adoption) -> None:
        looked_up = lock.looked_up | self.looked_up
        update = {"adoption": adoption, "looked_up": looked_up, "upgrades": None}
        self.lock = self._replayer.lock = lock.model_copy(update=update)

    def _trial_lock(self) -> Lock:
        return Lock(identity=Identity.of(self._config), state_url="", secrets_provider="")

    def _live_objects(self) -> NebariObjects:
        cloud = load_cloud(self._config.provider)
        cloud.target(self._config)  # Says what is wrong with the credentials.
        exports = map_stacks(self._legacy, self._replay, ["cluster"])["cluster"].declaration.exports
        return NebariObjects(
            Cluster(reveal(exports.get("kubeconfig")), cloud.kube_context(self._config))
        )

    def _replay(
        self, stage: str, outputs: Mapping[str, Properties], answers: Answers
    ) -> Declaration:
        # The program would refuse the file for the values that were filled in.
        filled = self._config.as_file() if self._config.unfilled else None
        return self._replayer.stack(stage, outputs, answers, filled)


def _pipelines(folder: Path, config: Config) -> Iterator[str]:
    found = [
        str(path.relative_to(folder))
        for pattern in _PIPELINES
        for path in sorted(folder.glob(pattern))
        if b"nebari deploy" in path.read_bytes()
    ]
    yield from found
    if not found and config.ci_cd.type != "none":
        yield f"the {config.ci_cd.type} pipeline that `ci_cd` names"
