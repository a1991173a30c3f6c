"""Holds back a workflow's pod until its NetworkPolicies are in force.

Pod Security forbids the firewall that users' other pods have, and a cluster may enforce policies
late or never. So one pod of the platform listens on two ports, of which the policies open only one.
A workflow's first container waits until the one answers and the other does not.
"""

from collections.abc import Sequence
from typing import Any

from repot.components.kit import Container, Port, Site, WorkloadArgs
from repot.components.kit.workload import restricted, simple_workload

TARGET = "argo-network-check"
OPEN_PORT, CLOSED_PORT = 8080, 8081
_NOBODY = 65534
_SMALL = {"cpu": "5m", "memory": "16Mi"}

# One lost packet must not pass for a policy, so the closed port has to stay silent three times.
_SCRIPT = """address=$1 open=$2 closed=$3 attempts=$4
answers() { nc -w 1 "$address" "$1" </dev/null >/dev/null 2>&1; }
is_confined() {
  for round in 1 2 3; do
    if answers "$closed" || ! answers "$open"; then return 1; fi
  done
}
for attempt in `seq "$attempts"`; do
  if answers "$open" && is_confined; then exit 0; fi
  sleep 1
done
if answers "$open"; then
  echo "This workflow was not started, because it could reach the platform's pods."
  echo "The cluster must enforce NetworkPolicies, and no allowed private range may hold its pods."
else
  echo "This workflow was not started, because the pod argo-network-check does not answer."
fi
exit 1
"""


def check_command(address: str, ports: Sequence[int], attempts: int = 60) -> list[str]:
    """Return the command that succeeds once the first of two ports answers and the second not."""
    return ["sh", "-c", _SCRIPT, "check", address, *map(str, ports), str(attempts)]


def check_container(site: Site, address: str) -> dict[str, Any]:
    """Return a workflow's first init container. It calls an address, since DNS can be faked."""
    return {
        "name": "firewall",
        "image": str(site.images["busybox"]),
        "command": check_command(address, (OPEN_PORT, CLOSED_PORT)),
        "resources": {"requests": _SMALL},
        "securityContext": restricted(_NOBODY),
        "terminationMessagePolicy": "FallbackToLogsOnError",
    }


def target_workload(site: Site) -> WorkloadArgs:
    """Return the pod that the check calls. It serves an empty folder."""
    ports = [Port("open", OPEN_PORT), Port("closed", CLOSED_PORT)]
    # The pod is ready, and lives, only while the closed port has a listener.
    serve = f"httpd -h /home -p {OPEN_PORT} && exec httpd -f -h /home -p {CLOSED_PORT}"
    container = Container(
        name="listener",
        image=site.images["busybox"],
        command=["sh", "-c", serve],
        ports=ports,
        requests=_SMALL,
        probe={"tcpSocket": {"port": CLOSED_PORT}},
        user=_NOBODY,
        capabilities=(),
        read_only=True,
    )
    return simple_workload(site, TARGET, container, ports, pod={"terminationGracePeriodSeconds": 1})
