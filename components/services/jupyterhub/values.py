"""The values of the JupyterHub chart.

The chart restarts the hub when any value changes, so an adopted hub's must all equal Nebari's.
"""

import json
from collections.abc import Mapping
from typing import Any

import pulumi

from repot.components.kit import (
    CA_FILE,
    Image,
    Trust,
    Values,
    claim_volume,
    merge_values,
    packaged_text,
    secret_leaves,
)
from repot.components.kit.workload import requests
from repot.components.services.jupyterhub.args import JupyterHubArgs
from repot.components.services.jupyterhub.files import HUB_PACKAGE
from repot.components.services.jupyterhub.user_files import UserFiles

_APPS_PORT = 10202
_CONDA_FOLDER = "/home/conda"
_HUB_IMPORT_FOLDER = "/usr/local/etc/jupyterhub"
_MAY_CALL_HUB = {"hub.jupyter.org/network-access-hub": "true"}
_CULLER = {
    "enabled": True,
    "timeout": 30 * 60,
    "every": 10 * 60,
    "concurrency": 10,
    "maxAge": 0,
    "users": False,
    "removeNamedServers": False,
}


def chart_values(args: JupyterHubArgs, user_files: UserFiles, hub_config: Values) -> Values:
    values = {
        "cull": _CULLER,
        "custom": _custom(args, user_files),
        "hub": _hub(args, hub_config),
        "imagePullSecrets": ["extcrcreds"],
        "proxy": _proxy(args),
        "scheduling": _scheduling(args),
        "singleuser": _single_user(args),
    }
    own_code = _with_our_code(args) if args.files.hub_package else {}
    hardened = _hardened(args) if args.site.hardened else {}
    return merge_values(
        values, _with_conda_store(args), own_code, hardened, _with_bundle(args.realm.trust)
    )


def enforced_values(args: JupyterHubArgs) -> Values:
    """Return the values that no override can change."""
    # The hub's code mounts each home directory, and lists the profiles.
    own = {"storage": {"type": "none"}, "profileList": []}
    return {"singleuser": own} if args.files.hub_package else {}


def added_environment(overrides: Values) -> list[Any]:
    """Return the operator's `hub.extraEnv` as a list. The chart also takes a mapping."""
    hub = overrides.get("hub")
    given = hub.get("extraEnv") if isinstance(hub, Mapping) else None
    if isinstance(given, Mapping):
        given = [_variable(name, value) for name, value in given.items() if value is not None]
    if not isinstance(given, list | tuple | None):
        raise ValueError("The override hub.extraEnv must be a list or a mapping of variables.")
    return list(secret_leaves(given or []))


def _variable(name: str, value: Any) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return {"name": name, **value}
    return {"name": name, "value": json.dumps(value) if isinstance(value, int | float) else value}


def _custom(args: JupyterHubArgs, user_files: UserFiles) -> Values:
    """Return what the hub's code, and operators' own snippets, read with `z2jh.get_config`."""
    site = args.site
    mounts = {**args.config_maps, **user_files.mounts}
    apps_overrides = json.dumps(args.apps_overrides)
    return {
        "argo-workflows-enabled": args.argo_enabled,
        "external-url": args.realm.host,
        "extra-mounts": {
            folder: site.metadata(name, kind="configmap") for folder, name in mounts.items()
        },
        "home-pvc": args.home_claim,
        # A Python literal, which is how Nebari's code parses it.
        "initial-repositories": repr([dict(each) for each in args.lab.initial_repositories]),
        "jhub-apps-enabled": args.apps_enabled,
        "jhub-apps-overrides": (
            pulumi.Output.secret(apps_overrides) if args.apps_overrides else apps_overrides
        ),
        "namespace": site.namespace,
        "node-taint-tolerations": [
            {
                "key": taint.key,
                "operator": "Equal",
                "value": args.site.tolerating(taint.value),
                "effect": taint.effect,
            }
            for taint in (args.user_nodes or args.site.general).taints
        ],
        "profiles": site.images.within(args.profiles),
        "shared-pvc": args.home_claim,
        "skel-mount": site.metadata(user_files.skeleton),
        "theme": dict(args.theme),
    }


def _hub(args: JupyterHubArgs, hub_config: Values) -> Values:
    apps_callers = [{"podSelector": {"matchLabels": _MAY_CALL_HUB}}]
    hub = {
        "baseUrl": "/",
        "config": hub_config,
        "db": {"type": "sqlite-pvc", "pvc": {"storage": "1Gi"}},
        "extraConfig": dict(args.files.hub_config),
        "image": _image(args.site.images["jupyterhub"]),
        "networkPolicy": {"ingress": [{"from": apps_callers, "ports": [{"port": _APPS_PORT}]}]},
        "nodeSelector": args.site.general.node_selector,
        "service": {
            "extraPorts": [{"name": "jhub-apps", "port": _APPS_PORT, "targetPort": _APPS_PORT}]
        },
        "services": {
            name: {"name": name, "admin": True, "api_token": token}
            for name, token in args.service_tokens.items()
        },
    }
    if args.site.hardened or args.site.release.name != "2025.10":
        hub["labels"] = _MAY_CALL_HUB  # jhub-apps runs in this pod, and is called by its Service.
    return hub


