"""What every kind of pipeline needs to know of a deployment and its repository."""

import io
import json
import os
import re
import shlex
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from importlib.metadata import Distribution, distribution, entry_points
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import walk_tree

from repot.clouds.ci_access import Access
from repot.clouds.registry import CLOUDS
from repot.config import Config, load_config
from repot.config.base import AnyImage, Cron
from repot.config.extends import read_merged
from repot.config.lock import read_lock
from repot.config.overlay import CLOUDFLARE_VARIABLE, PREFIX, SIGN_IN_VARIABLES
from repot.config.plugin_registry import GROUP
from repot.errors import RepotError
from repot.model.clouds.registry import PROVIDERS

_REMOTE = re.compile(
    r"(?:\w+://)?(?:[^/@]+@)?([\w.-]+)(?::\d+/|[:/])([\w./-]+?)(?:\.git)?/?", re.ASCII
)
_SOURCE = re.compile(r"(?:git\+)?(?:https|ssh)://(?![^/@]*:[^/@]*@)[\w./@:%+=~#-]+", re.ASCII)
# A pipeline fills in templates and variables in a path, and no quoting stops it.
_PLAIN_PATH = re.compile(r"[\w ./+@=,-]+")

# The arguments of a deploy. Each name is one word, which the shell neither expands nor runs.
REVIEWED = """\
set -f
set -- "--plan=${PLAN_ID:?Give the ID of the plan that was reviewed.}"
for name in $ALLOW_DATA_LOSS; do set -- "$@" "--allow-data-loss=$name"; done
for name in $ALLOW_OUTAGE; do set -- "$@" "--allow-outage=$name"; done
"""
INPUTS = {
    "PLAN_ID": "The ID of the plan that was reviewed",
    "ALLOW_DATA_LOSS": "Names from a refusal, whose data is to be lost",
    "ALLOW_OUTAGE": "Names from a refusal, whose outage is accepted",
}


@dataclass(frozen=True)
class Generated:
    """The files of one kind of pipeline, and what the operator must do next."""

    files: dict[str, str]  # By their paths in the repository.
    next_steps: list[str]


@dataclass(frozen=True, kw_only=True)
class Subject:
    """The deployment and the Git repository for which a pipeline is generated."""

    config: Config
    access: Access
    root: Path
    path: str  # Of the config, in the repository.
    host: str
    repository: str  # Such as lab/platform.
    requirements: list[str]  # For pip: repot, and the plugins that the config uses.
    bases: list[str]  # The files that the config extends, in the repository.
    secrets: list[str]  # The variables that a run needs, besides its cloud's.
    schedule: str | None
    image: str | None
    # A plan needs the deploy's credentials, which any branch could then use.
    plans_pull_requests: bool = False

    @property
    def name(self) -> str:
        """A name that suits a Kubernetes object, a cloud's role and a job."""
        return f"repot-{self.config.deployment_name}".lower().replace("_", "-")

    @property
    def folder(self) -> str:
        return f"ci/{self.name}"

    @property
    def watched(self) -> list[str]:
        """The patterns that match the config, its bases, its lock, saved files and project."""
        stem = Path(self.path).with_suffix("").as_posix()
        return [self.path, *self.bases, f"{stem}.lock", f"{stem}.files/**/*", f"{stem}.pulumi/**/*"]

    @property
    def installation(self) -> list[str]:
        """The shell lines with which root installs repot in Python's Debian image."""
        return [
            "apt-get update",
            "apt-get install -y --no-install-recommends curl git gnupg openssh-client",
            *self.access.tools,
            f"pip install --no-cache-dir {shlex.join(self.requirements)}",
        ]

    def command(self, *words: str) -> str:
        return shlex.join(["repot", *words, f"--config={self.path}"])


