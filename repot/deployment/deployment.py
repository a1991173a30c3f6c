"""A config together with its lock and its state."""

import ssl
import threading
from pathlib import Path
from typing import Any, Literal

from repot.clients.kubernetes.cluster import Cluster
from repot.clients.tls import ssl_context
from repot.clouds.base import Cloud
from repot.config import Config
from repot.config.lock import (
    Lock,
    lock_path,
    resolve,
    write_lock,
)
from repot.config.saved import files_folder, saved_path, write_saved
from repot.config.software import software_of
from repot.config.trust import is_verified
from repot.deployment.backend import Backend
from repot.deployment.digests import project_digest
from repot.deployment.load import load, stack_settings
from repot.deployment.passphrase import (
    PASSPHRASE,
    OfferKeyFile,
    passphrase_environment,
    require_passphrase,
)
from repot.engine.events import Event, OnEvent
from repot.engine.replay import Replayer
from repot.engine.stack_files import (
    key_in,
    own_folder,
    own_project,
    read_yaml,
    set_key,
    stack_file,
    write_own_project,
)
from repot.errors import RefusedError, RepotError
from repot.model.outputs import SAVED_FILES
from repot.model.plurals import counted
from repot.model.properties import reveal
from repot.model.releases import SoftwareRelease
from repot.model.stages import downstream


