"""The Pulumi project that the driver generates under `.repot/`, and the CLI that runs it."""

import json
import shutil
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import cast

from pulumi import automation as auto

from repot.engine.install import pulumi_command
from repot.model.pulumi_internals import select_mode
from repot.model.stages import PROJECT

# An edited copy of a config. By its stem it has the same lock and state, but its own project.
DRAFT_SUFFIX = ".upgrading"
_MAIN = 'import runpy\n\nrunpy.run_module("repot.stacks", run_name="__main__")\n'


class Workspace(auto.LocalWorkspace):
    """A workspace that can pass a flag which the SDK has no argument for."""

    flags: Sequence[str] = ()

    def serialize_args_for_op(self, stack_name: str) -> list[str]:
        return list(self.flags)

    def select_stack(self, stack_name: str) -> None:
        """Do nothing.

        Every command names its stack, and a selection would be shared by all threads.
        """


class AutomationStack(auto.Stack):
    """A stack that returns no result from an update.

    The SDK would start three more processes for one, and repot ignores it.
    """

    def __init__(self, name: str, workspace: Workspace) -> None:
        super().__init__(name, workspace, select_mode())

    def outputs(self) -> auto.OutputMap:
        return {}

    def info(self, show_secrets: bool = True) -> auto.UpdateSummary:
        return cast(auto.UpdateSummary, object())


class Project:
    """A generated Pulumi project, which can be deleted at any time.

    It keeps `Pulumi.<stack>.yaml` out of site-packages.
    """

    def __init__(
        self,
        config_path: Path,
        state_url: str,
        secrets: Mapping[str, str],
        beside: Path | None = None,
    ) -> None:
        name = config_path.name if config_path.suffix == DRAFT_SUFFIX else config_path.stem
        self.directory = (beside or config_path.parent) / ".repot" / name
        # What plain `pulumi` needs too.
        self.environment = {
            "PULUMI_BACKEND_URL": state_url,
            # Without it, a fresh checkout silently gives the state a new key.
            "PULUMI_FALLBACK_TO_STATE_SECRETS_MANAGER": "true",
            **secrets,
        }
        options = {}
        if sys.prefix != sys.base_prefix:
            options["virtualenv"] = sys.prefix
        else:
            self.environment["PULUMI_PYTHON_CMD"] = sys.executable
        settings = {
            "name": PROJECT,
            "runtime": {"name": "python", "options": options},
            "options": {"refresh": "always"},  # For plain `pulumi`. The driver says when.
            "config": {"config": {"value": str(config_path)}},
        }
        self.directory.mkdir(parents=True, exist_ok=True)
        _write(self.directory.parent / ".gitignore", "*\n")
        _write(self.directory / "__main__.py", _MAIN)
        if name != config_path.stem:  # A draft is planned with the same stack config.
            for stack_config in self.directory.with_name(config_path.stem).glob("Pulumi.*.yaml"):
                shutil.copy(stack_config, self.directory)
        _write(self.directory / "Pulumi.yaml", json.dumps(settings, indent=2, ensure_ascii=False))

    def forget_key(self, stack: str) -> None:
        """Delete a stack's settings file.

        Pulumi then takes the key that the stack's state names.
        """
        self._settings(stack).unlink(missing_ok=True)

    def share_key(self, source: str, stack: str) -> None:
        """Give the stack that is made next the key of another.

        Deriving a key takes a fifth of a second.
        """
        with suppress(FileNotFoundError):  # A hosted backend keeps the key itself.
            shutil.copyfile(self._settings(source), self._settings(stack))

    def _settings(self, stack: str) -> Path:
        return self.directory / f"Pulumi.{stack}.yaml"

    def workspace(self, secrets_provider: str | None = None) -> Workspace:
        return Workspace(
            work_dir=str(self.directory),
            env_vars={**self.environment, "PULUMI_SKIP_UPDATE_CHECK": "true"},
            secrets_provider=secrets_provider,
            pulumi_command=pulumi_command(),
        )


def _write(path: Path, text: str) -> None:
    """Write a file unless it is equal already, since another run may be reading it."""
    if not path.is_file() or path.read_bytes() != text.encode():
        path.write_bytes(text.encode())
