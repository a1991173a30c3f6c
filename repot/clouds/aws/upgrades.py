"""EKS upgrades only the control plane. No stack names the versions of the rest."""

from collections.abc import Iterator
from typing import Any

from repot.clouds.aws.calls import aws_settings, calling
from repot.clouds.waiting import left_after
from repot.config import Config
from repot.errors import RepotError
from repot.model.nodes import version_numbers

# EKS installs it unmanaged, and nothing then upgrades it.
_PROXY = "kube-proxy"
_LONGEST_SECONDS = 4 * 3600


class Followers:
    """Each step gives a sentence for each thing that it does, before it does it."""

    def __init__(self, config: Config, cluster: str) -> None:
        self._config, self._cluster = config, {"clusterName": cluster}

    def are_behind(self, version: str) -> bool:
        with calling(self._config, "eks") as eks:
            return any(it["amiType"] != "CUSTOM" for it in self._older_groups(eks, version))

    def upgrade_addons(self, version: str) -> Iterator[str]:
        with calling(self._config, "eks") as eks:
            names = set(eks.get_paginator("list_addons").paginate(**self._cluster).search("addons"))
            for name in sorted(names | {_PROXY}):
                wanted, which = (
                    _default_version(eks, name, version),
                    {**self._cluster, "addonName": name},
                )
                if name in names:
                    eks.get_waiter("addon_active").wait(**which)  # After a run that was cut short.
                    running = eks.describe_addon(**which)["addon"]["addonVersion"]
                    if wanted is None or version_numbers(running) >= version_numbers(wanted):
                        continue
                yield f"Moving the add-on {name} to {wanted}."
                if name in names:
                    started = eks.update_addon(
                        **which, addonVersion=wanted, resolveConflicts="PRESERVE"
                    )
                    self._await(eks, started, addonName=name)
                else:
                    eks.create_addon(**which, addonVersion=wanted, resolveConflicts="OVERWRITE")
                    eks.get_waiter("addon_active").wait(**which)

    def upgrade_nodes(self, version: str) -> Iterator[str]:
        """EKS starts new nodes, and drains the old ones."""
        with calling(self._config, "eks") as eks:
            for group in self._older_groups(eks, version):
                name = group["nodegroupName"]
                which = {**self._cluster, "nodegroupName": name}
                if group["amiType"] == "CUSTOM":
                    yield f"The group {name} has its own image. Give it an `ami_id` for {version}."
                    continue
                yield f"Replacing the nodes of {name} with ones for {version}."
                eks.get_waiter("nodegroup_active").wait(**which)
                started = eks.update_nodegroup_version(**which, version=version)
                self._await(eks, started, nodegroupName=name)

    def _older_groups(self, eks: Any, version: str) -> list[dict[str, Any]]:
        listed = eks.get_paginator("list_nodegroups").paginate(**self._cluster).search("nodegroups")
        ours = sorted(set(listed) & aws_settings(self._config).node_groups.keys())
        groups = (
            eks.describe_nodegroup(**self._cluster, nodegroupName=it)["nodegroup"] for it in ours
        )
        return [it for it in groups if version_numbers(it["version"]) < version_numbers(version)]

    def _await(self, eks: Any, started: dict[str, Any], **subject: str) -> None:
        def look() -> dict[str, Any]:
            which = {"name": self._cluster["clusterName"], "updateId": started["update"]["id"]}
            return dict(eks.describe_update(**which, **subject)["update"])

        left_after(
            _LONGEST_SECONDS, lambda: [it for it in [look()] if it["status"] == "InProgress"]
        )
        if (update := look())["status"] != "Successful":
            said = " ".join(each.get("errorMessage", "") for each in update.get("errors", ()))
            name = next(iter(subject.values()))
            raise RepotError(f"EKS's update of {name} is {update['status']}. {said}".strip())


def _default_version(eks: Any, addon: str, version: str) -> str | None:
    pages = eks.get_paginator("describe_addon_versions").paginate(
        addonName=addon, kubernetesVersion=version
    )
    usual = pages.search("addons[].addonVersions[?compatibilities[?defaultVersion]][].addonVersion")
    return next(iter(usual), None)
