"""The init container that keeps users' code from NFS and from the cloud's metadata service.

NetworkPolicies do the same and more, but only on a cluster that enforces them. These rules are in
the pod's own network namespace, so they hold on any cluster. Volumes still work, because the
kubelet mounts them from the node.
"""

from typing import Any

FIREWALL_IMAGE = "firewall"  # Its key among a software release's images.
NFS_PORT_NUMBERS = (2049, 20048, 111)
METADATA_ADDRESS = "169.254.169.254"
_AWS_METADATA_IPV6 = "fd00:ec2::254"

# GKE's Cloud DNS answers at the metadata address, so only its other ports are closed.
_SCRIPT = f"""set -eu
close() {{
  for port in {" ".join(map(str, NFS_PORT_NUMBERS))}; do
    "$1" --append OUTPUT ! --out-interface lo --protocol tcp --dport "$port" --jump DROP
    "$1" --append OUTPUT ! --out-interface lo --protocol udp --dport "$port" --jump DROP
  done
  "$1" --append OUTPUT --destination "$2" --protocol tcp ! --dport 53 --jump DROP
}}
close iptables {METADATA_ADDRESS}
if grep -qsvE '^fe80| lo$' /proc/net/if_inet6; then
  close ip6tables {_AWS_METADATA_IPV6}
fi
"""


def firewall_container(image: str) -> dict[str, Any]:
    """Return the container in Kubernetes' spelling. It must be its pod's first init container."""
    return {
        "name": "firewall",
        "image": image,
        "command": ["sh", "-c", _SCRIPT],
        "resources": {"requests": {"cpu": "10m", "memory": "16Mi"}},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"add": ["NET_ADMIN", "NET_RAW"], "drop": ["ALL"]},
            "runAsNonRoot": False,
            "runAsUser": 0,
        },
    }
