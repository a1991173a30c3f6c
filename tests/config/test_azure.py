"""What `azure` refuses offline, before AKS would."""

import pytest

from repot.config import load_config
from repot.errors import RepotError

GROUPS = "azure.node_groups"


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({f"{GROUPS}.general.spot": True}, "default pool"),
        ({f"{GROUPS}.general.min_nodes": 0}, "at least 1"),
        ({f"{GROUPS}.user.instance": ["a", "b"]}, "one instance type"),
        ({f"{GROUPS}.gpu-big": {"instance": "a"}}, "at most 12"),
        ({"azure.vnet_subnet_id": "subnet-1"}, "whole ID"),
        ({"azure.authorized_ip_ranges": ["office"]}, "an address or a network"),
        ({"azure.tags": {"a/b": "c"}}, "none of"),
        ({"azure.network_profile": {"service_cidr": "10.9.0.0/24"}}, "or neither"),
        (
            {
                "azure.network_profile": {
                    "service_cidr": "10.9.0.0/24",
                    "dns_service_ip": "10.0.0.9",
                }
            },
            "within service_cidr",
        ),
        (
            {"azure.private_cluster_enabled": True, "azure.authorized_ip_ranges": ["10.0.0.0/8"]},
            "private cluster",
        ),
    ],
)
def test_what_aks_would_reject_is_refused_offline(write_config, changes, said):
    with pytest.raises(RepotError, match=said):
        load_config(write_config("azure", changes))
