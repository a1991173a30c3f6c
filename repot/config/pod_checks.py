"""Judges one pod as Kubernetes will, from the layers of settings that make it."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from repot.config.findings import Finding
from repot.config.keys import KeyPath
from repot.config.placement import Needs, Placement
from repot.model.amounts import as_number

_GPU = "nvidia.com/gpu"
_LEAST_MEMORY = 6 * 2**20  # A container runtime starts nothing in less.
_NAME = re.compile(r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?")


@dataclass(frozen=True)
class Setting:
    """A value, with the config key that gave it. A default of the platform's has no key."""

    path: KeyPath
    value: Any


@dataclass(kw_only=True)
class Pod:
    """What a profile and its choices say of one pod. `path` is the profile's."""

    path: KeyPath
    # The guarantee and the limit of each resource: cores, memory, and any other by its name.
    resources: dict[str, tuple[Setting, Setting]]
    selector: dict[str, Setting]
    tolerations: list[Setting]
    volumes: list[Setting] = field(default_factory=list)
    mounts: list[Setting] = field(default_factory=list)
    containers: list[Setting] = field(default_factory=list)  # Init containers and sidecars.


@dataclass(frozen=True, kw_only=True)
class PlatformParts:
    """The names that the platform uses in every such pod."""

    volumes: Collection[str]
    folders: Collection[str]
    containers: Collection[str]


def cannot_start(path: KeyPath, message: str) -> Finding:
    """Return the finding for a setting with which no pod could ever start."""
    return Finding(path, message, warning=True, is_error_if_new=True)


def pod_findings(pod: Pod, placement: Placement, platform: PlatformParts) -> Iterator[Finding]:
    """Yield what the API server would refuse, and what the scheduler could not place."""
    yield from _resources(pod)
    yield from _placement(pod, placement)
    yield from _tolerations(pod.tolerations)
    yield from _names(pod.volumes, "volume", platform.volumes)
    yield from _names(pod.containers, "container", platform.containers)
    volumes = {*platform.volumes, *(str(each.value.get("name")) for each in pod.volumes)}
    yield from _mounts(pod.mounts, volumes, platform.folders)
    for each in pod.containers:
        if not each.value.get("image"):
            yield cannot_start(each.path, "needs an `image`")
        yield from _mounts(items(each, "volumeMounts", "volume_mounts"), volumes, ())


def items(block: Setting, *keys: str) -> list[Setting]:
    """Return the mappings in the lists that a block has under these keys."""
    found = []
    for key in keys if isinstance(block.value, dict) else ():
        listed = block.value.get(key)
        for index, item in enumerate(listed) if isinstance(listed, list) else ():
            found.append(Setting((*block.path, key, index), item if isinstance(item, dict) else {}))
    return found


def _resources(pod: Pod) -> Iterator[Finding]:
    for name, (guarantee, limit) in pod.resources.items():
        least, most = _amount(guarantee), _amount(limit)
        if "/" in name and guarantee.value is not None and least != most:
            message = "needs an equal limit, or Kubernetes would refuse the pod"
            yield cannot_start(guarantee.path, message)
        elif most is not None and least is not None and least > most:
            if guarantee.path:
                message = f"is above {_last(limit)}, so Kubernetes would refuse the pod; lower it"
                yield cannot_start(guarantee.path, message)
            else:
                message = f"is below the default guarantee, {guarantee.value}; set that too"
                yield cannot_start(limit.path, message)
        elif name == "memory" and most is not None and most < _LEAST_MEMORY:
            yield cannot_start(limit.path, "is too little for any container; add a unit, as in 8G")


def _last(limit: Setting) -> str:
    return f"its limit, `{limit.path[-1]}`" if limit.path else f"the default limit, {limit.value}"


def _amount(setting: Setting) -> float | None:
    is_count = isinstance(setting.value, str) and setting.value.isdecimal()
    return as_number(int(setting.value) if is_count else setting.value)


def _placement(pod: Pod, placement: Placement) -> Iterator[Finding]:
    def asked(resource: str) -> Setting:
        """Return the amount that the pod asks for.

        Kubernetes takes the limit for a guarantee that is not given.
        """
        guarantee, limit = pod.resources.get(resource, (Setting((), None),) * 2)
        return limit if guarantee.value is None else guarantee

    sizes = {"cores": asked("cores"), "memory": asked("memory"), "gpus": asked(_GPU)}
    needs = Needs(
        selector={key: each.value for key, each in pod.selector.items()},
        tolerations=[each.value for each in pod.tolerations],
        cores=_amount(sizes["cores"]) or 0,
        memory=_amount(sizes["memory"]) or 0,
        gpus=_amount(sizes["gpus"]) or 0,
    )
    # The longest key is that of the last choice.
    selector = max((each.path[:-1] for each in pod.selector.values()), key=len, default=())
    for obstacle in placement.obstacles(needs):
        if obstacle.need in sizes:
            path = sizes[obstacle.need].path
        else:
            path = pod.selector[obstacle.label].path if obstacle.label else selector
        yield Finding(
            path or pod.path, obstacle.message, warning=True, is_error_if_new=obstacle.is_certain
        )


def _tolerations(tolerations: Sequence[Setting]) -> Iterator[Finding]:
    for each in tolerations:
        key, value, operator = (each.value.get(name) for name in ("key", "value", "operator"))
        if operator == "Exists":
            is_whole = not value
        else:
            is_whole = operator in (None, "Equal") and bool(key) and isinstance(value, str | None)
        effects = (None, "", "NoSchedule", "PreferNoSchedule", "NoExecute")
        if not is_whole or each.value.get("effect") not in effects:
            message = (
                "must have a `key` and a quoted `value`, or `operator: Exists` and no value, and "
                "no other `effect` than NoSchedule, PreferNoSchedule or NoExecute"
            )
            yield cannot_start(each.path, message)


def _names(listed: Sequence[Setting], kind: str, platform: Collection[str]) -> Iterator[Finding]:
    taken = set(platform)
    for each in listed:
        name = each.value.get("name")
        # KubeSpawner fills in `{username}` and the like.
        if not isinstance(name, str) or not _NAME.fullmatch(re.sub(r"\{\w+\}", "a", name)):
            message = "needs a `name` of at most 63 lower-case letters, digits and '-'"
            yield cannot_start(each.path, message)
        elif name in taken:
            owner = "the platform's own" if name in platform else "an earlier"
            yield cannot_start((*each.path, "name"), f"is that of {owner} {kind}; choose another")
        taken.add(str(name))


def _mounts(
    mounts: Sequence[Setting], volumes: Collection[str], platform: Collection[str]
) -> Iterator[Finding]:
    taken = set(platform)
    for each in mounts:
        mount: Mapping[str, Any] = each.value
        folder = mount.get("mountPath") or mount.get("mount_path")
        within = str(mount.get("subPath") or mount.get("sub_path") or "")
        if str(mount.get("name")) not in volumes:
            yield cannot_start(each.path, "has the `name` of no volume; add that volume")
        elif not isinstance(folder, str):
            yield cannot_start(each.path, "needs a `mountPath`")
        elif folder.rstrip("/") in taken:
            yield cannot_start(each.path, "has the `mountPath` of another mount; choose another")
        elif within.startswith("/") or ".." in within.split("/"):
            yield cannot_start(each.path, "needs a `subPath` that stays within its volume")
        taken.add(str(folder).rstrip("/"))
