"""Finds and reads the states of a Nebari deployment, wherever they are. Nothing here writes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from repot.clients.kubernetes.state_secrets import kubectl_items, read_secrets
from repot.clouds.registry import CLOUDS, load_cloud
from repot.config import Config
from repot.config.limits import MAX_LOCK_BYTES, MAX_STATE_BYTES, LimitError, read_file
from repot.errors import MissingStateError, RepotError
from repot.migrate.consistency import deployed_settings, require_same
from repot.model.nebari import NEBARI_STAGES
from repot.tfstate import files
from repot.tfstate.envelope import read_envelope, read_json
from repot.tfstate.resources import LegacyState, parse_state, survey_state
from repot.tfstate.store import StateLock, Store, StoredState

__all__ = ["deployed_settings", "find_states", "require_same_deployment"]


@dataclass
class _Search:
    config: Config
    states: list[StoredState] = field(default_factory=list)
    locks: list[StateLock] = field(default_factory=list)
    # Where each stage was looked for.
    places: dict[str, str] = field(default_factory=dict)
    # Why some files of no known stage cannot be read. That matters if a stage is missing.
    doubts: list[str] = field(default_factory=list)

    @property
    def needed(self) -> list[str]:
        skipped = CLOUDS[self.config.provider].nebari_stages_to_skip
        return [each for each in NEBARI_STAGES if each not in skipped]

    def add(self, store: Store) -> None:
        self.states += store.states
        self.locks += store.locks
        stored = set(self.needed) - CLOUDS[self.config.provider].nebari_stages_in_files
        self.places |= {stage: store.place_of(stage) for stage in stored}


def find_states(
    config: Config, config_path: Path, source: Path | None = None, offline: bool = False
) -> dict[str, LegacyState]:
    """Find and read every state of a Nebari deployment, by its stage.

    Plugins' states are among them.

    `source` is Nebari's project directory, a folder of copies, or one file of them.
    """
    place = source or config_path.parent
    try:
        search = _search(config, config_path, source, offline)
    except OSError as error:
        raise RepotError(f"{error.filename or place} cannot be read: {error.strerror}.") from None
    _raise_any(lock.describe() for lock in search.locks)
    states = _parsed(search.states, config)
    _require_stages(search, states, place, offline)
    return states


def require_same_deployment(
    config: Config, config_path: Path, states: Mapping[str, LegacyState]
) -> None:
    require_same(str(config_path), config.revealed(), states)


def _search(config: Config, config_path: Path, source: Path | None, offline: bool) -> _Search:
    if source is not None and not (source / "stages").is_dir():
        copies = _search_copies(config, source)
        # A project's checkout need not have the rendered stages.
        names = config_path.name, "nebari-config.yaml"
        if copies.states or not any((source / name).is_file() for name in names):
            return copies
    return _search_project(config, source or config_path.parent, offline)


def _search_project(config: Config, project: Path, offline: bool) -> _Search:
    search = _Search(config)
    for stage in NEBARI_STAGES:
        search.places[stage] = str(files.local_path(project, config.provider, stage))
    remote: set[str] = set()
    if config.terraform_state.type == "remote" and not offline:
        store = load_cloud(config.provider).nebari_states(config)
        search.add(store)
        # A local file of one of these is from before the move to that store.
        remote = set(search.needed) - CLOUDS[config.provider].nebari_stages_in_files
        remote |= {each.stage for each in store.states}
    for stage, path in files.local_states(project, config.provider):
        if stage not in remote:
            _add_locks(search, path)
            if path.exists():
                search.states.append(
                    StoredState(stage, str(path), read_file(path, MAX_STATE_BYTES))
                )
    if offline:
        for path in files.copies_beside(project):
            _add_copy(search, path, Path(path.name))
    return search


def _search_copies(config: Config, source: Path) -> _Search:
    search = _Search(config, places=dict.fromkeys(NEBARI_STAGES, str(source)))
    if source.is_file():
        _add_copy(search, source, Path(source.name))
    else:
        for path in files.copies_in(source):
            _add_copy(search, path, path.relative_to(source))
    return search


def _add_copy(search: _Search, path: Path, relative: Path) -> None:
    try:
        origin, content = str(path), read_file(path, MAX_STATE_BYTES)
    except LimitError as error:
        if files.is_named_as_state(path):
            raise
        search.doubts.append(str(error))  # Such as a large JSON file that merely lies there.
        return
    stage, plugin = files.stage_in_name(relative), files.plugin_in_name(relative)
    if (items := _kubectl_items(origin, content)) is not None:
        search.add(read_secrets(items, search.config.deployment_name, "default", origin))
        return
    if stage is None:
        try:
            read_envelope(origin, content)
        except RepotError as error:
            if not plugin and files.is_named_as_state(path):
                raise
            if plugin or files.may_be_of_states(path):
                search.doubts.append(str(error))
            if not plugin:
                return
        stage = files.stage_in_content(survey_state("", origin, content)) or plugin
    if stage is None:
        raise RepotError(
            f"Neither the name nor the content of {origin} says which stage it is of. "
            "Rename it to <stage>.tfstate, or move it away if it is not Nebari's."
        )
    search.states.append(StoredState(stage, origin, content))
    _add_locks(search, path)


def _kubectl_items(origin: str, content: bytes) -> Any:
    try:
        return kubectl_items(read_json(origin, content))
    except RepotError:
        return None  # It is read again as a state, which says why it cannot be.


def _add_locks(search: _Search, path: Path) -> None:
    for lock in files.lock_files(path):
        search.locks.append(StateLock(str(path), read_file(lock, MAX_LOCK_BYTES), file=str(lock)))


def _parsed(stored: list[StoredState], config: Config) -> dict[str, LegacyState]:
    """Parse the states, and report all that cannot be used at once."""
    states: dict[str, LegacyState] = {}
    problems = []
    for each in sorted(stored, key=lambda each: each.stage):
        try:
            state = _parse(each, config)
        except RepotError as error:
            problems.append(str(error))
            continue
        first = states.setdefault(each.stage, state)
        if first != replace(state, origin=first.origin):
            problems.append(
                f"{first.origin} and {state.origin} are two different states of {each.stage}. "
                "Keep only the one that Nebari last wrote."
            )
    _raise_any(problems)
    return states


def _parse(stored: StoredState, config: Config) -> LegacyState:
    if stored.stage not in NEBARI_STAGES:
        read = parse_state if config.adopts(stored.stage) else survey_state
        return read(stored.stage, stored.origin, stored.content)
    state = parse_state(stored.stage, stored.origin, stored.content)
    if (held := files.stage_in_content(state)) not in (None, stored.stage):
        raise RepotError(
            f"{stored.origin} is named for {stored.stage}, but holds the state of {held}."
        )
    return state


def _require_stages(
    search: _Search, states: dict[str, LegacyState], place: Path, offline: bool
) -> None:
    absent = [stage for stage in search.needed if stage not in states]
    if absent:
        _raise_any(search.doubts)
    if offline:
        if absent == search.needed:
            raise RepotError(
                f"No state of Nebari's stages {absent[0]} to {absent[-1]} is in {place}. Copy "
                "them into a folder, as <stage>.tfstate, and name it with --from."
            )
        return
    problems = [
        f"The state of {stage} is missing. It was looked for in {search.places[stage]}."
        for stage in absent
    ]
    problems += [
        f"{states[stage].origin} holds no resource: {stage} was destroyed, or never deployed."
        for stage in search.needed
        if stage in states and not states[stage].resources
    ]
    if problems:
        problems.append(
            "An import needs every stage. Check `terraform_state.type`, name a folder that has "
            "them all with --from, or finish the deployment with `nebari deploy`."
        )
        raise MissingStateError("\n".join(problems))


def _raise_any(problems: Iterable[str]) -> None:
    if message := "\n".join(problems):
        raise RepotError(message)
