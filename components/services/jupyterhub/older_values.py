"""The values of the JupyterHub chart that only releases before 2027.1 have.

The chart restarts the hub when any value changes, so an adopted hub's must all equal Nebari's.
"""

import json
from typing import Any

import pulumi

from repot.components.kit import Values, claim_volume, merge_values
from repot.components.services.jupyterhub.args import CONDA_FOLDER, JupyterHubArgs

_APPS_PORT = 10202
_MAY_CALL_HUB = {"hub.jupyter.org/network-access-hub": "true"}


def older_values(args: JupyterHubArgs) -> Values:
    """Return the values for jhub-apps and for the user scheduler."""
    overrides = json.dumps(args.apps_overrides)
    scheduler_nodes = args.scheduler_nodes or args.site.general
    values = {
        "custom": {
            "jhub-apps-enabled": args.apps_enabled,
            "jhub-apps-overrides": (
                pulumi.Output.secret(overrides) if args.apps_overrides else overrides
            ),
        },
        "hub": _hub(args),
        "proxy": {"chp": {"networkPolicy": _proxy_policy()}},
        "scheduling": {
            "userScheduler": {"enabled": True, "nodeSelector": scheduler_nodes.node_selector}
        },
    }
    return merge_values(values, _with_conda_store(args))


def _hub(args: JupyterHubArgs) -> Values:
    apps_callers = [{"podSelector": {"matchLabels": _MAY_CALL_HUB}}]
    hub: dict[str, Any] = {
        "networkPolicy": {"ingress": [{"from": apps_callers, "ports": [{"port": _APPS_PORT}]}]},
        "service": {
            "extraPorts": [{"name": "jhub-apps", "port": _APPS_PORT, "targetPort": _APPS_PORT}]
        },
    }
    if args.site.hardened or args.site.release.name != "2025.10":
        hub["labels"] = _MAY_CALL_HUB  # jhub-apps runs in this pod, and is called by its Service.
    return hub


def _proxy_policy() -> Values:
    ports = [(53, "UDP"), (53, "TCP"), (_APPS_PORT, "TCP")]
    chart_rules = ("cloudMetadataServer", "dnsPortsPrivateIPs", "nonPrivateIPs", "privateIPs")
    return {
        "egressAllowRules": dict.fromkeys(chart_rules, False),
        "egress": [
            {"ports": [{"port": port, "protocol": protocol} for port, protocol in ports]},
            {"to": [{"ipBlock": {"cidr": "0.0.0.0/0"}}]},
        ],
    }


def _with_conda_store(args: JupyterHubArgs) -> Values:
    conda_store = args.conda_store
    if conda_store is None:
        return {}
    mount = {"name": "conda-store-shared", "mountPath": CONDA_FOLDER}
    return {
        "custom": {
            "conda-store-jhub-apps-token": conda_store.apps_token,
            "conda-store-service-name": conda_store.service,
            "environments": conda_store.environments,
        },
        "hub": {
            "extraVolumes": [claim_volume("conda-store-shared", conda_store.claim)],
            "extraVolumeMounts": [mount | ({"readOnly": True} if args.site.hardened else {})],
        },
    }
