"""A stand-in for the JupyterHub chart's own hub config, with the chart's defaults.

It leaves out the culler, the user scheduler and a claim for each user.
"""
# ruff: noqa: F821

import hashlib
import os
import sys

from kubernetes_asyncio.client import V1Container
from tornado.httpclient import AsyncHTTPClient
from z2jh import get_config as value

# Each trait that the chart sets, with the key of its value and that value's default.
HUB_TRAITS = {
    "active_server_limit": ("activeServerLimit", None),
    "allow_named_servers": ("allowNamedServers", False),
    "authenticate_prometheus": ("authenticatePrometheus", None),
    "base_url": ("baseUrl", "/"),
    "redirect_to_server": ("redirectToServer", None),
    "shutdown_on_logout": ("shutdownOnLogout", None),
    "template_paths": ("templatePaths", []),
    "template_vars": ("templateVars", {}),
}
SPAWNER_TRAITS = {
    "allow_privilege_escalation": ("allowPrivilegeEscalation", False),
    "cmd": ("cmd", "jupyterhub-singleuser"),
    "cpu_guarantee": ("cpu.guarantee", None),
    "cpu_limit": ("cpu.limit", None),
    "default_url": ("defaultUrl", None),
    "environment": ("extraEnv", {}),
    "extra_annotations": ("extraAnnotations", {}),
    "extra_containers": ("extraContainers", []),
    "extra_pod_config": ("extraPodConfig", {}),
    "fs_gid": ("fsGid", 100),
    "init_containers": ("initContainers", []),
    "lifecycle_hooks": ("lifecycleHooks", {}),
    "mem_guarantee": ("memory.guarantee", "1G"),
    "mem_limit": ("memory.limit", None),
    "node_selector": ("nodeSelector", {}),
    "profile_list": ("profileList", []),
    "service_account": ("serviceAccountName", None),
    "start_timeout": ("startTimeout", 300),
    "tolerations": ("extraTolerations", []),
    "uid": ("uid", 1000),
}


def traits(section, table):
    found = {name: value(f"{section}.{key}", default) for name, (key, default) in table.items()}
    return {name: given for name, given in found.items() if given is not None}


def storage():
    """Return the volumes and the mounts of a user's pod, by the keys that the chart gives them."""
    volumes, mounts = {}, {}
    if value("singleuser.storage.type") == "static":
        claim = {"claimName": value("singleuser.storage.static.pvcName")}
        volumes["home"] = {"name": "home", "persistentVolumeClaim": claim}
        mounts["home"] = {
            "name": "home",
            "mountPath": value("singleuser.storage.homeMountPath", "/home/jovyan"),
            "subPath": value("singleuser.storage.static.subPath", "{username}"),
        }
    for number, (key, file) in enumerate(value("singleuser.extraFiles", {}).items()):
        volumes["files"] = {"name": "files", "secret": {"secretName": "singleuser"}}
        mounts[f"{number}-files"] = {
            "name": "files",
            "mountPath": file["mountPath"],
            "subPath": key,
        }
    more_volumes = value("singleuser.storage.extraVolumes", [])
    if isinstance(more_volumes, list):
        more_volumes = {each["name"]: each for each in more_volumes}
    more_mounts = value("singleuser.storage.extraVolumeMounts", [])
    if isinstance(more_mounts, list):
        more_mounts = {f"{number}-{it['name']}": it for number, it in enumerate(more_mounts)}
    return volumes | more_volumes, mounts | more_mounts


def service(key, given):
    """Return a service of the hub. The chart takes its token under either of two names."""
    token = given.get("api_token") or given.get("apiToken") or lasting_key(f"service {key}")
    kept = {name: each for name, each in given.items() if name != "apiToken"}
    return {"name": key, **kept, "api_token": token}


def lasting_key(purpose):
    """Return a secret that the chart would draw once and then keep."""
    return hashlib.sha256(f"{purpose} {value('proxy.secretToken')}".encode()).hexdigest()


sys.path.insert(0, "/usr/local/etc/jupyterhub")
AsyncHTTPClient.configure("tornado.curl_httpclient.CurlAsyncHTTPClient")

c.CryptKeeper.keys = [lasting_key("state")]
c.ConfigurableHTTPProxy.update(
    {
        "api_url": "http://proxy-api:8001",
        "auth_token": value("proxy.secretToken"),
        "should_start": False,
    }
)
c.JupyterHub.update(
    {
        **traits("hub", HUB_TRAITS),
        "admin_access": True,
        "cleanup_servers": False,
        "cookie_secret": lasting_key("cookie"),
        "db_url": "sqlite:////srv/jupyterhub/jupyterhub.sqlite",
        "hub_bind_url": f"http://{os.environ['POD_IP']}:8081",
        "hub_connect_url": "http://hub:8081",
        "load_roles": [{"name": key, **it} for key, it in value("hub.loadRoles", {}).items()],
        "services": [service(*each) for each in value("hub.services", {}).items()],
        "spawner_class": "kubespawner.KubeSpawner",
        "tornado_settings": {"slow_spawn_timeout": 0},
    }
)
has_dicts = tuple(map(int, value("Chart.Version", "4.2").split(".")[:2])) >= (4, 3)
volumes, mounts = (each if has_dicts else list(each.values()) for each in storage())
may_call_hub = {"hub.jupyter.org/network-access-hub": "true"}
c.KubeSpawner.update(
    {
        **traits("singleuser", SPAWNER_TRAITS),
        "extra_labels": may_call_hub | value("singleuser.extraLabels", {}),
        "image": "{name}:{tag}".format(**value("singleuser.image")),
        "image_pull_secrets": value("imagePullSecrets", []),
        "namespace": value("Release.Namespace") or value("custom.namespace"),
        "volume_mounts": mounts,
        "volumes": volumes,
    }
)
if value("singleuser.cloudMetadata.blockWithIptables", True):
    # This one is an object, where every other entry is a mapping. The sandbox never runs it.
    blocking = V1Container(
        name="block-cloud-metadata", image="quay.io/jupyterhub/k8s-network-tools"
    )
    c.KubeSpawner.init_containers.append(blocking)
for owner, given in value("hub.config", {}).items():
    c[owner].update(given)
for name, snippet in sorted(value("hub.extraConfig", {}).items()):
    exec(compile(snippet, name, "exec"))
