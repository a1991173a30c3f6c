"""The lock file, and the record of the deployment that every stack keeps in its state."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from packaging.version import Version
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from repot.config.limits import MAX_LOCK_BYTES, read_file
from repot.config.new_defaults import with_new_defaults
from repot.config.release import Release
from repot.config.root import Config
from repot.errors import RefusedError, RepotError
from repot.model.clouds.registry import PROVIDER_BLOCKS
from repot.model.files import replace_file
from repot.model.upgrades import HARDEN, NETWORK, POD_CODE
from repot.version import VERSION

FORMAT = 1
RECORD_OUTPUT = "record"
STATE_TYPE = "terraform_state.type"
CLUSTER_TARGET = "Kubernetes cluster"  # The key in `target` for a cluster that others made.


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True)


def cannot_change(key: str, was: str, more: str = "") -> RefusedError:
    return RefusedError(
        f"`{key}` was {was} when this deployment was made, and cannot change: the result would "
        "be a new, empty deployment. Put it back. A second deployment needs a config file of "
        "another name, and its own lock file: if you copied the first one's, delete the copy. "
        f"{more}".rstrip()
    )


def require_same_target(recorded: Mapping[str, str], now: Mapping[str, str]) -> None:
    for name, was in recorded.items():
        if now.get(name) != was:
            raise RefusedError(
                f"This deployment is in the {name} {was}, but the credentials or context "
                f"in use lead to {now.get(name)}. Switch back."
            )


class Identity(_Stored):
    """What a deployment cannot change without becoming another, empty one."""

    keys: dict[str, str]  # Config values, by dotted key.
    release: Release

    @field_validator("keys")
    @classmethod
    def _names_a_deployment(cls, keys: dict[str, str]) -> dict[str, str]:
        if not keys.keys() >= {"project_name", "namespace", "provider", "storage.type"}:
            raise ValueError("lacks a key")
        return keys

    @classmethod
    def of(cls, config: Config) -> Self:
        keys = {
            "project_name": config.project_name,
            "namespace": config.namespace,
            "provider": config.provider,
            "storage.type": config.storage.type,
            STATE_TYPE: config.terraform_state.type,
        }
        block = PROVIDER_BLOCKS[config.provider]
        if region := getattr(getattr(config, block), "region", None):
            keys[f"{block}.region"] = region
        return cls(keys=keys, release=config.release)

    def fits(self, config: Config) -> bool:
        now = Identity.of(config)
        return self.release == now.release and self.keys.items() <= now.keys.items()

    def require_same(self, config: Config, any_release: bool = False) -> None:
        now = Identity.of(config)
        # Another provider also changes the region and the default storage, so it comes first.
        for key, value in sorted(self.keys.items(), key=lambda pair: pair[0] != "provider"):
            if now.keys.get(key) != value:
                raise cannot_change(key, value)
        if now.release != self.release and not any_release:
            raise RefusedError(
                f"`nebari_version` picks software release {now.release}, but this deployment "
                f"runs {self.release}. Switching would start Keycloak on an empty database. "
                "Put it back, and run `repot upgrade`."
            )


class Adoption(_Stored):
    """What a deployment that Nebari made keeps from its import."""

    nebari_version: str
    # Each of Nebari's states as it was read, by stage, so that a later change is noticed.
    states: dict[str, str] = Field(default_factory=dict)
    source: str | None = None  # Where `--from` led, relative to the config.
    # What Nebari chose and no config key says, such as a generated name, by dotted key.
    kept: dict[str, Any] = Field(default_factory=dict)
    files: list[str] = Field(default_factory=list)  # The saved ones, each as stage/part/name.


class Upgrades(_Stored):
    """What `repot upgrade` has changed that no config key says."""

    done: list[str] = Field(default_factory=list)  # A step is here once it is declared.
    under_way: str | None = None
    has_keycloak_copy: bool = False  # Keycloak 26's database is declared, even beside 15.
    # Whether it was created with the names and defaults of repot 0.6.0. No step changes that.
    has_new_defaults: bool | None = None
    # The parts that have both their old and their new stores, until the step `finish`.
    moving: list[str] | None = None

    @classmethod
    def at_creation(cls) -> Self:
        """Return the steps that a new deployment starts with, since it needs none of them."""
        return cls(done=[HARDEN, NETWORK], has_new_defaults=True)

    def having(self, *steps: str) -> Self:
        return self.model_copy(update={"done": sorted({*self.done, *steps})})

    def lacking(self, step: str) -> Self:
        return self.model_copy(update={"done": [each for each in self.done if each != step]})


class Lock(_Stored):
    """The lock file, which is committed beside the config. It holds no secret."""

    format: int = FORMAT
    identity: Identity
    # What the credentials must lead to, such as an account or a cluster.
    target: dict[str, str] = Field(default_factory=dict)
    # Who made the cluster, and so can administer it without being named in the config.
    cluster_creator: str | None = None
    state_url: str
    secrets_provider: str
    # What the stacks' names have before the stage, if plain Pulumi made them under other names.
    stack_prefix: str | None = None
    # Values for the keys that the config leaves out, by dotted key.
    looked_up: dict[str, Any] = Field(default_factory=dict)
    adoption: Adoption | None = None
    upgrades: Upgrades | None = None

    def has_taken(self, step: str) -> bool:
        """Return whether the deployment has taken an upgrade step, or was created past it."""
        return self.upgrades is not None and step in self.upgrades.done

    def require_target(self, now: Mapping[str, str]) -> None:
        """Refuse another cloud account or cluster than the one that the deployment is in."""
        require_same_target(self.target, now)

    @property
    def prefix(self) -> str:
        """What each stack's name has before the dot and the stage."""
        keys = self.identity.keys
        return self.stack_prefix or f"{keys['project_name']}-{keys['namespace']}"

    @property
    def has_own_code(self) -> bool:
        """Whether pods run repot's code. An adopted deployment's run Nebari's until `pod-code`."""
        return not (self.adoption and self.adoption.files) or self.has_taken(POD_CODE)

    @property
    def is_hardened(self) -> bool:
        """Whether pods have repot's safe defaults. An adopted deployment's wait for `harden`."""
        return self.adoption is None or self.has_taken(HARDEN)


