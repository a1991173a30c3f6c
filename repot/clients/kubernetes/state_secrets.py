"""The Secrets and Leases of OpenTofu's Kubernetes backend, as the API or kubectl gives them."""

import base64
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from repot.errors import RepotError
from repot.model.nebari import NEBARI_STAGES
from repot.tfstate.store import StateLock, Store, StoredState

LABEL = "tfstate=true"

_PREFIX = "tfstate-default-"
_LOCK_NOTE = "app.terraform.io/lock-info"
# Terraform spreads a state of more than 1 MiB over further Secrets.
_NAME = re.compile(rf"(?P<lock>lock-)?{_PREFIX}(?P<suffix>.+?)(-part-(?P<part>[0-9]{{1,6}}))?")


class _Metadata(BaseModel):
    name: str
    namespace: str = "default"
    annotations: dict[str, str] | None = None


class _LeaseSpec(BaseModel):
    holder: str | None = Field(default=None, alias="holderIdentity")


class _Object(BaseModel):
    metadata: _Metadata
    data: dict[str, str] | None = Field(default=None, repr=False)
    spec: _LeaseSpec = Field(default_factory=_LeaseSpec)


def kubectl_items(document: Any) -> Any:
    """Return the objects in what `kubectl get -o json` printed, or None if it is something else."""
    kind = document.get("kind") if isinstance(document, dict) else None
    if kind in ("List", "SecretList"):
        return document.get("items") or []
    return [document] if kind in ("Secret", "Lease") else None


def read_secrets(items: Any, deployment: str, namespace: str, where: str) -> Store:
    """Read Nebari's states and locks from Secrets and Leases.

    `deployment` is `<project_name>-<namespace>`. `where` names the cluster or the file.
    """
    try:
        objects = TypeAdapter(list[_Object]).validate_python(items)
    except ValidationError:
        raise RepotError(f"Not every item in {where} is a Secret or a Lease.") from None
    parts: dict[tuple[str, str], dict[int, _Object]] = defaultdict(dict)
    locks = []
    for each, name, stage in _of_deployment(objects, deployment, where):
        origin = f"Secret {each.metadata.namespace}/{_PREFIX}{name['suffix']} in {where}"
        if not name["lock"]:
            parts[stage, origin][int(name["part"] or 0)] = each
        elif each.spec.holder:
            locks.append(StateLock(origin, (each.metadata.annotations or {}).get(_LOCK_NOTE, "")))
    return Store(
        states=[
            StoredState(stage, origin, _joined(stage, origin, found))
            for (stage, origin), found in parts.items()
        ],
        locks=locks,
        place_of=lambda stage: f"Secret {namespace}/{_PREFIX}{deployment}-{stage} in {where}",
    )


def _of_deployment(
    objects: list[_Object], deployment: str, where: str
) -> Iterator[tuple[_Object, re.Match[str], str]]:
    """Yield this deployment's objects with their stages.

    A name belongs to the longest deployment that it starts with.
    """
    named = [(each, name) for each in objects if (name := _NAME.fullmatch(each.metadata.name))]
    deployments = {
        name["suffix"].removesuffix(f"-{stage}")
        for _, name in named
        for stage in NEBARI_STAGES
        if name["suffix"].endswith(f"-{stage}")
    }
    if deployments and deployment not in deployments:
        raise RepotError(
            f"The states in {where} are of {', '.join(sorted(deployments))}, and the config's "
            f"`project_name` and `namespace` make {deployment}. Use that deployment's own config."
        )
    for each, name in named:
        owners = [one for one in {*deployments, deployment} if name["suffix"].startswith(f"{one}-")]
        if max(owners, key=len, default=None) == deployment:
            yield each, name, name["suffix"].removeprefix(f"{deployment}-")


def _joined(stage: str, origin: str, parts: dict[int, _Object]) -> bytes:
    try:
        encoded = [(parts[number].data or {}).get("tfstate", "") for number in range(len(parts))]
        return b"".join(base64.b64decode(each, validate=True) for each in encoded)
    except KeyError as error:
        cause = f"lacks its part {error.args[0]}"
    except ValueError:
        cause = "has a `tfstate` that is not base64"
    if stage not in NEBARI_STAGES:
        return b""  # Of a plugin's state, the name is enough.
    raise RepotError(f"{origin} {cause}. Copy the Secrets again, or restore them from a backup.")
