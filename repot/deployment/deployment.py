"""A config together with its lock and its state, checked to be one and the same deployment."""

import ssl
import threading
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from repot.clients.kubernetes.cluster import Cluster
from repot.clients.tls import ssl_context
from repot.clouds.registry import load_cloud
from repot.config import Config, load_config, load_with_warnings
from repot.config.lock import (
    Identity,
    Lock,
    Upgrades,
    lock_path,
    read_lock,
    resolve,
    write_lock,
)
from repot.config.path import ConfigPath
from repot.config.saved import files_folder, saved_path, write_saved
from repot.config.state import State
from repot.config.trust import is_verified
from repot.deployment.backend import Backend
from repot.deployment.passphrase import (
    PASSPHRASE,
    OfferKeyFile,
    choose_provider,
    passphrase_environment,
    require_passphrase,
)
from repot.engine.events import Event, EventSink, OnEvent
from repot.errors import RefusedError, RepotError
from repot.model.outputs import SAVED_FILES
from repot.model.plurals import counted
from repot.model.properties import reveal
from repot.model.stages import STAGES, downstream


class Deployment:
    """One deployment: its config, its lock and its state.

    Opening one reads and checks, and changes nothing.
    """

    def __init__(
        self,
        config: ConfigPath,
        on_event: OnEvent | None,
        *,
        state_url: str | None = None,
        looked_up: Mapping[str, Any] | None = None,
        check_target: bool = True,
        state_may_be_lost: bool = False,
        any_release: bool = False,
    ) -> None:
        """Open the deployment of a config.

        An import gives `state_url` and `looked_up`, in place of the config's and the cloud's.

        Without `check_target`, call `require_same_target` before anything is touched.
        With `any_release`, the config's software release may be another than the lock's.
        """
        self._check_target, self._may_be_lost = check_target, state_may_be_lost
        self._any_release = any_release
        self._clusters: dict[str | None, Cluster] = {}
        self._connecting = threading.Lock()
        events = EventSink(on_event)
        self.emit = events.emit
        self.config, warnings = load_with_warnings(config)
        self.path = Path(config).absolute()
        for warning in warnings:
            events.warn(f"{config}: {warning}")
        self._asked_url, self._looked_up = _one_url(state_url, self.config), looked_up
        self.cloud = load_cloud(self.config.provider)
        self._on_disk = read_lock(self.path)
        if self._on_disk:
            self._open_locked(self._on_disk)
        if not (self._on_disk and self._is_bound):
            self._open_configured()
        self.lock = self._checked_lock()

    @property
    def _is_bound(self) -> bool:
        """A lock binds nothing until something is deployed."""
        return self.is_deployed or (self._may_be_lost and self._on_disk is not None)

    @property
    def is_deployed(self) -> bool:
        return any(state.managed or state.outputs for state in self.backend.states.values())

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
                "state here, or run `repot recover --rebuild`. Otherwise choose another "
                "`project_name` or `namespace`."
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
        if lock != self._on_disk:
            write_lock(self.path, lock)
            self.say(
                "notice", None, f"Wrote {lock_path(self.path).name}. Commit it with the config."
            )

    def restore_saved_files(self) -> None:
        """Writes those that this checkout lacks, from the stacks' own copies."""
        folder = files_folder(self.path)
        missing = {
            f"{stage}/{name}": text
            for stage, state in self.backend.states.items()
            for each in state.resources.values()
            if each["type"] == SAVED_FILES
            for name, text in reveal(each["outputs"])["files"].items()
            if not saved_path(folder, f"{stage}/{name}").exists()
        }
        if missing:
            write_saved(folder, missing)
            restored = counted(len(missing), "file")
            self.say("notice", None, f"Restored {restored} in {folder.name}. Commit the folder.")

    def require_unedited(self) -> None:
        """Refuse if the config was edited after it was planned.

        The program reads the file for itself.
        """
        if load_config(self.path).revealed() != self.config.revealed():
            raise RefusedError(f"{self.path} was edited after it was planned. Deploy again.")

    def _open_locked(self, lock: Lock) -> None:
        keys = lock.identity.keys
        name = f"{keys['project_name']}-{keys['namespace']}"
        self._find_stacks(name, lock.state_url)
        missing = [stage for stage in STAGES if stage not in self.backend.stages]
        if missing and not self._may_be_lost:
            lock.identity.require_same(self.config)
            raise RefusedError(
                f"{lock_path(self.path)} says that the state is in {self.backend.url}, but the "
                f"stack {self.backend.name(missing[0])} is not there. Check the credentials, "
                "bring the state back, or run `repot recover`. "
                "Delete the lock file only if the deployment is gone."
            )
        if lock.secrets_provider == PASSPHRASE:
            require_passphrase(name)
        self.backend.load()

    def _open_configured(self) -> None:
        lock = self._on_disk
        if lock and (lock.identity, lock.state_url) == (
            Identity.of(self.config),
            self._configured_url,
        ):
            return
        self._find_stacks(self.config.deployment_name, self._configured_url)
        self.backend.load()

    def _find_stacks(self, name: str, url: str) -> None:
        self.backend = Backend(self.path, self.config, name, url, self.emit)
        self.backend.tolerates_damage = self._may_be_lost
        self.backend.find_stacks()

    @cached_property
    def _configured_url(self) -> str:
        if self._asked_url:  # The default would need the cloud's credentials.
            return self._asked_url
        config = self.config
        remote = config.terraform_state.type == "remote" and self.cloud.default_state_url(config)
        return remote or f"file://{self.path.stem}.state"

    def _checked_lock(self) -> Lock:
        config, states = self.config, self.backend.states.values()
        records = [each.record for each in states if each.record]
        for record in records:
            record.identity.require_same(config, self._any_release)
        lock = next((record.lock for record in records if record.lock), self._on_disk)
        if lock is None or not self._is_bound:
            return self._new_lock()
        lock.identity.require_same(config, self._any_release)
        if self._check_target:
            self.require_same_target(lock)
        # Where the state was found is where it is, even if it has been moved.
        url = self._on_disk.state_url if self._on_disk else self._configured_url
        for key, now, was in (
            ("url", self._asked_url, url),
            ("secrets_provider", config.state.secrets_provider, lock.secrets_provider),
        ):
            if now and now != was:
                raise RepotError(
                    f"`state.{key}` is {now}, but this deployment's is {was}. "
                    "An edit does not move or re-key the state. Put it back."
                )
        return lock.model_copy(update={"state_url": url})

    def require_same_target(self, lock: Lock | None = None) -> None:
        now = self.cloud.target(self.config)
        if lock is None and not self.lock.target:  # It is a new one.
            self.lock = self.lock.model_copy(update={"target": now})
        for name, was in (lock or self.lock).target.items():
            if now.get(name) != was:
                raise RefusedError(
                    f"This deployment is in the {name} {was}, but the credentials or context "
                    f"in use lead to {now.get(name)}. Switch back."
                )

    def _new_lock(self) -> Lock:
        config, deployed = self.config, self.is_deployed
        cluster = self.backend.states["cluster"]
        in_use = cluster.secrets_provider if deployed else None
        return Lock(
            identity=Identity.of(config),
            target=self.cloud.target(config) if self._check_target else {},
            cluster_creator=None if deployed else self.cloud.principal(config),
            state_url=self._configured_url,
            secrets_provider=in_use or choose_provider(config, self.cloud),
            looked_up=dict(self._looked_up or self.cloud.look_up(resolve(config, cluster.record))),
            upgrades=cluster.record.upgrades if cluster.record else Upgrades.at_creation(),
        )


def open_deployed(
    config: ConfigPath, on_event: OnEvent | None = None, any_release: bool = False
) -> Deployment:
    deployment = Deployment(config, on_event, any_release=any_release)
    if not deployment.is_deployed:
        raise RepotError(f"Nothing is deployed, by the state in {deployment.backend.url}.")
    return deployment


def _one_url(flag: str | None, config: Config) -> str | None:
    try:
        State(url=flag)
    except ValidationError as error:
        raise RepotError(
            f"--state-url {error.errors()[0].get('ctx', {}).get('error', 'is no URL')}."
        ) from None
    if flag and config.state.url and flag != config.state.url:
        raise RepotError("--state-url differs from `state.url` in the config. Give only one.")
    return flag or config.state.url
