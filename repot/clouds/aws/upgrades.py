"""EKS upgrades only the control plane. No stack names the versions of the rest."""

import json
from collections.abc import Iterator
from typing import Any

from repot.clients.kubernetes.cluster import Cluster
from repot.clients.wait import wait_until_empty
from repot.clouds.aws.calls import aws_settings, calling
from repot.config import Config
from repot.errors import RepotError
from repot.model.nodes import version_numbers
from repot.model.values import value_at

# EKS installs these unmanaged, and nothing then upgrades them.
_PROXY, _NETWORK = "kube-proxy", "vpc-cni"
_LONGEST_SECONDS = 4 * 3600


class EksUpgrades:
    """Upgrades the add-ons and nodes of an EKS cluster. It implements `SeparateUpgrades`."""

    def __init__(self, config: Config, cluster: str) -> None:
        self._config, self._cluster = config, {"clusterName": cluster}

    def groups_behind(self, version: str) -> list[str]:
        """Return the groups whose nodes `upgrade_nodes` would replace."""
        with calling(self._config, "eks") as eks:
            older = self._older_groups(eks, version)
        return [each["nodegroupName"] for each in older if each["amiType"] != "CUSTOM"]

    def upgrade_addons(self, version: str, cluster: Cluster) -> Iterator[str]:
        """Bring every add-on to the version that EKS has as its default."""
        with calling(self._config, "eks") as eks:
            for name in sorted({*self._addons(eks), _PROXY, _NETWORK}):
                yield from self._upgrade_addon(eks, name, version, cluster)

    def upgrade_network(self, version: str, cluster: Cluster) -> Iterator[str]:
        """Do that for the network plugin alone, since Amazon Linux 2023 needs 1.16.2 or later."""
        with calling(self._config, "eks") as eks:
            yield from self._upgrade_addon(eks, _NETWORK, version, cluster)

    def _addons(self, eks: Any) -> list[str]:
        return list(eks.get_paginator("list_addons").paginate(**self._cluster).search("addons"))

    def _upgrade_addon(self, eks: Any, name: str, version: str, cluster: Cluster) -> Iterator[str]:
        wanted, which = _default_version(eks, name, version), {**self._cluster, "addonName": name}
        if wanted is None:
            return
        if name in self._addons(eks):
            eks.get_waiter("addon_active").wait(**which)  # After a run that was cut short.
            running = eks.describe_addon(**which)["addon"]["addonVersion"]
            if version_numbers(running) < version_numbers(wanted):
                yield f"Moving the add-on {name} to {wanted}."
                started = eks.update_addon(
                    **which, addonVersion=wanted, resolveConflicts="PRESERVE"
                )
                self._await(eks, started, addonName=name)
            return
        yield f"Moving the add-on {name} to {wanted}."
        kept = _network_settings(eks, wanted, cluster) if name == _NETWORK else {}
        eks.create_addon(**which, **kept, addonVersion=wanted, resolveConflicts="OVERWRITE")
        eks.get_waiter("addon_active").wait(**which)

    def upgrade_nodes(self, version: str) -> Iterator[str]:
        """Have EKS start new nodes, and drain the old ones."""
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

        wait_until_empty(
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


def _network_settings(eks: Any, version: str, cluster: Cluster) -> dict[str, str]:
    """Return the arguments that keep the plugin's running settings, which EKS would reset."""
    named = {"field_selector": "metadata.name=aws-node"}
    found = cluster.listed(cluster.apps.list_namespaced_daemon_set, "kube-system", **named)
    variables = found[0].spec.template.spec.containers[0].env or () if found else ()
    if not variables:
        return {}
    about = eks.describe_addon_configuration(addonName=_NETWORK, addonVersion=version)
    allowed = value_at(json.loads(about["configurationSchema"]), "definitions.Env.properties")
    if not allowed:
        raise RepotError(
            f"EKS does not say which settings the add-on {_NETWORK} takes, so repot cannot keep "
            "those of aws-node. Add that add-on in EKS yourself, and run this again."
        )
    kept = {it.name: it.value for it in variables if it.name in allowed and it.value is not None}
    return {"configurationValues": json.dumps({"env": kept})}
