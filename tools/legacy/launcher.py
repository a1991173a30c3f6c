"""Install a Nebari release, start a sandbox for it, and have it deploy there."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from packaging.version import Version
from ruamel.yaml import YAML

from tools.legacy import opentofu, templates
from tools.legacy.release import Nebari
from tools.sandbox import Sandbox, aws, control_plane, gcp, launcher, sandbox
from tools.sandbox.settings import DEFAULT_DOMAIN, Settings
from tools.toolchain.cache import ToolError, say

VARIANTS = {file.stem: file for file in Path(__file__).with_name("variants").glob("*.yaml")}


def install(
    version: Version, provider: str, platform: bool = False, databases: bool = False
) -> dict[opentofu.Pin, Path]:
    """Install what is missing, and return the providers' programs."""
    try:
        settings = Settings(
            provider=provider,
            release=_release(version),
            domain=DEFAULT_DOMAIN,
            platform=platform,
            databases=databases,
        )
    except ValueError as error:
        raise ToolError(f"{error}.") from None
    launcher.install(settings)
    nebari = Nebari(version)
    nebari.install()
    opentofu.program()
    return opentofu.providers(templates.provider_pins(nebari.templates), provider)


@contextmanager
def deployed(
    version: Version,
    provider: str,
    variant: str,
    logs: Path | None = None,
    platform: bool = False,
    databases: bool = False,
) -> Iterator[Sandbox]:
    """Run a sandbox with Nebari on it. A command there also gets the LEGACY_* variables."""
    with undeployed(version, provider, variant, logs, platform, databases) as (box, deploy):
        say(f"Deploying Nebari {version} (two minutes or so).")
        if subprocess.call(box.command(*deploy), stdin=subprocess.DEVNULL):
            raise ToolError(f"Nebari {version} did not deploy.")
        yield box


@contextmanager
def undeployed(
    version: Version,
    provider: str,
    variant: str,
    logs: Path | None = None,
    platform: bool = False,
    databases: bool = False,
) -> Iterator[tuple[Sandbox, list[str]]]:
    """The same sandbox while it is empty, and what to run in it for Nebari to deploy."""
    settings = _settings(provider, variant)
    providers, nebari = install(version, provider, platform, databases), Nebari(version)
    with sandbox(
        provider,
        _release(version),
        logs=logs,
        trusted=settings.get("certificate", {}).get("type") == "lets-encrypt",
        charts=list(templates.charts(nebari.templates)),
        platform=platform,
        databases=databases,
    ) as bare:
        directory = bare.scratch / "legacy"
        project, credentials = directory / "project", directory / "credentials"
        project.mkdir(parents=True)
        variables = {
            "LEGACY_PROJECT": str(project),
            "LEGACY_KUBECONFIG": bare.environment.get("SANDBOX_KUBECONFIG", ""),
            "LEGACY_TOFU": str(opentofu.write_wrapper(directory, providers, credentials)),
        }
        assignments = [f"{name}={value}" for name, value in variables.items()]
        enter = opentofu.write_script(
            directory / "enter", ["exec", *bare.command("env", *assignments)]
        )
        box = replace(bare, enter=enter, environment={**bare.environment, **variables})
        yield box, nebari.driver("deploy", json.dumps(settings), credentials)


def _release(version: Version) -> str:
    """The software release whose Keycloak this Nebari runs."""
    return "2026.3" if version.major >= 2026 else "2025.10"


def _settings(provider: str, variant: str) -> dict[str, Any]:
    """What is laid over the config that `nebari init` writes."""
    own = YAML(typ="safe").load(VARIANTS[variant])
    settings = {"project_name": "demo", "provider": provider, "domain": DEFAULT_DOMAIN, **own}
    if provider == "aws":
        block = {"region": aws.REGION, **own.get("amazon_web_services", {})}
        return settings | {"amazon_web_services": block}
    if "amazon_web_services" in own:
        raise ToolError(f"The variant {variant} needs --provider aws.")
    if provider == "gcp":  # The emulator stores no objects.
        block = {"region": gcp.REGION, "project": gcp.PROJECT}
        block |= own.get("google_cloud_platform", {})
        return settings | {"google_cloud_platform": block, "terraform_state": {"type": "local"}}
    if "google_cloud_platform" in own:
        raise ToolError(f"The variant {variant} needs --provider gcp.")
    return settings | {"existing": {"kube_context": control_plane.CONTEXT}}
