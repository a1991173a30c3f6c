"""Opens a deployment for teardown, which needs only to know which one it is and where."""

import json
from pathlib import Path
from typing import Any

from repot.config import Config, ConfigError, Report
from repot.config.document import UnreadableError, parse_document
from repot.config.extends import read_merged
from repot.config.loader import examine_document
from repot.config.lock import Lock, read_lock
from repot.config.path import ConfigPath
from repot.config.root import provider_of
from repot.deployment.deployment import Deployment
from repot.deployment.load import load_and_warnings
from repot.deployment.open import open_deployment
from repot.engine.events import EventSink, OnEvent
from repot.model.clouds.registry import PROVIDER_BLOCKS

_ESSENTIAL = ("project_name", "namespace", "nebari_version", "state", "terraform_state")


def open_for_teardown(config: ConfigPath, on_event: OnEvent | None) -> Deployment:
    """Open a deployment even if its config no longer validates. Its target is not checked yet."""
    path = Path(config).absolute()
    lock = read_lock(path)
    try:
        loaded, warnings = load_and_warnings(config)
    except ConfigError as error:
        try:
            return _open_essentials(path, lock, on_event)
        except (ConfigError, UnreadableError):
            raise error from None
    if lock and (loaded.release, loaded.storage.type) != _software(lock):
        return _open_essentials(path, lock, on_event)
    events = EventSink(on_event)
    events.warn_about(config, warnings)
    return open_deployment(config, events.emit, check_target=False, loaded=loaded)


def _software(lock: Lock) -> tuple[str, str]:
    return lock.identity.release, lock.identity.keys["storage.type"]


def _open_essentials(path: Path, lock: Lock | None, on_event: OnEvent | None) -> Deployment:
    data = read_merged(path).data
    provider = provider_of(data)
    block = PROVIDER_BLOCKS.get(str(provider), "")
    settings: dict[str, Any] = {key: data[key] for key in (*_ESSENTIAL, block) if key in data}
    settings["provider"] = provider
    if lock:
        release, storage = _software(lock)
        settings |= {"nebari_version": f"{release}.1", "storage": {"type": storage}}
    elif isinstance(data.get("storage"), dict) and "type" in data["storage"]:
        settings["storage"] = {"type": data["storage"]["type"]}
    for problem in _examine(settings)[1].errors:
        first, key, *_ = (*problem.key.split("."), "")
        if first == block and isinstance(settings.get(block), dict):
            settings[block].pop(key, None)
    loaded, report = _examine(settings)
    if loaded is None or report.errors:
        raise ConfigError(path, report.errors)
    deployment = open_deployment(
        path, on_event, check_target=False, any_release=True, loaded=loaded
    )
    deployment.say(
        "warning",
        None,
        f"{path.name} could not be deployed as it is. A teardown reads only the deployment's "
        "name, its provider and where its state is.",
    )
    return deployment


def _examine(settings: dict[str, Any]) -> tuple[Config | None, Report]:
    return examine_document(parse_document(json.dumps(settings, default=str)))
