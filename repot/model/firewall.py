"""The init container that keeps users' code from NFS and from the cloud's metadata service.

NetworkPolicies do the same and more, but only on a cluster that enforces them. These rules are in
the pod's own network namespace, so they hold on any cluster. Volumes still work, because the
kubelet mounts them from the node.
"""

from typing import Any

NFS_PORT_NUMBERS = (2049, 20048, 111)
METADATA_ADDRESS = "169.254.169.254"
AZURE_WIRE_SERVER = "168.63.129.16"  # It hands out the secrets with which a node joins.
_AWS_METADATA_IPV6 = "fd00:ec2::254"
# conda-store's worker runs each build as one of these users. See its module `builds`.
BUILD_USER_IDS = "20000-59999"

# A node's kernel may have only one of iptables' two back ends. On GKE and AKS, DNS answers at the
# closed addresses, so its port stays open.
_SCRIPT = """set -eu
backend=nft
iptables-nft --list-rules >/dev/null 2>&1 || backend=legacy
close() {{
  add="$1-$backend --append OUTPUT --jump DROP"
  for port in {ports}; do
    for protocol in tcp udp; do
      $add --protocol "$protocol" --dport "$port" {senders}
    done
  done
  for address in $2; do
    $add --destination "$address" --protocol tcp ! --dport 53
  done
}}
close iptables "{ipv4}"
if grep -qsvE '^fe80| lo$' /proc/net/if_inet6; then
  close ip6tables "{ipv6}"
fi
"""


def firewall_container(
    image: str, *, closes_metadata: bool = True, beside_nfs: bool = False
) -> dict[str, Any]:
    """Return the container in Kubernetes' spelling. It must be its pod's first init container.

    `beside_nfs` is for conda-store's worker, whose own pod serves NFS. There the ports are closed
    on loopback too, but only to builds.
    """
    script = _SCRIPT.format(
        ports=" ".join(map(str, NFS_PORT_NUMBERS)),
        senders=f"--match owner --uid-owner {BUILD_USER_IDS}"
        if beside_nfs
        else "! --out-interface lo",
        ipv4=f"{METADATA_ADDRESS} {AZURE_WIRE_SERVER}" if closes_metadata else AZURE_WIRE_SERVER,
        ipv6=_AWS_METADATA_IPV6 if closes_metadata else "",
    )
    return {
        "name": "firewall",
        "image": image,
        "command": ["sh", "-c", script],
        "resources": {"requests": {"cpu": "10m", "memory": "16Mi"}},
        "securityContext": {
            "allowPrivilegeEscalation": False,
            "capabilities": {"add": ["NET_ADMIN", "NET_RAW"], "drop": ["ALL"]},
            "runAsNonRoot": False,
            "runAsUser": 0,
        },
    }
