"""What an Azure subscription offers in a region, and what its caller may do."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from ipaddress import ip_network

from repot.clouds.azure import store
from repot.clouds.azure.calls import azure_settings, call, get, listed, may, subscription
from repot.clouds.preflight import STATE_URL, OfferedVersion, Preflight
from repot.config import Config
from repot.config.findings import Finding
from repot.errors import RepotError
from repot.model.clouds import azure
from repot.model.machines import Machine
from repot.model.properties import Properties

_SUBNET = ("azure", "vnet_subnet_id")
_DEFAULT_SERVICES = "10.0.0.0/16"


class AzurePreflight(Preflight):
    """The checks of an Azure subscription."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._settings = azure_settings(config)
        self._location = azure.location_of(self._settings.region)

    def offered_versions(self, plan: str = "KubernetesOfficial") -> list[OfferedVersion]:
        """Return the patches under a support plan. Any other needs a tier that repot never sets."""
        place = f"{self._root}/providers/Microsoft.ContainerService/locations/{self._location}"
        minors = (get(f"{place}/kubernetesVersions") or {}).get("values")
        if not minors:
            raise RepotError(f"AKS lists no version in {self._settings.region}.")
        offered: list[OfferedVersion] = []
        for minor in minors:
            plans = minor.get("capabilities", {}).get("supportPlan", [plan])
            if plan in plans and not minor.get("isPreview"):
                offered += map(OfferedVersion, minor.get("patchVersions") or [minor["version"]])
        return offered

    def offered_machines(self) -> Mapping[str, Machine]:
        return {
            it["name"]: Machine(
                _ability(it, "vCPUs"), _ability(it, "MemoryGB"), int(_ability(it, "GPUs"))
            )
            for it in self._sizes.values()
        }

    def group_problems(self, name: str, instance: str) -> Iterator[str]:
        size = self._sizes[instance.lower()]
        if any(each.get("type") == "Location" for each in size.get("restrictions", ())):
            yield f"has {instance}, which this subscription may not use in this region"
        disks = _ability(size, "MaxDataDiskCount") * self.groups[name].max_nodes
        if name == "general" and 0 < disks < (needed := self._disks_needed()):
            yield (
                f"has {instance}, whose nodes take {disks:g} disks, and the platform has {needed}; "
                "choose a size with 8 or more cores"
            )

    def node_demand(self, name: str, machine: Machine) -> Mapping[str, float]:
        group = self.groups[name]
        family = self._sizes[group.instance.lower()]["family"]
        quotas = ["lowPriorityCores"] if group.spot else ["cores", family]
        return dict.fromkeys(quotas, machine.cores)

    def free_quota(self, quota: str) -> float | None:
        found = self._usages.get(quota.lower())
        return float(found["limit"]) - float(found["currentValue"]) if found else None

    def name_findings(self) -> Iterator[Finding]:
        name = azure.registry_name(self.config.project_name, self.config.namespace, subscription())
        if self._is_taken("Microsoft.ContainerRegistry", "registries", name):
            message = (
                f"with `namespace`, names the container registry {name}, which is taken; choose "
                "another name"
            )
            yield Finding(("project_name",), message)

    def store_findings(self, url: str) -> Iterator[Finding]:
        if url != store.state_url(self.config) or get(store.account_path(self.config)):
            return
        name, group = store.account_name(self.config), store.state_group(self.config)
        if self._is_taken("Microsoft.Storage", "storageAccounts", name):
            yield Finding(STATE_URL, f"is needed: the storage account {name} is another's")
        scope = group if get(group) else self._root
        if not may(scope, "Microsoft.Storage/storageAccounts/write"):
            message = "is needed, since these credentials cannot create a storage account"
            yield Finding(STATE_URL, message)
        elif not (may(scope, store.WRITE_BLOBS) or may(scope, store.ASSIGN_ROLES)):
            message = "is a store that these credentials could create but not write."
            yield Finding(STATE_URL, f"{message} {store.how_to_get_access(scope)}")

    def setting_findings(self) -> Iterator[Finding]:
        if (subnet_id := self._settings.vnet_subnet_id) is None:
            return
        network, subnet = get(subnet_id.rsplit("/", 2)[0]), get(subnet_id)
        if network is None or subnet is None:
            yield Finding(_SUBNET, "names no subnet that exists")
            return
        if network["location"] != self._location:
            yield Finding(_SUBNET, f"is in {network['location']}, and must be in the same region")
        profile, found = self._settings.network_profile, subnet["properties"]
        services = ip_network((profile and profile.service_cidr) or _DEFAULT_SERVICES)
        for addresses in found.get("addressPrefixes") or [found["addressPrefix"]]:
            if services.overlaps(ip_network(addresses)):
                message = (
                    f"has the range {addresses}, which overlaps {services}, that of the cluster's "
                    "Services; choose another in `azure.network_profile.service_cidr`"
                )
                yield Finding(_SUBNET, message)
        if self._settings.grant_subnet_access and not may(subnet_id, store.ASSIGN_ROLES):
            message = (
                "is a subnet on which these credentials cannot make the cluster a Network "
                "Contributor; set `azure.grant_subnet_access: false`, and have an owner do that"
            )
            yield Finding(_SUBNET, message)

    def _disks_needed(self) -> int:
        """Return how many disks the platform's pods mount, all of them on `general`."""
        config, has_minio = self.config, self.config.object_storage is None
        if config.release == "2027.1":
            # Homes and two databases; environments and their database; Prometheus, Grafana, Loki.
            return 3 + 2 * config.conda_store.is_enabled + 3 * config.monitoring.enabled
        # Homes, environments, the hub's and two other databases, Redis, and conda-store's MinIO.
        needed = 6 + has_minio
        if config.monitoring.enabled:  # Grafana, two of Loki's, and its MinIO.
            needed += 3 + (has_minio and config.monitoring.minio_enabled)
        return needed

    def _is_taken(self, provider: str, kind: str, name: str) -> bool:
        asked = {"name": name, "type": f"{provider}/{kind}"}
        found = call("POST", f"{self._root}/providers/{provider}/checkNameAvailability", asked)
        return (found or {}).get("nameAvailable") is False

    @cached_property
    def _root(self) -> str:
        return f"/subscriptions/{subscription()}"

    @cached_property
    def _sizes(self) -> dict[str, Properties]:
        query = f"api-version=2021-07-01&$filter=location%20eq%20'{self._location}'"
        found = listed(f"{self._root}/providers/Microsoft.Compute/skus?{query}")
        sizes = {it["name"].lower(): it for it in found if it["resourceType"] == "virtualMachines"}
        if not sizes:
            raise RepotError(f"Azure lists no machine size in {self._settings.region}.")
        return sizes

    @cached_property
    def _usages(self) -> dict[str, Properties]:
        place = f"{self._root}/providers/Microsoft.Compute/locations/{self._location}"
        found = listed(f"{place}/usages?api-version=2024-07-01")
        return {each["name"]["value"].lower(): each for each in found}


def _ability(size: Properties, name: str) -> float:
    return next((float(it["value"]) for it in size["capabilities"] if it["name"] == name), 0)
