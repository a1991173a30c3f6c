"""Opens a deployment, and checks that its config, its lock and its state belong together."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from repot.clouds.base import Cloud
from repot.clouds.registry import load_cloud
from repot.config import Config
from repot.config.lock import (
    Identity,
    Lock,
    Upgrades,
    lock_path,
    read_lock,
    require_same_target,
    resolve,
)
from repot.config.path import ConfigPath
from repot.config.state import State
from repot.deployment.backend import Backend
from repot.deployment.deployment import Deployment
from repot.deployment.load import load_and_warnings
from repot.deployment.passphrase import (
    PASSPHRASE,
    choose_provider,
    require_passphrase,
)
from repot.engine.events import EventSink, OnEvent
from repot.engine.stack_files import own_folder, project_state_url, stack_files
from repot.errors import RefusedError, RepotError
from repot.model.stages import STAGES


def open_deployment(
    config: ConfigPath,
    on_event: OnEvent | None = None,
    *,
    state_url: str | None = None,
    looked_up: Mapping[str, Any] | None = None,
    check_target: bool = True,
    state_may_be_lost: bool = False,
    any_release: bool = False,
    loaded: Config | None = None,
) -> Deployment:
    """Read the deployment of a config, whether or not anything is deployed.

    An import gives `state_url` and `looked_up`, in place of the config's and the cloud's.
    Without `check_target`, call `require_same_target` before anything is touched.
    With `any_release`, the config's software release may be another than the lock's.
    `loaded` is used in place of the file's content.
    """
    events = EventSink(on_event)
    if loaded is None:
        loaded, warnings = load_and_warnings(config)
        events.warn_about(config, warnings)
    path = Path(config).absolute()
    search = _Search(
        path=path,
        config=loaded,
        emit=events.emit,
        asked_url=_one_url(state_url, loaded),
        looked_up=looked_up,
        check_target=check_target,
        may_be_lost=state_may_be_lost,
        any_release=any_release,
        cloud=load_cloud(loaded.provider),
        lock_file=read_lock(path),
    )
    return search.deployment()


def open_deployed(
    config: ConfigPath, on_event: OnEvent | None = None, any_release: bool = False
) -> Deployment:
    """Read the deployment of a config, and raise if nothing is deployed."""
    deployment = open_deployment(config, on_event, any_release=any_release)
    if not deployment.is_deployed:
        raise RepotError(f"Nothing is deployed, by the state in {deployment.backend.url}.")
    return deployment


@dataclass(kw_only=True)
class _Search:
    """Finds the stacks of a config: where its lock file says, or else where it says itself."""

    path: Path
    config: Config
    emit: OnEvent
    asked_url: str | None
    looked_up: Mapping[str, Any] | None
    check_target: bool
    may_be_lost: bool
    any_release: bool
    cloud: Cloud
    lock_file: Lock | None

    def deployment(self) -> Deployment:
        if self.lock_file:
            self._open_locked(self.lock_file)
        if not (self.lock_file and self._is_bound):
            self._open_configured()
        if not self._is_bound:
            self._open_under_other_names()
        return Deployment(
            path=self.path,
            config=self.config,
            lock=self._checked_lock(),
            lock_file=self.lock_file,
            cloud=self.cloud,
            backend=self.backend,
            emit=self.emit,
        )

    @property
    def _is_bound(self) -> bool:
        """Whether the lock counts. It binds nothing until something is deployed."""
        return self.backend.is_deployed or (self.may_be_lost and self.lock_file is not None)

    def _open_locked(self, lock: Lock) -> None:
        keys = lock.identity.keys
        name = f"{keys['project_name']}-{keys['namespace']}"
        self._find_stacks(name, lock.state_url, lock.stack_prefix)
        missing = [stage for stage in STAGES if stage not in self.backend.stages]
        if missing and not self.may_be_lost:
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
        lock = self.lock_file
        if lock and (lock.identity, lock.state_url) == (
            Identity.of(self.config),
            self._configured_url,
        ):
            return
        self._find_stacks(self.config.deployment_name, self._configured_url)
        self.backend.load()

    def _open_under_other_names(self) -> None:
        """Take the stacks that plain Pulumi has made of this config, if there are any."""
        named = {stack.rpartition(".")[0] for stack in stack_files(own_folder(self.path))}
        found = self.backend.other_prefixes()
        found = [it for it in found if it in named] or found
        if not (found or self.lock_file) and len(named) == 1:  # They have only settings so far.
            found = list(named - {self.backend.prefix})
        if len(found) > 1:
            raise RefusedError(
                f"The stacks {' and '.join(f'{it}.*' for it in found)} in {self.backend.url} have "
                f"the same `project_name` and `namespace`. Keep the stack files of only one in "
                f"{own_folder(self.path).name}."
            )
        if found:
            self._find_stacks(self.config.deployment_name, self._configured_url, found[0])
            self.backend.load()

    def _find_stacks(self, name: str, url: str, prefix: str | None = None) -> None:
        self.backend = Backend(self.path, self.config, name, url, self.emit, prefix)
        self.backend.tolerates_damage = self.may_be_lost
        self.backend.find_stacks()

    @cached_property
    def _configured_url(self) -> str:
        # The default would need the cloud's credentials.
        if given := self.asked_url or project_state_url(self.path):
            return given
        config = self.config
        remote = config.terraform_state.type == "remote" and self.cloud.default_state_url(config)
        return remote or f"file://{self.path.stem}.state"

    def _checked_lock(self) -> Lock:
        config, states = self.config, self.backend.states.values()
        records = [each.record for each in states if each.record]
        for record in records:
            record.identity.require_same(config, self.any_release)
        lock = next((record.lock for record in records if record.lock), self.lock_file)
        if lock is None or not self._is_bound:
            lock = self._new_lock()
            for record in records if self.check_target else ():
                require_same_target(record.target or {}, lock.target)
            return lock
        lock.identity.require_same(config, self.any_release)
        if self.check_target:
            lock.require_target(self.cloud.target(config))
        # Where the state was found is where it is, even if it has been moved.
        url = self.lock_file.state_url if self.lock_file else self._configured_url
        for key, now, was in (
            ("url", self.asked_url, url),
            ("secrets_provider", config.state.secrets_provider, lock.secrets_provider),
        ):
            if now and now != was:
                raise RepotError(
                    f"`state.{key}` is {now}, but this deployment's is {was}. "
                    "An edit does not move or re-key the state. Put it back."
                )
        return lock.model_copy(update={"state_url": url, "stack_prefix": self._stack_prefix})

    @property
    def _stack_prefix(self) -> str | None:
        return None if self.backend.prefix == self.backend.deployment else self.backend.prefix

    def _new_lock(self) -> Lock:
        config, deployed = self.config, self.backend.is_deployed
        cluster = self.backend.states["cluster"]
        in_use = cluster.secrets_provider if deployed else None
        return Lock(
            identity=Identity.of(config),
            target=self.cloud.target(config) if self.check_target else {},
            cluster_creator=None if deployed else self.cloud.principal(config),
            state_url=self._configured_url,
            stack_prefix=self._stack_prefix,
            secrets_provider=in_use or choose_provider(config, self.cloud),
            looked_up=dict(self.looked_up or self.cloud.look_up(resolve(config, cluster.record))),
            upgrades=cluster.record.upgrades if cluster.record else Upgrades.at_creation(),
        )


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
