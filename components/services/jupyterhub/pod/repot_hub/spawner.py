"""A KubeSpawner in which volumes, mounts, init containers and tolerations add up.

KubeSpawner's own rule is that a later list replaces an earlier one, so one choice with a mount
would take the home directory away.
"""

from __future__ import annotations

import re
from typing import Any

from kubespawner import KubeSpawner

from .profiles import Refusal

Lists = dict[str, list[Any]]

# The field that no two entries of each list may share.
_UNIQUE = {"volumes": "name", "mounts": "mountPath", "init_containers": "name", "tolerations": ""}


class AddingSpawner(KubeSpawner):  # type: ignore[misc]
    """Joins the lists of the profile, its choices and the chart. In a clash, the first stays.

    The profile's lists start with the platform's entries, so nothing can displace those.
    """

    extra_pod_config: dict[str, Any]
    extra_container_config: dict[str, Any]
    volumes: list[Any]
    volume_mounts: list[Any]
    init_containers: list[Any]
    tolerations: list[Any]

    async def load_user_options(self) -> None:
        from_chart = self._take_lists()
        await super().load_user_options()
        self._put_lists(self._take_lists(), from_chart)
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
            "volumes": _popped(pod, "volumes") + _in_camel_case(self.volumes),
            # KubeSpawner fills in `{username}` in `volume_mounts`, but not in the container's.
            "mounts": _popped(container, "volumeMounts", "volume_mounts")
            + _in_camel_case(self._expand_all(self.volume_mounts)),
            "init_containers": self.init_containers
            + _popped(pod, "initContainers", "init_containers"),
            "tolerations": self.tolerations + _popped(pod, "tolerations"),
        }
        self.extra_pod_config, self.extra_container_config = pod, container
        self.volumes, self.volume_mounts, self.init_containers, self.tolerations = [], [], [], []
        return taken

    def _put_lists(self, first: Lists, second: Lists) -> None:
        joined = {name: _distinct(first[name] + second[name], it) for name, it in _UNIQUE.items()}
        self.extra_pod_config["volumes"] = joined["volumes"]
        self.extra_container_config["volumeMounts"] = joined["mounts"]
        self.init_containers, self.tolerations = joined["init_containers"], joined["tolerations"]


def _popped(block: dict[str, Any], *spellings: str) -> list[Any]:
    entries: list[Any] = []
    for key in spellings:
        entries += block.pop(key, None) or []
    return entries


def _in_camel_case(entries: list[Any]) -> list[Any]:
    """KubeSpawner also takes `mount_path` in its own lists, but passes the pod's on as they are."""

    def camel(key: str) -> str:
        return re.sub(r"_(\w)", lambda found: found[1].upper(), key)

    return [{camel(key): value for key, value in entry.items()} for entry in entries]


def _distinct(entries: list[Any], field: str) -> list[Any]:
    kept: dict[str, Any] = {}
    for entry in entries:
        kept.setdefault(str(entry.get(field, entry)).rstrip("/"), entry)
    return list(kept.values())
