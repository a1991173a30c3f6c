"""What a project offers: zones, Kubernetes versions and networks."""

from repot.clouds.gcp.calls import COMPUTE, CONTAINER, Api
from repot.config.gcp import GoogleCloudPlatform
from repot.errors import RepotError
from repot.model.gcp import (
    BLOCK,
    VERSION,
    is_within,
    network_path,
    subnetwork_path,
)
from repot.model.nodes import version_numbers

# The newest Kubernetes that Nebari's software is known to run on.
LAST_VERSION = "1.34"


def first_zone(api: Api, region: str) -> str:
    names = [
        each["name"]
        for each in api.items(f"{api.project}/zones")
        if each["region"].endswith(f"/{region}") and each["status"] == "UP"
    ]
    if not names:
        raise RepotError(f"This project has no zone in {region}. Check `{BLOCK}.region`.")
    return str(min(names))


def newest_version(api: Api, channel: str) -> str:
    """A minor one, which outlasts its patches."""
    last = version_numbers(LAST_VERSION)
    suitable = [each for each in _minor_versions(_versions(api, channel)) if each <= last]
    if not suitable:
        raise RepotError(f"GKE no longer offers Kubernetes up to {LAST_VERSION}. Set `{VERSION}`.")
    return ".".join(map(str, max(suitable)))


def require_version(api: Api, wanted: str, channel: str) -> None:
    offered = _versions(api, channel)
    if not any(is_within(each, wanted) for each in offered):
        listed = ", ".join(f"{major}.{minor}" for major, minor in _minor_versions(offered))
        raise RepotError(f"GKE does not offer that `{VERSION}` here. Choose one of: {listed}.")


def require_network(api: Api, settings: GoogleCloudPlatform) -> None:
    """What may not be read, as in another project's Shared VPC, is left for GKE to judge."""
    network = network_path(settings.project, settings.network)
    found = api.find(f"{COMPUTE}/{network}", if_forbidden={})
    if found is None:
        raise RepotError(f"There is no network {network}. Check `{BLOCK}.network`.")
    if settings.subnetwork is None:
        if found.get("autoCreateSubnetworks") is False:
            raise RepotError(f"{network} makes no subnets by itself. Set `{BLOCK}.subnetwork`.")
        return
    path = subnetwork_path(settings.project, settings.region, settings.subnetwork)
    subnet = api.find(f"{COMPUTE}/{path}", if_forbidden={})
    if subnet is None or (subnet and not subnet["network"].endswith(f"/{network}")):
        raise RepotError(f"{network} has no subnet {path}. Check `{BLOCK}.subnetwork`.")
    has = [each["rangeName"] for each in subnet.get("secondaryIpRanges", ())]
    policy = settings.ip_allocation_policy
    for name in policy.range_names if policy and subnet else ():
        if name not in has:
            raise RepotError(
                f"{path} has no secondary range {name}, which `{BLOCK}.ip_allocation_policy` "
                f"names. It has: {', '.join(has) or 'none'}."
            )


def _versions(api: Api, channel: str) -> list[str]:
    offers = api.call("GET", f"{CONTAINER}/{api.location}/serverConfig")
    by_channel = {it["channel"]: it.get("validVersions", []) for it in offers.get("channels", ())}
    return list(by_channel.get(channel) or offers.get("validMasterVersions", ()))


def _minor_versions(versions: list[str]) -> list[tuple[int, ...]]:
    return sorted({version_numbers(each)[:2] for each in versions})
