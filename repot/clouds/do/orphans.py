"""The load balancers and volumes that a DigitalOcean cluster makes."""

from repot.clouds.by_id import is_ours_among, stored_ids
from repot.clouds.do.calls import calling, clusters, do_settings, listed, part
from repot.config import Config
from repot.guard.plan import Kept
from repot.model.clouds.digital_ocean import CLUSTER
from repot.state.stack_state import StackState


def cluster_exists(config: Config, state: StackState) -> bool:
    return is_ours_among(clusters(), config.deployment_name, stored_ids(state, CLUSTER))


def load_balancers(config: Config, state: StackState) -> list[Kept]:
    """List the cluster's load balancers.

    DigitalOcean says whose they are only while the cluster exists.
    """
    live = stored_ids(state, CLUSTER) & {each["id"] for each in clusters()}
    serves = "nothing; it serves a Service of the cluster"
    with calling() as api:
        return [
            Kept("load balancer", each["name"], each["id"], serves)
            for cluster in live
            for each in part(api.kubernetes.list_associated_resources(cluster), "load_balancers")
            or ()
        ]


def delete_load_balancers(config: Config, state: StackState) -> None:
    with calling() as api:
        for each in load_balancers(config, state):
            api.load_balancers.delete(each.id)


def disks(config: Config) -> list[Kept]:
    """List the volumes that may be this cluster's.

    A volume's tag has only its cluster's ID, so those of any deleted cluster may be ours.
    """
    names = {f"k8s:{each['id']}": each["name"] for each in clusters()}
    with calling() as api:
        volumes = listed(api.volumes.list, "volumes", region=do_settings(config).region)
    found = []
    for each in volumes:
        tag = next((tag for tag in each.get("tags") or () if tag.startswith("k8s:")), None)
        if tag and names.get(tag) in (None, config.deployment_name):
            whose = "the cluster" if tag in names else "the deleted cluster"
            holds = f"the data of a claim in {whose} {tag.removeprefix('k8s:')}"
            found.append(Kept("disk", each["name"], each["id"], holds))
    return found


def networks(state: StackState) -> list[Kept]:
    """Return nothing, since the cluster joins the region's default VPC."""
    return []
