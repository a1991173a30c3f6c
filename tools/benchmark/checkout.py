"""An operator's folder beside a sandbox, whose commands are measured."""

import json
import sys
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from repot.model.nebari import CONFIG_NAME
from tools.benchmark.measuring import Cost, measure
from tools.sandbox import Sandbox
from tools.toolchain.cache import ToolError

REPOT = Path(sys.executable).with_name("repot")
PASSPHRASE = "PULUMI_CONFIG_PASSPHRASE=only for this sandbox"
NO_MEMORY = "SANDBOX_MEMORY="  # Of EKS tokens, which an operator's machine would not have.


class Checkout:
    def __init__(self, box: Sandbox, settings: dict[str, Any]) -> None:
        self._box, self.folder = box, box.scratch / "checkout"
        self.folder.mkdir()
        self.config = self.folder / CONFIG_NAME
        self._on_aws = settings["provider"] == "aws"  # It has a bucket and a key by default.
        state = {"state": {"url": (box.scratch / "state").as_uri()}}
        YAML().dump(settings if self._on_aws else settings | state, self.config)

    def repot(self, *arguments: str) -> Cost:
        variables = [NO_MEMORY] if self._on_aws else [NO_MEMORY, PASSPHRASE]
        command = self._box.command("env", *variables, REPOT, *arguments, "--yes", "--json")
        return measure(command, self.folder)

    def deploy(self, *flags: str, changes: bool) -> Cost:
        """A time counts only if the deploy had the work that it was meant to have."""
        cost = self.repot("deploy", *flags)
        if (count := steps(cost)) and not changes:
            raise ToolError(f"A deploy with nothing changed had {count} steps.")
        if changes and not count:
            raise ToolError("A deploy of a change had no steps.")
        return cost


def steps(deploy: Cost) -> int:
    return len(json.loads(deploy.output)["steps"])


def read(config: Path) -> dict[str, Any]:
    return dict(YAML(typ="safe").load(config))


def edit(config: Path, **blocks: Any) -> None:
    YAML().dump(read(config) | blocks, config)


def retitle(config: Path, title: str) -> None:
    theme = read(config)["theme"]
    edit(config, theme=theme | {"jupyterhub": theme["jupyterhub"] | {"hub_title": title}})
