"""A KubeSpawner in which volumes, mounts, init containers and tolerations add up.

KubeSpawner's own rule is that a later list replaces an earlier one, so one choice with a mount
would take the home directory away.
"""

from __future__ import annotations

import re
from typing import Any

from kubespawner import KubeSpawner
from traitlets import List

from .profiles import Refusal

Lists = dict[str, list[Any]]

# The field that no two entries of each list may share.
_UNIQUE = {"volumes": "name", "mounts": "mountPath", "init_containers": "name", "tolerations": ""}


class AddingSpawner(KubeSpawner):  # type: ignore[misc]
    """Joins the lists of the profile, its choices and the chart. In a clash, the first stays.

    The profile's lists start with the platform's entries, so nothing can displace those.
    """

    first_init_containers = List(
        config=True, help="The init containers that run before any other, whatever the profile."
    )

    extra_pod_config: dict[str, Any]
    extra_container_config: dict[str, Any]
    # KubeSpawner 7 also takes each as a mapping. An entry is a mapping or a Kubernetes object.
    volumes: list[Any] | dict[str, Any]
    volume_mounts: list[Any] | dict[str, Any]
    init_containers: list[Any] | dict[str, Any]
    tolerations: list[Any] | dict[str, Any]

    async def load_user_options(self) -> None:
        from_chart = self._take_lists()
        await super().load_user_options()
        chosen = self._take_lists()
        chosen["init_containers"][:0] = self.first_init_containers
        self._put_lists(chosen, from_chart)
        if "containers" in self.extra_pod_config:
            raise Refusal("This profile replaces the server's container. Tell an administrator.")

    def _apply_overrides(self, spawner_override: dict[str, Any]) -> None:
        earlier = self._take_lists()
        super()._apply_overrides(spawner_override)
        self._put_lists(earlier, self._take_lists())

    def _take_lists(self) -> Lists:
        """Remove and return the entries of each list, from every setting that can hold some."""
        # Copies, since the chart's values serve every user.
        pod, container = dict(self.extra_pod_config), dict(self.extra_container_config)
        taken = {
            "volumes": _popped(pod, "volumes") + _in_camel_case(_listed(self.volumes)),
            # KubeSpawner fills in `{username}` in `volume_mounts`, but not in the container's.
            "mounts": _popped(container, "volumeMounts", "volume_mounts")
            + _in_camel_case(self._expand_all(_listed(self.volume_mounts))),
            "init_containers": _listed(self.init_containers)
            + _popped(pod, "initContainers", "init_containers"),
            "tolerations": _listed(self.tolerations) + _popped(pod, "tolerations"),
        }
        self.extra_pod_config, self.extra_container_config = pod, container
        self.volumes, self.volume_mounts, self.init_containers, self.tolerations = [], [], [], []
        return taken

    def _put_lists(self, first: Lists, second: Lists) -> None:
        joined = {name: _distinct(first[name] + second[name], it) for name, it in _UNIQUE.items()}
        self.extra_pod_config["volumes"] = joined["volumes"]
        self.extra_container_config["volumeMounts"] = joined["mounts"]
        self.init_containers, self.tolerations = joined["init_containers"], joined["tolerations"]


def _listed(entries: list[Any] | dict[str, Any]) -> list[Any]:
    """Return the entries as a new list. Those of a mapping come in the order of its keys."""
    if isinstance(entries, dict):
        return [entries[key] for key in sorted(entries) if entries[key] is not None]
    return list(entries)


def _popped(block: dict[str, Any], *spellings: str) -> list[Any]:
    entries: list[Any] = []
    for key in spellings:
        entries += _listed(block.pop(key, None) or [])
    return entries


def _in_camel_case(entries: list[Any]) -> list[Any]:
    """KubeSpawner also takes `mount_path` in its own lists, but passes the pod's on as they are."""

    def camel(key: str) -> str:
        return re.sub(r"_(\w)", lambda found: found[1].upper(), key)

    return [
        {camel(key): value for key, value in entry.items()} if isinstance(entry, dict) else entry
        for entry in entries
    ]


def _distinct(entries: list[Any], field: str) -> list[Any]:
    kept: dict[str, Any] = {}
    for entry in entries:
        kept.setdefault(str(_fields(entry).get(field, entry)).rstrip("/"), entry)
    return list(kept.values())


def _fields(entry: Any) -> dict[str, Any]:
    """Return the fields of a mapping or of a Kubernetes object, in the API's spelling."""
    if isinstance(entry, dict):
        return entry
    return {field: getattr(entry, name) for name, field in entry.attribute_map.items()}
