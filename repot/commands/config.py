"""Shows the config with its defaults filled in and its secrets masked."""

from pathlib import Path
from typing import Any

from repot.commands.render import _lock_of
from repot.config.lock import resolve
from repot.config.path import DEFAULT_CONFIG, ConfigPath
from repot.deployment.load import load


def resolved_config(config: ConfigPath = DEFAULT_CONFIG) -> dict[str, Any]:
    """Return the config with its defaults and the lock file's look-ups, and with secrets masked."""
    loaded = load(config)
    lock = _lock_of(Path(config), loaded)
    return resolve(loaded, lock).masked()
