"""Have Nebari render each stage and compute its variables, and have OpenTofu apply them."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from _nebari.stages.base import NebariTerraformStage
from _nebari.stages.infrastructure import kubernetes_provider_context
from _nebari.stages.kubernetes_keycloak import keycloak_provider_context
from nebari.plugins import nebari_plugin_manager

VARIABLES = "recorder.tfvars.json"
# By the output that holds them: what turns credentials into a provider's variables.
CONTEXTS = {
    "kubernetes_credentials": kubernetes_provider_context,
    "keycloak_credentials": keycloak_provider_context,
}
# The default of the Keycloak provider that Nebari pins, but not of its stand-in.
BASE_PATH = "export KEYCLOAK_BASE_PATH=/auth\n"

Outputs = dict[str, Any]


def deploy(project: Path, config: Any, credentials: Path) -> None:
    """Apply each stage once, and write the providers' variables to `credentials`."""
    credentials.write_text(BASE_PATH)
    outputs: Outputs = {}
    for stage, directory in _rendered(project, config, outputs):
        print(f"{stage.name}: applying", file=sys.stderr, flush=True)
        _tofu(directory, "init", "-input=false")
        _tofu(directory, "apply", "-input=false", "-auto-approve", f"-var-file={VARIABLES}")
        own = _collect(stage, directory, outputs)
        for name in CONTEXTS.keys() & own.keys():
            # This tags the autoscaling groups, and from 2026 on makes Keycloak's bot.
            stage.post_deploy(outputs)
            _export(CONTEXTS[name](own[name]["value"]), credentials)


def render(project: Path, config: Any) -> None:
    """Leave each stage as a deploy of this config would apply it, given what is in state."""
    outputs: Outputs = {}
    for stage, directory in _rendered(project, config, outputs):
        _collect(stage, directory, outputs)


def _rendered(project: Path, config: Any, outputs: Outputs) -> Iterator[tuple[Any, Path]]:
    """Each stage and its directory. The caller adds to `outputs` before it takes the next."""
    for kind in nebari_plugin_manager.ordered_stages:
        if not issubclass(kind, NebariTerraformStage):
            continue
        stage = kind(output_directory=project, config=config)
        for name, content in stage.render().items():
            file = project / name
            file.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                file.write_text(content)
            elif not file.exists():  # A copy of a template, which no config changes.
                file.write_bytes(content)
        directory = project / stage.stage_prefix
        (directory / VARIABLES).write_text(json.dumps(stage.input_vars(outputs)))
        yield stage, directory
        if config.provider == "gcp" and stage.name == "02-infrastructure":
            return  # That sandbox has no Kubernetes API.


def _collect(stage: Any, directory: Path, outputs: Outputs) -> Outputs:
    own: Outputs = json.loads(_tofu(directory, "output", "-json"))
    stage.set_outputs(outputs, own)
    # 2024.7.1 leaves models in its node selectors, and then fails to write them as JSON.
    outputs.update(json.loads(json.dumps(outputs, default=lambda model: model.model_dump())))
    return own


def _export(context: Any, credentials: Path) -> None:
    before = dict(os.environ)
    with context, credentials.open("a") as file:
        for name, value in os.environ.items() - before.items():
            file.write(f"export {name}={shlex.quote(value)}\n")


def _tofu(directory: Path, *arguments: str) -> str:
    command = [os.environ["LEGACY_TOFU"], *arguments, "-no-color"]
    done = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"tofu {arguments[0]} failed in {directory}:\n{done.stderr[-6000:]}")
    return done.stdout
