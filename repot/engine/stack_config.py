"""Reads what `pulumi config set` has put in a project's stack files."""

import json
import shutil
import tempfile
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

from repot.engine.stack_files import has_secrets, key_in, read_yaml, stack_file
from repot.errors import RepotError
from repot.model.stages import PROJECT
from repot.redaction import MASK, register

Settings = dict[str, str]  # As a program gets them: by namespaced key, and an object as JSON.


def read_settings(folder: Path, stack: str, environment: Mapping[str, str] | None) -> Settings:
    """Return a stack's config, over the project's defaults.

    With no `environment` in which to decrypt them, its secrets have a stand-in.
    """
    defaults = read_yaml(folder / "Pulumi.yaml").get("config") or {}
    values = {
        key: entry.get("value", entry.get("default")) if isinstance(entry, dict) else entry
        for key, entry in defaults.items()
    }
    file = stack_file(folder, stack)
    stored = read_yaml(file)
    values |= stored.get("config") or {}
    settings = {
        key if ":" in key else f"{PROJECT}:{key}": _text(value)
        for key, value in values.items()
        if value is not None
    }
    if environment is not None and has_secrets(stored):
        variables = tuple(sorted(environment.items()))
        settings |= _decrypted(file, file.read_bytes(), stack, variables)
    return settings


def _text(value: Any) -> str:
    if isinstance(value, dict) and value.keys() == {"secure"}:
        return MASK
    return value if isinstance(value, str) else json.dumps(value, default=str)


@lru_cache(maxsize=64)
def _decrypted(
    file: Path, content: bytes, stack: str, variables: tuple[tuple[str, str], ...]
) -> Settings:
    """Return the secret settings in clear. `content` is there so that an edit is noticed."""
    # On demand, since a deploy with nothing to do never loads Pulumi's library.
    from pulumi import automation as auto

    from repot.engine.install import pulumi_command
    from repot.engine.pulumi_stack import command_failure

    environment, key = dict(variables), key_in(read_yaml(file))
    with tempfile.TemporaryDirectory(prefix="repot-") as scratch:

        def pulumi(*arguments: str) -> str:
            command = [*arguments, "--stack", stack]
            return str(pulumi_command().run(command, scratch, environment).stdout)

        Path(scratch, "Pulumi.yaml").write_text(f"name: {PROJECT}\nruntime: python\n")
        shutil.copy(file, scratch)
        try:
            if key:  # Then any backend will do, and the real one may not have the stack yet.
                environment["PULUMI_BACKEND_URL"] = Path(scratch).as_uri()
                provider = key.get("secretsprovider", "passphrase")
                pulumi("stack", "init", "--no-select", "--secrets-provider", provider)
                shutil.copy(file, scratch)
            listed = json.loads(pulumi("config", "--json", "--show-secrets"))
        except auto.CommandError as error:
            cause = command_failure(error)
            raise RepotError(f"The secrets in {file} cannot be decrypted: {cause}") from None
    secrets = {name: entry for name, entry in listed.items() if entry["secret"]}
    register(entry["value"] for entry in secrets.values() if "objectValue" not in entry)
    return {name: entry["value"] for name, entry in secrets.items()}
