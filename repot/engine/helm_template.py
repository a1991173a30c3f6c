"""Renders Helm charts with the Helm inside Pulumi's Kubernetes provider.

Only a program can call a provider, so this previews a tiny one in a scratch stack. The values
and the manifests pass between it and the provider over gRPC, and never reach a file.
"""

import json
import secrets
import tempfile
import threading
from collections.abc import Mapping
from pathlib import Path

import pulumi
from pulumi import automation as auto

from repot.engine.install import pulumi_command
from repot.engine.project import AutomationStack, Workspace
from repot.engine.pulumi_stack import command_failure
from repot.model.properties import Properties

Rendered = list[Properties] | str  # The objects, or why there are none, which may hold secrets.

_FETCH_OPTIONS = {
    "repo": "repo",
    "username": "username",
    "password": "password",
    "caFile": "ca_file",
    "certFile": "cert_file",
    "keyFile": "key_file",
}
# The SDK keeps some of a running program's state in globals.
_TURN = threading.Lock()


def render(
    releases: Mapping[str, Properties], version: str, kubeconfig: str | None, context: str | None
) -> dict[str, Rendered]:
    """Render each of these releases, for that cluster's version and APIs."""
    rendered: dict[str, Rendered] = {}

    def program() -> None:
        settings = {"kubeconfig": kubeconfig and pulumi.Output.secret(kubeconfig)}
        provider = pulumi.ProviderResource(
            "kubernetes",
            "kubernetes",
            {**settings, "context": context},
            pulumi.ResourceOptions(version=version),
        )
        for name, inputs in releases.items():
            rendered[name] = _template(inputs, provider)

    failure = "the provider did not answer"
    with _TURN, tempfile.TemporaryDirectory() as folder:
        try:
            _scratch_stack(Path(folder)).preview(program=program, color="never")
        except auto.CommandError as error:
            failure = command_failure(error) or failure
    return {name: rendered.get(name, failure) for name in releases}


def _template(inputs: Properties, provider: pulumi.ProviderResource) -> Rendered:
    repository = inputs.get("repositoryOpts") or {}
    options = {
        "chart": inputs["chart"],
        "version": inputs.get("version"),
        "release_name": inputs["name"],
        "namespace": inputs["namespace"],
        "values": inputs["values"],
        "skip_crd_rendering": True,  # Helm never deletes those in a chart's `crds` folder.
        "fetch_opts": {theirs: repository.get(ours) for ours, theirs in _FETCH_OPTIONS.items()},
    }
    try:
        answer = pulumi.runtime.invoke(
            "kubernetes:helm:template",
            {"jsonOpts": json.dumps(options)},
            pulumi.InvokeOptions(provider=provider),
        ).value
    except Exception as error:  # The SDK raises no narrower one.
        return str(error).rpartition("specified Helm chart: ")[2]
    return list(answer["result"]) if answer else "the provider gave no manifest"


def _scratch_stack(folder: Path) -> AutomationStack:
    workspace = Workspace(
        work_dir=str(folder),
        project_settings=auto.ProjectSettings("templating", "python"),
        env_vars={
            "PULUMI_BACKEND_URL": f"file://{folder}",
            "PULUMI_CONFIG_PASSPHRASE": secrets.token_hex(),
            "PULUMI_SKIP_UPDATE_CHECK": "true",
        },
        pulumi_command=pulumi_command(),
    )
    workspace.create_stack("scratch")
    return AutomationStack("scratch", workspace)
