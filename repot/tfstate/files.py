"""Which files in a folder are states, and of which stage."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from repot.model import nebari
from repot.tfstate.resources import LegacyState

LOCAL_NAME = "terraform.tfstate"

_STATE_SUFFIX = re.compile(r"\.tfstate(\.gz|\.json|\.txt)?$", re.IGNORECASE)
_BLANK_NAMES = {"", "terraform", "tofu", "default", "state", "errored"}
# The start of an address that only this stage has, in every release.
_LANDMARKS = {
    "terraform-state.": nebari.STATE_STORE,
    "terraform_data.nebari_config": nebari.STATE_STORE,
    "kubernetes-initialization.": nebari.INITIALIZE,
    "kubernetes-ingress.": nebari.INGRESS,
    "kubernetes-keycloak-helm.": nebari.KEYCLOAK,
    "random_password.keycloak-view-only-user-password": nebari.REALM,
    "kubernetes-conda-store-server.": nebari.SERVICES,
    "kubernetes_secret.nebari_yaml_secret": nebari.EXTENSIONS,
}
_INFRASTRUCTURE_OUTPUTS = {"kubernetes_credentials", "kubeconfig_filename"}


def local_states(project: Path, provider: str) -> Iterator[tuple[str, Path]]:
    """Yield each stage that Nebari has rendered, with where its local state would be."""
    if (project / "stages").is_dir():
        for stage in next(_walk(project / "stages"))[1]:
            yield stage, local_path(project, provider, stage)


def local_path(project: Path, provider: str, stage: str) -> Path:
    folder = project / "stages" / stage
    by_provider = stage in (nebari.STATE_STORE, nebari.INFRASTRUCTURE)
    if by_provider or (folder / provider / LOCAL_NAME).exists():
        return folder / provider / LOCAL_NAME
    return folder / LOCAL_NAME


def copies_in(folder: Path) -> Iterator[Path]:
    """Yield each file that may be a state, at any depth."""
    for parent, _, names in _walk(folder):
        yield from _candidates(parent, names, top=parent == folder)


def copies_beside(project: Path) -> Iterator[Path]:
    """Yield each file in a project that may be a state.

    Its other folders may hold states that are not Nebari's.
    """
    yield from _candidates(project, next(_walk(project))[2], top=True)
    yield from sorted(project.glob("terraform/*/*.tfstate"))  # A copy of the whole bucket.


def lock_files(path: Path) -> list[Path]:
    """Return OpenTofu's lock on a local state, and the copy of one from S3, if they exist."""
    names = f".{path.name}.lock.info", f"{path.name}.tflock"
    return [lock for name in names if (lock := path.with_name(name)).exists()]


def is_named_as_state(path: Path) -> bool:
    return bool(_STATE_SUFFIX.search(path.name))


def may_be_of_states(path: Path) -> bool:
    """Return whether a file's name suggests that it was meant to be read as states."""
    return bool(re.search(r"secret|state|nebari", path.name, re.IGNORECASE))


def stage_in_name(relative: Path) -> str | None:
    for part in reversed(relative.parts):
        if named := [stage for stage in nebari.NEBARI_STAGES if stage in part.lower()]:
            return named[0]
    return None


def plugin_in_name(relative: Path) -> str | None:
    """Return the plugin that a state file is named after.

    `mlflow.tfstate` and `mlflow/terraform.tfstate` both give mlflow.
    """
    if not is_named_as_state(relative):
        return None
    names = _STATE_SUFFIX.sub("", relative.name), *relative.parent.parts[-1:]
    return next((name for name in names if name.lower() not in _BLANK_NAMES), None)


def stage_in_content(state: LegacyState) -> str | None:
    if state.outputs.keys() >= _INFRASTRUCTURE_OUTPUTS:
        return nebari.INFRASTRUCTURE
    for landmark, stage in _LANDMARKS.items():
        if any(each.address.startswith(landmark) for each in state.resources):
            return stage
    return None


def _candidates(folder: Path, names: list[str], top: bool) -> Iterator[Path]:
    for name in names:
        path = folder / name
        suffix = path.suffix.lower()
        # Deeper down, JSON is Nebari's rendered code. Other gzip may be a backup of any size.
        is_json = top and suffix == ".json"
        if is_named_as_state(path) or is_json or (suffix == ".gz" and _is_secrets_gzip(name)):
            yield path


def _is_secrets_gzip(name: str) -> bool:
    return name.startswith("tfstate-") or name.removesuffix(".gz") in nebari.NEBARI_STAGES


def _walk(folder: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Walk a folder in order, without what is hidden, such as `.terraform`."""

    def fail(error: OSError) -> None:
        raise error

    for parent, folders, files in os.walk(folder, onerror=fail):
        for names in folders, files:
            names[:] = sorted(name for name in names if not name.startswith("."))
        yield Path(parent), folders, files