class Deployment:
    """One deployment: its config, its lock and its state. `open.py` reads and checks those."""

    def __init__(
        self,
        *,
        path: Path,
        config: Config,
        lock: Lock,
        lock_file: Lock | None,
        cloud: Cloud,
        backend: Backend,
        emit: OnEvent,
    ) -> None:
        """Take `lock` as the one that counts. `lock_file` is what the checkout has, if anything."""
        self.path, self.config, self.lock, self._lock_file = path, config, lock, lock_file
        self.cloud, self.backend, self.emit = cloud, backend, emit
        self._clusters: dict[str | None, Cluster] = {}
        self._connecting = threading.Lock()
        self._project_digest: str | None = None  # As it was when the first plan was made.

    @property
    def is_deployed(self) -> bool:
        return self.backend.is_deployed

    @property
    def has_own_stacks(self) -> bool:
        """Whether any stack has been deployed by repot, or cut over to it."""
        return any(each.resources and not each.status for each in self.backend.states.values())

    @property
    def is_import_unfinished(self) -> bool:
        records = [state.record for state in self.backend.states.values()]
        locks = {each and repr(each.lock) for each in records}
        return any(records) and not self.has_own_stacks and len(locks) > 1

    @property
    def resolved(self) -> Config:
        """The config with this deployment's defaults and looked-up values in place."""
        return resolve(self.config, self.lock)

    @property
    def software(self) -> SoftwareRelease:
        """The software that it runs, which during an upgrade is from two releases."""
        return software_of(self.config, self.lock.upgrades)

    def replayer(self) -> Replayer:
        """Return what replays the stacks as a deploy would run them."""
        self._project_digest = self._project_digest or project_digest(self.path)
        replayer = Replayer(self.path, self.config.deployment_name, self.lock)
        replayer.files = files_folder(self.path)  # A config that is given as text has no folder.
        replayer.program, replayer.settings = own_project(self.path), stack_settings(self.path)
        return replayer

    def say(
        self, kind: Literal["progress", "warning", "notice"], stage: str | None, message: str
    ) -> None:
        self.emit(Event(kind, stage and self.backend.name(stage), message))

    def output(self, stage: str, name: str) -> Any:
        """Return one output of a stack, with its secrets decrypted."""
        outputs = self.backend.states[stage].outputs
        if name not in outputs:
            raise RepotError(f"{self.backend.name(stage)} is not deployed. Run `repot deploy`.")
        return reveal(outputs[name])

    def ssl_context(self) -> ssl.SSLContext:
        """Return the context with which to call the platform at its public address."""
        generated = reveal(self.backend.states["ingress"].outputs.get("certificate"))
        verify = is_verified(self.config, self.lock.is_hardened, generated is not None)
        return ssl_context(self.config, verify, generated)

    def cluster(self) -> Cluster:
        kubeconfig = reveal(self.backend.states["cluster"].outputs.get("kubeconfig"))
        with self._connecting:  # A new client may run a program for its token.
            if kubeconfig not in self._clusters or self._clusters[kubeconfig].was_turned_away:
                context = self.cloud.kube_context(self.config)
                self._clusters[kubeconfig] = Cluster(kubeconfig, context)
            return self._clusters[kubeconfig]

    def require_no_unknown_platform(self) -> None:
        """Refuse if a platform runs that state does not know.

        New passwords and volumes must never be laid over one.
        """
        states = self.backend.states
        if self.is_import_unfinished:
            raise RefusedError(
                "An import, or its undoing, was cut short. Run that same command again."
            )
        for stage, state in states.items():
            if not state.resources and any(states[later].managed for later in downstream(stage)):
                raise RefusedError(
                    f"The state of {self.backend.name(stage)} is empty, though later stacks rest "
                    "on it. Run `repot recover` to restore or rebuild it."
                )
        if any(state.data for state in states.values()):
            return
        if found := self.cloud.existing_cluster(self.config):
            if any(state.pending for state in states.values()):  # It may be our own.
                self.backend.stale_locks.require_no_live_run()
                self.backend.require_no_crash()
            raise RefusedError(
                f"There is already {found}, which the state in {self.backend.url} does not know. "
                "If Nebari deployed it, run `repot import`. If repot did, bring its lock file and "
                "state here, or run `repot recover --rebuild`. If plain Pulumi did, set "
                "`state.url` to its backend. Otherwise choose another `project_name` or "
                "`namespace`."
            )

    def require_pulumi_and_key(self, offer_key_file: OfferKeyFile | None) -> None:
        self.backend.engine.require_installed()
        name = self.config.deployment_name
        if self.lock.secrets_provider == PASSPHRASE:
            require_passphrase(name, offer_key_file)
            self.backend.project.environment |= passphrase_environment(name)

    def create_store(self) -> None:
        if self.is_deployed:
            return
        self.backend.create_folder()
        if self.lock.state_url == self.cloud.default_state_url(self.config):
            self.cloud.create_state_store(self.config)
        if self.lock.secrets_provider == self.cloud.default_secrets_provider(self.config):
            self.cloud.create_secrets_key(self.config)

    def create_stacks_and_lock(self) -> None:
        lock = self.lock
        self.backend.create_stacks(lock.secrets_provider)
        if lock != self._lock_file:
            write_lock(self.path, lock)
            self.say(
                "notice", None, f"Wrote {lock_path(self.path).name}. Commit it with the config."
            )

    def write_project(self) -> None:
        """Write the config's own Pulumi project, and name the state's key in each stack's file."""
        folder = own_folder(self.path)
        if write_own_project(self.path, self.lock.state_url):
            self.backend.use_own_project()
            self._project_digest = None
            self.say("notice", None, f"Wrote the Pulumi project {folder.name}. Commit it.")
        for stage, state in self.backend.states.items():
            file = stack_file(folder, self.backend.name(stage))
            if state.key and not key_in(read_yaml(file)):
                set_key(file, state.key)

    def restore_saved_files(self) -> None:
        """Write the saved files that this checkout lacks, from the stacks' own copies."""
        folder = files_folder(self.path)
        missing: dict[str, str] = {}
        for stage, state in self.backend.states.items():
            for entry in (it for it in state.resources.values() if it["type"] == SAVED_FILES):
                for name, text in reveal(entry["outputs"])["files"].items():
                    if not saved_path(folder, f"{stage}/{name}").exists():
                        missing[f"{stage}/{name}"] = text
        if missing:
            write_saved(folder, missing)
            restored = counted(len(missing), "file")
            self.say("notice", None, f"Restored {restored} in {folder.name}. Commit the folder.")

    def require_unedited(self) -> None:
        """Refuse if the config was edited after it was planned.

        The program reads the file for itself.
        """
        if load(self.path).revealed() != self.config.revealed():
            raise RefusedError(f"{self.path} was edited after it was planned. Deploy again.")
        if self._project_digest not in (None, project_digest(self.path)):
            folder = own_folder(self.path)
            raise RefusedError(f"{folder} was edited after it was planned. Deploy again.")

    def require_same_target(self) -> None:
        """Refuse credentials that lead to another account or cluster. A new lock takes them."""
        now = self.cloud.target(self.config)
        if not self.lock.target:
            self.lock = self.lock.model_copy(update={"target": now})
        self.lock.require_target(now)
