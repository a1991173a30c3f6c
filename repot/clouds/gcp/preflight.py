"""What a Google Cloud project offers in a region, and what its caller may do."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from urllib.parse import urlsplit

from repot.clouds.gcp.calls import COMPUTE, CONTAINER, Api, gcp_settings
from repot.clouds.preflight import STATE_URL, OfferedVersion, Preflight
from repot.config import Config
from repot.config.findings import Finding
from repot.config.gcp import GoogleCloudPlatform
from repot.errors import RepotError
from repot.model.clouds.gcp import BLOCK, network_path, subnetwork_path
from repot.model.machines import Machine
from repot.model.properties import Properties
from repot.state.gcs_calls import explained, storage_client
from repot.state.gcs_store import GcsStore

_PROJECTS = "https://cloudresourcemanager.googleapis.com/v1"
_ON_OBJECTS = [f"storage.objects.{verb}" for verb in ("create", "delete", "get", "list")]


class GcpPreflight(Preflight):
    """The checks of a Google Cloud project."""

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._settings, self._api = gcp_settings(config), Api(config)

    def offered_versions(self) -> list[OfferedVersion]:
        offers = self._api.call("GET", f"{CONTAINER}/{self._api.location}/serverConfig")
        by_channel = {it["channel"]: it.get("validVersions") for it in offers.get("channels", ())}
        names = by_channel.get(self._settings.release_channel) or offers["validMasterVersions"]
        return list(map(OfferedVersion, names))

    def offered_machines(self) -> Mapping[str, Machine]:
        offered: dict[str, Machine] = {}
        for in_zone in self._machines_by_zone.values():
            offered |= in_zone
        return offered

    def group_problems(self, name: str, instance: str) -> Iterator[str]:
        for zone in self._settings.zones_of(name) or ():
            if instance not in self._machines_by_zone[zone]:
                yield f"has {instance}, which {zone} does not offer; choose another, or other zones"
            for gpu in self._settings.node_groups[name].guest_accelerators:
                place = f"{COMPUTE}/{self._api.project}/zones/{zone}/acceleratorTypes/{gpu.name}"
                if self._api.find(place) is None:
                    yield f"is to have the GPU {gpu.name}, which {zone} does not offer"

    def node_demand(self, name: str, machine: Machine) -> Mapping[str, float]:
        group = self._settings.node_groups[name]

        def metric(ordinary: str, preemptible: str) -> str:
            """Return a quota's name.

            Spot machines use the ordinary one until the project is granted their own.
            """
            has_own = self._quotas.get(f"PREEMPTIBLE_{preemptible}", {}).get("limit")
            is_spot = group.spot or group.preemptible
            return f"PREEMPTIBLE_{preemptible}" if is_spot and has_own else ordinary

        family = group.instance.partition("-")[0].upper()
        cores = metric("CPUS" if family in ("E2", "N1") else f"{family}_CPUS", "CPUS")
        demand = {cores: machine.cores, "CPUS_ALL_REGIONS": machine.cores}
        for gpu in group.guest_accelerators:
            model = f"{gpu.name.replace('-tesla', '').replace('-', '_').upper()}_GPUS"
            demand |= {metric(model, model): gpu.count, "GPUS_ALL_REGIONS": gpu.count}
        # The bounds count in each zone.
        zones = len(self._settings.zones_of(name) or [None])
        return {quota: amount * zones for quota, amount in demand.items()}

    def free_quota(self, quota: str) -> float | None:
        found = self._quotas.get(quota)
        return found["limit"] - found.get("usage", 0) if found and found["limit"] >= 0 else None

    def name_findings(self) -> Iterator[Finding]:
        domain, _, project = self._settings.project.rpartition(":")
        host = ".".join(filter(None, (project, domain, "iam.gserviceaccount.com")))
        account = f"{self.config.deployment_name}@{host}"
        url = f"https://iam.googleapis.com/v1/{self._api.project}/serviceAccounts/{account}"
        # IAM answers 403 for an account that does not exist, too.
        if self._api.find(url, if_forbidden={}):
            message = (
                f"with `namespace`, names the service account {account}, which exists already, "
                "perhaps for a deployment in another region; choose another name"
            )
            yield Finding(("project_name",), message)

    def store_findings(self, url: str) -> Iterator[Finding]:
        if (place := urlsplit(url)).scheme != "gs":
            return
        if GcsStore(url).exists():
            needed, bucket = _ON_OBJECTS, storage_client().bucket(place.netloc)
            with explained(f"the bucket {place.netloc}"):
                granted = bucket.test_iam_permissions(needed)
        else:
            needed = ["storage.buckets.create", "storage.buckets.list"]
            asked = f"{_PROJECTS}/{self._api.project}:testIamPermissions"
            granted = self._api.call("POST", asked, json={"permissions": needed}).get("permissions")
        if lacking := [each for each in needed if each not in (granted or ())]:
            message = f"is {url}, for which these credentials lack {', '.join(lacking)}; grant that"
            # A grant on a folder within the bucket does not show in that answer.
            yield Finding(STATE_URL, message, warning=bool(place.path.strip("/")))

    def setting_findings(self) -> Iterator[Finding]:
        if self._settings.release_channel == "UNSPECIFIED":
            message = (
                "is UNSPECIFIED, which GKE refuses to new customers, and ends for the others in "
                "June 2027; remove it"
            )
            yield Finding((BLOCK, "release_channel"), message, warning=True)
        yield from network_findings(self._api, self._settings)

    @cached_property
    def _machines_by_zone(self) -> dict[str, dict[str, Machine]]:
        zones = {zone for name in self.groups for zone in self._settings.zones_of(name) or ()}
        return {zone: self._machines_in(zone) for zone in zones}

    def _machines_in(self, zone: str) -> dict[str, Machine]:
        types = f"{self._api.project}/zones/{zone}/machineTypes"
        found = self._api.items(types)
        # A custom type is in no list.
        custom = {it.instance for it in self.groups.values() if "custom-" in it.instance}
        found += filter(None, (self._api.find(f"{COMPUTE}/{types}/{name}") for name in custom))
        return {
            it["name"]: Machine(
                cores=it["guestCpus"],
                gigabytes=it["memoryMb"] / 1024,
                gpus=sum(gpu["guestAcceleratorCount"] for gpu in it.get("accelerators", ())),
            )
            for it in found
        }

    @cached_property
    def _quotas(self) -> dict[str, Properties]:
        quotas: dict[str, Properties] = {}
        for place in (self._api.project, self._api.region):
            found = self._api.call("GET", f"{COMPUTE}/{place}").get("quotas", ())
            quotas |= {each["metric"]: each for each in found}
        return quotas


def first_zone(api: Api, region: str) -> str:
    names = [
        each["name"]
        for each in api.items(f"{api.project}/zones")
        if each["region"].endswith(f"/{region}") and each["status"] == "UP"
    ]
    if not names:
        raise RepotError(f"This project has no zone in {region}. Check `{BLOCK}.region`.")
    return str(min(names))


def network_findings(api: Api, settings: GoogleCloudPlatform) -> Iterator[Finding]:
    """Yield what the network lacks. One that may not be read, as a Shared VPC, is left to GKE."""
    network = network_path(settings.project, settings.network)
    found = api.find(f"{COMPUTE}/{network}", if_forbidden={})
    if found is None:
        yield Finding((BLOCK, "network"), f"names {network}, and there is no such network")
        return
    if settings.subnetwork is None:
        if found.get("autoCreateSubnetworks") is False:
            yield Finding((BLOCK, "subnetwork"), f"is required: {network} makes no subnets itself")
        return
    path = subnetwork_path(settings.project, settings.region, settings.subnetwork)
    subnet = api.find(f"{COMPUTE}/{path}", if_forbidden={})
    if subnet is None or (subnet and not subnet["network"].endswith(f"/{network}")):
        yield Finding((BLOCK, "subnetwork"), f"names {path}, but {network} has no such subnet")
        return
    has = [each["rangeName"] for each in subnet.get("secondaryIpRanges", ())]
    policy = settings.ip_allocation_policy
    for name in policy.range_names if policy and subnet else ():
        if name not in has:
            message = f"names the range {name}, but {path} has: {', '.join(has) or 'none'}"
            yield Finding((BLOCK, "ip_allocation_policy"), message)
