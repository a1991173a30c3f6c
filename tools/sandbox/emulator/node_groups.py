"""A cluster's managed node groups."""

import uuid
from typing import TYPE_CHECKING

from .records import Json, NotFound, Refusal, Table, created, finished_update, given

if TYPE_CHECKING:
    from .side_effects import SideEffects


class NodeGroups:
    def __init__(self, cluster: Json, effects: "SideEffects") -> None:
        self._cluster, self._effects = cluster, effects
        self.groups = Table[Json]("node group")

    def answer(self, method: str, path: list[str], request: Json) -> Json:
        match method, path:
            case "GET", []:
                return {"nodegroups": sorted(self.groups)}
            case "POST", []:
                return {"nodegroup": self._create(request)}
            case "GET", [name]:
                return {"nodegroup": self.groups[name]}
            case "DELETE", [name]:
                self._effects.remove_scaling_group(_scaling_group(self.groups[name]))
                return {"nodegroup": self.groups.remove(name)}
            case "POST", [name, "update-config"]:
                self._update_config(self.groups[name], given(request))
                return finished_update()
            case "POST", [name, "update-version"]:
                self.groups[name] |= self._software(request)
                return finished_update()
        raise NotFound(f"Not emulated: {method} node-groups {path}")

    def _create(self, request: Json) -> Json:
        name, identifier = request["nodegroupName"], uuid.uuid4()
        self.groups.check_free(name)
        if "launchTemplate" in request and "diskSize" in request:
            raise Refusal("Disk size must be specified within the launch template.")
        self._effects.require_instance_types(request.get("instanceTypes", []))
        arn = self._cluster["arn"].replace(":cluster/", ":nodegroup/")
        defaults = {
            "nodegroupArn": f"{arn}/{name}/{identifier}",
            "clusterName": self._cluster["name"],
            "amiType": "AL2023_x86_64_STANDARD",
            "capacityType": "ON_DEMAND",
            "scalingConfig": {"minSize": 1, "maxSize": 2, "desiredSize": 2},
            "updateConfig": {"maxUnavailable": 1},
            "labels": {},
            "taints": [],
            "health": {"issues": []},
            "resources": {"autoScalingGroups": [{"name": f"eks-{name}-{identifier}"}]},
        }
        if "launchTemplate" not in request:
            defaults |= {"diskSize": 20, "instanceTypes": ["t3.medium"]}
        group = created(defaults, request) | self._software(request)
        scaling = _checked(group["scalingConfig"])
        self._effects.add_scaling_group(_scaling_group(group), group["subnets"], scaling)
        self.groups[name] = group
        return group

    def _software(self, request: Json) -> Json:
        version = request.get("version", self._cluster["version"])
        release = request.get("releaseVersion", f"{version}.0-20251103")
        software = {"version": version, "releaseVersion": release}
        if template := request.get("launchTemplate"):
            software["launchTemplate"] = self._effects.launch_template(template)
        return software

    def _update_config(self, group: Json, request: Json) -> None:
        scaling = _checked(group["scalingConfig"] | request.pop("scalingConfig", {}))
        self._effects.resize_scaling_group(_scaling_group(group), scaling)

        change = request.pop("labels", {})
        labels = group["labels"] | change.get("addOrUpdateLabels", {})
        labels = {k: v for k, v in labels.items() if k not in change.get("removeLabels", [])}

        change = request.pop("taints", {})
        added = change.get("addOrUpdateTaints", [])
        gone = [(t["key"], t["effect"]) for t in added + change.get("removeTaints", [])]
        taints = [t for t in group["taints"] if (t["key"], t["effect"]) not in gone] + added

        group |= {**request, "scalingConfig": scaling, "labels": labels, "taints": taints}


def _scaling_group(group: Json) -> str:
    return str(group["resources"]["autoScalingGroups"][0]["name"])


def _checked(scaling: Json) -> Json:
    low, desired, high = scaling["minSize"], scaling["desiredSize"], scaling["maxSize"]
    if low > desired:
        raise Refusal(f"Minimum capacity {low} can't be greater than desired size {desired}")
    if desired > high:
        raise Refusal(f"Desired capacity {desired} can't be greater than max size {high}")
    return scaling