class Record(_Stored):
    """A stack's own account of the deployment. It prevails over the lock file."""

    format: int = FORMAT
    repot: str = VERSION
    identity: Identity
    lock: Lock | None = None
    upgrades: Upgrades | None = None  # Only where plain Pulumi deploys with no lock file.
    target: dict[str, str] | None = None  # Likewise.
    # The label of each protected resource, so that plain Pulumi makes none of them a second time.
    protected: list[str] | None = None
    # The config keys whose values came from the environment or from stack config.
    supplied: list[str] | None = None
    # Set by an import. The cutover clears "imported", and only an upgrade clears "held".
    status: Literal["imported", "held"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _no_more_than_the_lock(cls, data: Any) -> Any:
        """Leave the state's type out of a record with no lock. Only a lock places the state."""
        identity, lock = data.get("identity"), data.get("lock")
        if not isinstance(identity, Identity) or lock:
            return data
        keys = {key: value for key, value in identity.keys.items() if key != STATE_TYPE}
        return {**data, "identity": identity.model_copy(update={"keys": keys})}

    @classmethod
    def from_outputs(cls, outputs: Mapping[str, Any]) -> Self | None:
        stored = outputs.get(RECORD_OUTPUT)
        if stored is None:
            return None
        if Version(stored["repot"]) > Version(VERSION):
            raise RepotError(
                f"This deployment's state was written by repot {stored['repot']}, and this is "
                f"{VERSION}. Install that version or a later one."
            )
        return cls.model_validate(stored)


def lock_path(config_path: Path) -> Path:
    return config_path.with_suffix(".lock")


def read_lock(config_path: Path) -> Lock | None:
    path = lock_path(config_path)
    try:
        stored = json.loads(read_file(path, MAX_LOCK_BYTES))
        if isinstance(stored, dict) and stored.get("format", FORMAT) > FORMAT:
            raise RepotError(f"{path} was written by a later repot. Upgrade repot.")
        return Lock.model_validate(stored)
    except FileNotFoundError:
        return None
    except ValidationError:
        cause = "it lacks some of its fields"
    except RecursionError:
        cause = "it nests too deeply"
    except (OSError, ValueError, TypeError) as error:
        is_conflict = "\n=======" in getattr(error, "doc", "")
        cause = "it has the markers of a merge conflict" if is_conflict else str(error)
    raise RepotError(f"{path} is not a lock file ({cause}). Restore it from version control.")


def write_lock(config_path: Path, lock: Lock) -> None:
    text = json.dumps(lock.model_dump(), indent=2, sort_keys=True)
    replace_file(lock_path(config_path), f"{text}\n".encode())


def resolve(config: Config, source: Lock | Record | None) -> Config:
    """Return the config with the defaults and looked-up values of one deployment in place.

    With no lock or record, the deployment is a new one.
    """
    if isinstance(source, Record):
        source = source.lock or source
    upgrades = source.upgrades if source else Upgrades.at_creation()
    if upgrades and upgrades.has_new_defaults:
        config = with_new_defaults(config)
    return with_look_ups(config, source.looked_up if isinstance(source, Lock) else {})


def with_look_ups(config: Config, looked_up: Mapping[str, Any]) -> Config:
    """Return the config with each looked-up value in place, unless it has a value of its own."""
    for key, value in looked_up.items():
        try:
            config = _filled(config, key, value)
        except (AttributeError, LookupError):
            raise RepotError(
                f"The lock file has a value for `{key}`, for which this config has no place. "
                "It is damaged, or is another deployment's. Restore it from version control."
            ) from None
    return config


def _filled(section: Any, key: str, value: Any) -> Any:
    first, _, rest = key.partition(".")
    if isinstance(section, dict):
        return section | {first: _filled(section[first], rest, value)}
    own = getattr(section, first)
    if rest:
        return section.model_copy(update={first: _filled(own, rest, value)})
    return section if own is not None else section.model_copy(update={first: value})
