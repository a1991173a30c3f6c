"""The check that starts each workflow, run by busybox in a network namespace of the test's own."""

import shlex
import subprocess

import pytest

from repot.components.kit import Site
from repot.components.services.argo.network_check import (
    CLOSED_PORT,
    OPEN_PORT,
    check_command,
    target_workload,
)
from tools.sandbox.isolation import isolated
from tools.toolchain.programs import require

pytestmark = pytest.mark.full


def blocking(port, how="DROP"):
    return f"iptables-nft --append OUTPUT --protocol tcp --dport {port} --jump {how}"


@pytest.mark.parametrize(
    ("rules", "refusal"),
    [
        (blocking(CLOSED_PORT), None),
        (blocking(CLOSED_PORT, "REJECT"), None),
        (f"(sleep 1; {blocking(CLOSED_PORT)}) &", None),
        ("", "must enforce NetworkPolicies"),
        (blocking(f"{OPEN_PORT}:{CLOSED_PORT}"), "does not answer"),
    ],
    ids=["dropped", "rejected", "enforced late", "not enforced", "target down"],
)
def test_workflow_starts_only_once_the_closed_port_alone_is_blocked(tmp_path, rules, refusal):
    require("iptables-nft")
    for program in ("httpd", "nc", "seq", "sh"):
        (tmp_path / program).symlink_to(require("busybox"))
    (listener,) = target_workload(Site()).containers
    lines = [
        f"PATH={tmp_path}:$PATH:/usr/sbin",
        "ip link set lo up",
        f"{shlex.join(listener.command)} >/dev/null 2>&1 &",
        f"until nc 127.0.0.1 {CLOSED_PORT} </dev/null 2>/dev/null; do sleep 0.1; done",
        rules,
        shlex.join(check_command("127.0.0.1", (OPEN_PORT, CLOSED_PORT), attempts=4)),
    ]

    ran = subprocess.run(
        isolated("sh", "-c", "\n".join(lines)), capture_output=True, text=True, timeout=120
    )

    assert ran.returncode == (1 if refusal else 0), ran.stderr
    assert refusal in ran.stdout if refusal else not ran.stdout