def _proxy(args: JupyterHubArgs) -> Values:
    ports = [(53, "UDP"), (53, "TCP"), (_APPS_PORT, "TCP")]
    chart_rules = ("cloudMetadataServer", "dnsPortsPrivateIPs", "nonPrivateIPs", "privateIPs")
    policy = {
        "egressAllowRules": dict.fromkeys(chart_rules, False),
        "egress": [
            {"ports": [{"port": port, "protocol": protocol} for port, protocol in ports]},
            {"to": [{"ipBlock": {"cidr": "0.0.0.0/0"}}]},
        ],
    }
    return {
        "chp": {"networkPolicy": policy, "nodeSelector": args.site.general.node_selector},
        "service": {"type": "ClusterIP"},
    }


def _scheduling(args: JupyterHubArgs) -> Values:
    nodes = args.scheduler_nodes or args.site.general
    return {
        "podPriority": {"enabled": True},
        "userPlaceholder": {"enabled": False, "replicas": 1},
        "userScheduler": {"enabled": True, "nodeSelector": nodes.node_selector},
    }


def _single_user(args: JupyterHubArgs) -> Values:
    shared = {"name": "home", "mountPath": "/home/shared", "subPath": "home/shared"}
    return {
        "cpu": {"guarantee": 1, "limit": 1},
        "defaultUrl": "/lab",
        "image": _image(args.site.images["jupyterlab"]),
        "memory": {"guarantee": "1G", "limit": "1G"},
        "networkPolicy": {"enabled": False},
        "nodeSelector": (args.user_nodes or args.site.general).node_selector,
        "profileList": [],
        "startTimeout": 10 * 60,  # A node may have to start first.
        "storage": {"type": "static", "extraVolumeMounts": [shared]},
    }


def _with_conda_store(args: JupyterHubArgs) -> Values:
    conda_store = args.conda_store
    if conda_store is None:
        return {}
    mount = {"name": "conda-store-shared", "mountPath": _CONDA_FOLDER}
    return {
        "custom": {
            "conda-store-jhub-apps-token": conda_store.apps_token,
            "conda-store-mount": _CONDA_FOLDER,
            "conda-store-pvc": conda_store.claim,
            "conda-store-service-name": conda_store.service,
            "default-conda-store-namespace": conda_store.default_namespace,
            "environments": conda_store.environments,
        },
        "hub": {
            "extraVolumes": [claim_volume("conda-store-shared", conda_store.claim)],
            "extraVolumeMounts": [mount | ({"readOnly": True} if args.site.hardened else {})],
        },
    }


def _with_our_code(args: JupyterHubArgs) -> Values:
    images = args.site.images
    modules = {
        f"{HUB_PACKAGE}-{name}": {
            "mountPath": f"{_HUB_IMPORT_FOLDER}/{HUB_PACKAGE}/{name}",
            "stringData": text,
        }
        for name, text in args.files.hub_package.items()
    }
    return {
        "custom": {
            "firewall": args.site.firewall(),
            "init-images": {"shell": str(images["user-init"]), "git": str(images["git"])},
            "workflow-controller-enabled": args.workflow_controller_enabled,
        },
        "hub": {"extraFiles": modules},
        "singleuser": {
            # The firewall closes that address, and the chart's container for it is privileged.
            "cloudMetadata": {"blockWithIptables": False},
            "storage": {"extraVolumeMounts": []},
        },
        # Nebari lets this Job run anywhere. Placing it is not worth restarting an adopted hub.
        "prePuller": {"hook": {"nodeSelector": args.site.general.node_selector}},
    }


def _hardened(args: JupyterHubArgs) -> Values:
    hub: dict[str, Any] = requests("100m", "256Mi")
    if "monitoring" in args.service_tokens:
        # Under its earlier name, the hub's database would go on listing it as an administrator.
        hub["services"] = {"monitoring": {"name": "metrics", "admin": False}}
        hub["loadRoles"] = {"metrics": {"scopes": ["read:metrics"], "services": ["metrics"]}}
    return {"hub": hub, "proxy": {"chp": requests("50m", "128Mi")}}


def _with_bundle(trust: Trust) -> Values:
    """Return values that give the hub the CA bundle.

    It is a file of the chart's, since an operator's own `extraVolumes` would replace a volume.
    """
    if trust.bundle is None:
        return {}
    return {
        "custom": {"ca-bundle": trust.bundle.pem},
        "hub": {
            "extraFiles": {"ca-bundle": {"mountPath": CA_FILE, "stringData": trust.bundle.pem}},
            "extraConfig": {"00-trust.py": packaged_text(__package__, "pod/trust.py")},
        },
    }


def _image(image: Image) -> dict[str, str]:
    return {"name": image.name, "tag": image.tag}
