"""OpenTofu and the providers that Nebari pins, from conda-forge."""

import json
import shlex
from collections.abc import Iterable, Mapping
from pathlib import Path

from tools.toolchain.programs import conda, run

Pin = tuple[str, str]  # A provider's source and version.

UNPINNED = (
    ("hashicorp/local", "2.5.3"),
    ("hashicorp/null", "3.2.4"),
    ("hashicorp/random", "3.7.2"),
    ("hashicorp/tls", "4.1.0"),
)
# What runs where conda-forge lacks the pinned version.
STAND_INS = {
    ("hashicorp/aws", "5.12.0"): "5.33.0",
    ("hashicorp/google", "4.8.0"): "4.9.0",
    ("hashicorp/helm", "2.16.0"): "2.16.1",
    ("keycloak/keycloak", "5.5.0"): "5.4.0",
    ("mrparkers/keycloak", "3.7.0"): "4.4.0",
}


def program() -> Path:
    return conda("opentofu", "opentofu=1.9.1") / "bin/tofu"


def providers(pins: Iterable[Pin], cloud: str) -> dict[Pin, Path]:
    """The program for each pin that a deployment on the sandbox uses, installed if need be."""
    used = {"google"} if cloud == "gcp" else {"helm", "keycloak", "kubernetes", cloud}
    wanted = [*UNPINNED, *(pin for pin in sorted(pins) if _name(pin) in used)]
    return {pin: _provider(_name(pin), STAND_INS.get(pin, pin[1])) for pin in wanted}


def write_wrapper(directory: Path, programs: Mapping[Pin, Path], credentials: Path) -> Path:
    """A `tofu` that knows only these providers, and has the variables in `credentials`."""
    mirror, settings = directory / "providers", directory / "tofurc"
    platform = json.loads(run(program(), "version", "-json"))["platform"]
    host = _provider_host(directory / "probe")
    for pin, binary in programs.items():
        # tofu hashes a provider at every command. That takes seconds for AWS's, but not for this.
        script = mirror.joinpath(host, *pin, platform, f"terraform-provider-{_name(pin)}")
        write_script(script, ["exec", binary])
    path = json.dumps(str(mirror))
    settings.write_text(f"provider_installation {{\n  filesystem_mirror {{ path = {path} }}\n}}\n")
    credentials.touch()
    # On a busy machine, making a realm takes Keycloak longer than its provider waits.
    variables = (f"TF_CLI_CONFIG_FILE={settings}", "KEYCLOAK_CLIENT_TIMEOUT=120")
    command: list[str | Path] = ["exec", "env", *variables, program()]
    return write_script(directory / "tofu", [".", credentials], command)


def write_script(path: Path, *commands: Iterable[str | Path]) -> Path:
    """A shell script whose last command gets its arguments."""
    lines = "\n".join(shlex.join(map(str, command)) for command in commands)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o700)
    path.write_text(f'#!/bin/sh\n{lines} "$@"\n')
    return path


def _provider_host(probe: Path) -> str:
    """The first part of a provider's address, by which a mirror is laid out."""
    probe.mkdir(parents=True, exist_ok=True)
    (probe / "main.tf.json").write_text(json.dumps({"resource": {"null_resource": {"probe": {}}}}))
    listing = run(program(), f"-chdir={probe}", "providers")
    return listing.partition("provider[")[2].partition("/")[0]


def _name(pin: Pin) -> str:
    return pin[0].partition("/")[2]


def _provider(name: str, version: str) -> Path:
    package = f"terraform-provider-{name}"
    prefix = conda(f"{package}-{version}", f"{package}={version}", dependencies=False)
    return next(prefix.rglob(f"{package}_v*"))