def subject_of(
    path: Path, install: str | None, git_url: str | None, schedule: str | None, image: str | None
) -> Subject:
    config = load_config(path, unfilled_ok=True)
    cloud = CLOUDS[config.provider]
    if cloud.ci is None:
        raise RepotError("This cluster lives on one machine, which no pipeline can reach.")
    lock, folder = read_lock(path), path.resolve().parent
    has_store = cloud.has_state_store and config.terraform_state.type == "remote"
    url = lock.state_url if lock else config.state.url or ("" if has_store else "file://")
    if url.startswith("file://"):
        raise RepotError(
            "This deployment's state is in a folder, which a pipeline would lose after each run. "
            "It needs a `state.url` such as s3://bucket."
        )
    root = Path(_git(folder, "rev-parse", "--show-toplevel") or folder)
    relative = _in_repository(folder / path.name, root)
    remote = _REMOTE.fullmatch(git_url or _git(folder, "remote", "get-url", "origin"))
    if not remote:
        raise RepotError("Give the repository's address, as --git-url https://github.com/lab/name.")
    provider = lock.secrets_provider if lock else config.state.secrets_provider
    has_key = provider not in (None, "passphrase") or (not provider and cloud.has_key_service)
    return Subject(
        config=config,
        access=cloud.ci,
        root=root,
        path=relative,
        host=remote[1],
        repository=remote[2],
        requirements=[
            f"repot[{','.join(_extras(config, url))}] @ {_source(install)}".replace("[]", ""),
            *dict.fromkeys(map(_plugin_requirement, config.plugins)),
        ],
        bases=[_in_repository(base.resolve(), root) for base in read_merged(path).bases],
        secrets=[*([] if has_key else ["PULUMI_CONFIG_PASSPHRASE"]), *_config_variables(config)],
        schedule=schedule and _checked("--schedule", Cron, schedule),
        image=image and _checked("--image", AnyImage, image),
    )


def as_yaml(heading: str, *documents: Any) -> str:
    writer, stream = YAML(), io.StringIO()
    writer.width = 2**30
    writer.indent(sequence=4, offset=2)
    data = json.loads(json.dumps(documents))  # With nothing shared, so that it has no anchors.
    walk_tree(data)
    writer.dump_all(data, stream)
    return f"# {heading} `repot ci` wrote this, and never overwrites it.\n{stream.getvalue()}"


def _git(folder: Path, *arguments: str) -> str:
    with suppress(FileNotFoundError):
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
        return done.stdout.strip()
    return ""


def _in_repository(file: Path, root: Path) -> str:
    if not file.is_relative_to(root):
        raise RepotError(f"{file} is outside the repository, so a pipeline would not have it.")
    relative = file.relative_to(root).as_posix()
    if not _PLAIN_PATH.fullmatch(relative):
        raise RepotError(
            f"A pipeline would read {relative!r} as a pattern or a template. Rename it."
        )
    return relative


def _source(given: str | None) -> str:
    """Return where pip installs repot from.

    It is never a bare name, which on an index could be anyone's package.
    """
    given = given or _origin(distribution("repot"))
    if not (given and _SOURCE.fullmatch(given)):
        raise RepotError(
            "Say where the pipeline gets repot, with no password in the address: "
            "--install git+https://HOST/PATH@TAG, or a wheel's URL."
        )
    return given


def _plugin_requirement(key: str) -> str:
    """Return the requirement for a plugin's package, from wherever it was installed here."""
    package = next(iter(entry_points(group=GROUP, name=key))).dist
    assert package
    if (origin := _origin(package)) is None:
        return f"{package.name}=={package.version}"
    if not _SOURCE.fullmatch(origin):
        raise RepotError(
            f"A pipeline cannot install {package.name}, the plugin for `{key}`, from where this "
            "machine has it. Install it here from an index, a wheel's URL or "
            "git+https://HOST/PATH@TAG, with no password in the address."
        )
    return f"{package.name} @ {origin}"


def _origin(package: Distribution) -> str | None:
    """Return the address that a package was installed from, or None if that was an index."""
    origin = json.loads(package.read_text("direct_url.json") or "{}")
    url: str | None = origin.get("url")
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return f"{url}#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else url


def _extras(config: Config, state_url: str) -> list[str]:
    for_state = {"s3": "aws", "gs": "gcp", "azblob": "azure"}.get(state_url.partition(":")[0])
    buckets = config.object_storage and {"s3": "aws", "vultr": "vultr"}[config.object_storage.type]
    for_cluster = PROVIDERS[config.provider].package and config.provider
    return sorted({each for each in (for_cluster, for_state, buckets) if each})


def _config_variables(config: Config) -> list[str]:
    """Return the variables that give the config a value here, and those that it falls back on."""
    supplied = {name for name in os.environ if re.fullmatch(rf"{PREFIX}\w+", name, re.ASCII)}
    sign_in = SIGN_IN_VARIABLES.get(config.security.authentication.type, {})
    supplied |= {
        variable
        for key, variable in sign_in.items()
        if variable in os.environ or f"security.authentication.config.{key}" in config.unfilled
    }
    needs_dns = config.dns.auto_provision or config.certificate.acme_challenge_type == "dns"
    return sorted(supplied | ({CLOUDFLARE_VARIABLE} if needs_dns else set()))


def _checked(flag: str, kind: Any, text: str) -> str:
    try:
        return str(TypeAdapter(kind).validate_python(text))
    except ValidationError as error:
        raise RepotError(f"{flag} {error.errors()[0]['ctx']['error']}.") from None
