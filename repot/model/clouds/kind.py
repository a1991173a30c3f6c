"""What the driver and the program both know of a cluster that kind makes."""

import hashlib
import ipaddress
import json
from typing import Any

import yaml

from repot.errors import RepotError
from repot.model.clouds.provider import Provider, PulumiPackage

CLUSTER = "test-cluster"
CONTEXT = f"kind-{CLUSTER}"
NODE_IMAGE = "kindest/node:v1.32.5"

# A value reaches these only as a variable. They print the network's subnets on one line, and
# then the kubeconfig. A failed command's output is shown, so that comes last.
DESCRIBE = """\
set -eu
subnets=$(docker network inspect kind --format '{{range .IPAM.Config}}{{.Subnet}} {{end}}')
kubeconfig=$(kind get kubeconfig --name="$CLUSTER")
printf '%s\\n%s\\n' "$subnets" "$kubeconfig"
"""
CREATE = f"""\
set -eu
kind create cluster --name="$CLUSTER" --image="$NODE_IMAGE" --wait=5m >&2
{DESCRIBE}"""
DELETE = 'kind delete cluster --name="$CLUSTER"'

# Where Nebari has MetalLB's addresses in Docker's network.
_FIRST_ADDRESS, _ADDRESSES = 356, 51


def variables(cluster: str = CLUSTER, node_image: str = NODE_IMAGE) -> dict[str, str]:
    return {"CLUSTER": cluster, "NODE_IMAGE": node_image, "KIND_EXPERIMENTAL_PROVIDER": "docker"}


def kubeconfig_in(description: str) -> str:
    """Return the kubeconfig in what `DESCRIBE` printed, as JSON."""
    try:
        kubeconfig = yaml.safe_load(description.partition("\n")[2])
        _authority(kubeconfig)
    except (yaml.YAMLError, LookupError, TypeError):  # Its own text may quote the key.
        raise RepotError("What `kind get kubeconfig` printed is not a kubeconfig.") from None
    return json.dumps(kubeconfig, sort_keys=True)


def authority_digest(kubeconfig: str) -> str:
    """Return a hash that tells a cluster from a later one of the same name."""
    return hashlib.sha256(_authority(json.loads(kubeconfig)).encode()).hexdigest()


def addresses_in(description: str) -> str:
    """Return a range for load balancers. Docker numbers its containers from the network's start."""
    for subnet in description.partition("\n")[0].split():
        network = ipaddress.ip_network(subnet, strict=False)
        if network.version == 4 and network.num_addresses > 2 * _ADDRESSES:
            first = min(_FIRST_ADDRESS, network.num_addresses - 1 - _ADDRESSES)
            return f"{network[first]}-{network[first + _ADDRESSES - 1]}"
    raise RepotError(
        "Docker's network `kind` has no IPv4 subnet of /25 or larger, which the load balancer "
        "needs. See `docker network inspect kind`."
    )


def _authority(kubeconfig: Any) -> str:
    return str(kubeconfig["clusters"][0]["cluster"]["certificate-authority-data"])


# From `replace_on_changes` in pulumi-command's `local/command.py`.
REPLACED_BY = {"command:local:Command": ("triggers",)}

PROVIDER = Provider(
    block="local",
    package=PulumiPackage(
        name="command",
        data_kinds={
            "command:local:Command": "cluster",
        },
        replaced_by=REPLACED_BY,
    ),
    is_nebaris=True,
    # Its nodes have no block devices for Ceph.
    storage_types=("nfs",),
)
