"""What a DigitalOcean team can have in a region."""

from collections.abc import Mapping

from repot.clouds.do.calls import calling, do_settings, listed, part
from repot.clouds.preflight import OfferedVersion, Preflight
from repot.model.machines import Machine


class DigitalOceanPreflight(Preflight):
    """The checks of a DigitalOcean team."""

    def offered_versions(self) -> list[OfferedVersion]:
        with calling() as api:
            options = part(api.kubernetes.list_options(), "options")
        return [OfferedVersion(each["slug"]) for each in options["versions"]]

    def offered_machines(self) -> Mapping[str, Machine]:
        with calling() as api:
            sizes = listed(api.sizes.list, "sizes")
        return {
            it["slug"]: Machine(
                it["vcpus"], it["memory"] / 1024, (it.get("gpu_info") or {}).get("count", 0)
            )
            for it in sizes
            if it["available"] and do_settings(self.config).region in it["regions"]
        }

    def node_demand(self, name: str, machine: Machine) -> Mapping[str, float]:
        return {"of Droplets": 1}

    def free_quota(self, quota: str) -> float:
        with calling() as api:
            limit = part(api.account.get(), "account")["droplet_limit"]
            return float(limit - part(api.droplets.list(per_page=1), "meta")["total"])
