"""A config together with its lock and its state, checked to be one and the same deployment."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal

from repot.clouds import load_cloud
from repot.clouds.kubernetes import Cluster
from repot.config import Config, load_config, validate_config
from repot.config.lock import (
    Identity,
    Lock,
    Record,
    lock_path,
    read_lock,
    with_look_ups,
    write_lock,
)
from repot.engine.events import Event, OnEvent
from repot.engine.lease import Lease
from repot.errors import RefusedError, RepotError
from repot.model.properties import reveal
from repot.model.stages import STAGES
from repot.operations.backend import Backend
from repot.operations.inspecting import ConfigPath
from repot.operations.secrets import (
    PASSPHRASE,
    OfferKeyFile,
    choose_provider,
    passphrase_environment,
    require_passphrase,
)


class Deployment:
    """Opening one reads and checks, and changes nothing."""

    def __init__(self, config: ConfigPath, on_event: OnEvent | None) -> None:
        self._on_event, self._emitting = on_event, threading.Lock()
        self._warned: set[str] = set()
        self._lease: Lease | None = None
        self.config = load_config(config)
        self.path = Path(config).absolute()
        for warning in validate_config(config).warnings:
            self.say("warning", None, f"{config}: {warning}")
        self.cloud = load_cloud(self.config.provider)
        self._on_disk = read_lock(self.path)
        if self._on_disk:
            self._open_locked(self._on_disk)
        if not (self._on_disk and self.is_deployed):
            self._open_configured()
        self.lock = self._checked_lock()

    @property
    def is_deployed(self) -> bool:
        return any(state.managed or state.outputs for state in self.backend.states.values())

    @property
    def resolved(self) -> Config:
        return with_look_ups(self.config, self.lock.looked_up)

    def emit(self, event: Event) -> None:
        with self._emitting:
            if event.kind == "warning":
                if event.message in self._warned:
                    return
                self._warned.add(event.message)
            if self._on_event:
                self._on_event(event)

    def say(
        self, kind: Literal["progress", "warning", "notice"], stage: str | None, message: str
    ) -> None:
        self.emit(Event(kind, stage and self.backend.name(stage), message))

    def cluster(self) -> Cluster:
        kubeconfig = reveal(self.backend.states["cluster"].outputs.get("kubeconfig"))
        return Cluster(kubeconfig, self.cloud.kube_context(self.config))

    def require_unclaimed(self) -> None:
        """New passwords and volumes must never be laid over a platform that is running."""
        if any(state.data for state in self.backend.states.values()):
            return
        if found := self.cloud.existing_cluster(self.config):
            raise RefusedError(
                f"There is already {found}, which the state in {self.backend.url} does not know. "
                "If repot deployed it, bring its lock file and state here. Otherwise choose "
                "another `project_name` or `namespace`."
            )

    def require_key(self, offer_key_file: OfferKeyFile | None) -> None:
        name = self.config.deployment_name
        if self.lock.secrets_provider == PASSPHRASE:
            require_passphrase(name, offer_key_file)
            self.backend.project.environment |= passphrase_environment(name)

    def prepare(self) -> None:
        """Makes whatever is missing of the store, the key, the stacks and the lock file."""
        lock, config = self.lock, self.config
        if not self.is_deployed:
            if lock.state_url == self.cloud.default_state_url(config):
                self.cloud.create_state_store(config)
            if lock.secrets_provider == self.cloud.default_secrets_provider(config):
                self.cloud.create_secrets_key(config)
            self._stages = self.backend.existing_stages()
            self.backend.load(self._stages)  # Another run may have come first.
        self.backend.create_stacks(self._stages, lock.secrets_provider)
        self._stages = list(STAGES)
        if lock != self._on_disk:
            write_lock(self.path, lock)
            self.say(
                "notice", None, f"Wrote {lock_path(self.path).name}. Commit it with the config."
            )

    @contextmanager
    def leased(self) -> Iterator[None]:
        """Keeps other runs out, reads the state anew, and protects what a crash left open."""
        if self.backend.store is None:
            self.say("warning", None, "This backend has no lease. Start one run at a time.")
            self._restore_protection()
            yield
            return
        self._lease = Lease(self.backend.store, self.config.deployment_name)
        with self._lease.held():
            self.backend.load(self._stages)
            self._restore_protection()
            yield

    def require_unedited(self) -> None:
        """The program reads the file for itself, and must see what was planned."""
        if load_config(self.path).revealed() != self.config.revealed():
            raise RefusedError(f"{self.path} was edited after it was planned. Deploy again.")

    def require_lease(self) -> None:
        if self._lease:
            self._lease.require_held()

    def protect(self, stage: str) -> None:
        state = self.backend.states[stage]
        exposed = [urn for urn in state.data if not state.resources[urn].get("protect")]
        self.backend.stack(stage).set_protection(exposed, True)

    def _restore_protection(self) -> None:
        for stage in self._stages:
            self.protect(stage)

    def _open_locked(self, lock: Lock) -> None:
        keys = lock.identity.keys
        name = f"{keys['project_name']}-{keys['namespace']}"
        self.backend = Backend(self.path, self.config, name, lock.state_url, self.emit)
        self._stages = self.backend.existing_stages()
        if missing := [stage for stage in STAGES if stage not in self._stages]:
            lock.identity.require_same(self.config)
            raise RefusedError(
                f"{lock_path(self.path)} says that the state is in {self.backend.url}, but the "
                f"stack {self.backend.name(missing[0])} is not there. Bring the state back, or "
                "check the credentials. Delete the lock file only if the deployment is gone."
            )
        if lock.secrets_provider == PASSPHRASE:
            require_passphrase(name)
        self.backend.load(self._stages)

    def _open_configured(self) -> None:
        """A lock binds nothing until something is deployed, so the config decides."""
        lock = self._on_disk
        if lock and (lock.identity, lock.state_url) == (
            Identity.of(self.config),
            self._configured_url,
        ):
            return
        name = self.config.deployment_name
        self.backend = Backend(self.path, self.config, name, self._configured_url, self.emit)
        self._stages = self.backend.existing_stages()
        self.backend.load(self._stages)

    @cached_property
    def _configured_url(self) -> str:
        config = self.config
        remote = config.terraform_state.type == "remote" and self.cloud.default_state_url(config)
        return config.state.url or remote or f"file://{self.path.stem}.state"

    def _checked_lock(self) -> Lock:
        config, states = self.config, self.backend.states.values()
        records = [found for each in states if (found := Record.from_outputs(reveal(each.outputs)))]
        for record in records:
            record.identity.require_same(config)
        lock = next((record.lock for record in records if record.lock), self._on_disk)
        if lock is None or not self.is_deployed:
            return self._new_lock()
        lock.identity.require_same(config)
        self._require_same_target(lock)
        # Where the state was found is where it is, even if it has been moved.
        url = self._on_disk.state_url if self._on_disk else self._configured_url
        for key, now, was in (
            ("url", config.state.url, url),
            ("secrets_provider", config.state.secrets_provider, lock.secrets_provider),
        ):
            if now and now != was:
                raise RepotError(
                    f"`state.{key}` is {now}, but this deployment's is {was}. "
                    "An edit does not move or re-key the state. Put it back."
                )
        return lock.model_copy(update={"state_url": url})

    def _require_same_target(self, lock: Lock) -> None:
        now = self.cloud.target(self.config)
        for name, was in lock.target.items():
            if now.get(name) != was:
                raise RefusedError(
                    f"This deployment is in the {name} {was}, but the credentials or context "
                    f"in use lead to {now.get(name)}. Switch back."
                )

    def _new_lock(self) -> Lock:
        config, deployed = self.config, self.is_deployed
        in_use = self.backend.states["cluster"].secrets_provider if deployed else None
        return Lock(
            identity=Identity.of(config),
            target=self.cloud.target(config),
            cluster_creator=None if deployed else self.cloud.principal(config),
            state_url=self._configured_url,
            secrets_provider=in_use or choose_provider(config, self.cloud),
            looked_up=self.cloud.look_up(config),
        )
