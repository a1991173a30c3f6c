"""What an OVHcloud project can have in a region."""

from collections.abc import Mapping

from repot.clouds.ovh.calls import Project, ovh_settings
from repot.clouds.preflight import Preflight
from repot.model.machines import Machine


class OvhPreflight(Preflight):
    """The checks of an OVHcloud project. Its API lists no versions for a new cluster."""

    def offered_machines(self) -> Mapping[str, Machine]:
        path = f"/capabilities/kube/flavors?region={ovh_settings(self.config).region}"
        return {
            it["name"]: Machine(it["vCPUs"], it["ram"], it["gpus"])
            for it in Project(self.config).call("GET", path)
            if it["state"] == "available"
        }

    def node_demand(self, name: str, machine: Machine) -> Mapping[str, float]:
        return {"of cores": machine.cores, "of instances": 1}

    def free_quota(self, quota: str) -> float | None:
        region, kind = ovh_settings(self.config).region, quota.removeprefix("of ").capitalize()
        for each in Project(self.config).call("GET", "/quota"):
            if each["region"] == region and (found := each.get("instance")):
                return float(found[f"max{kind}"] - found[f"used{kind}"])
        return None
