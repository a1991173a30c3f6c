"""A stand-in for the JupyterHub chart's own hub config. It reads only the values that we set."""
# ruff: noqa: F821

import hashlib
import os
import sys

from tornado.httpclient import AsyncHTTPClient
from z2jh import get_config as value

sys.path.insert(0, "/usr/local/etc/jupyterhub")
AsyncHTTPClient.configure("tornado.curl_httpclient.CurlAsyncHTTPClient")
lasting_key = hashlib.sha256(value("proxy.secretToken").encode()).hexdigest()

c.CryptKeeper.keys = [lasting_key]
c.ConfigurableHTTPProxy.update(
    {
        "api_url": "http://proxy-api:8001",
        "auth_token": value("proxy.secretToken"),
        "should_start": False,
    }
)
c.JupyterHub.update(
    {
        "cleanup_servers": False,
        "cookie_secret": lasting_key,
        "db_url": "sqlite:////srv/jupyterhub/jupyterhub.sqlite",
        "hub_bind_url": f"http://{os.environ['POD_IP']}:8081",
        "hub_connect_url": "http://hub:8081",
        "load_roles": [{"name": key, **it} for key, it in value("hub.loadRoles", {}).items()],
        "services": list(value("hub.services", {}).values()),
        "spawner_class": "kubespawner.KubeSpawner",
        "template_paths": [],
        "tornado_settings": {"slow_spawn_timeout": 0},
    }
)
c.KubeSpawner.update(
    {
        "cmd": "jupyterhub-singleuser",
        "default_url": value("singleuser.defaultUrl"),
        "environment": value("singleuser.extraEnv", {}),
        "image": "{name}:{tag}".format(**value("singleuser.image")),
        "image_pull_secrets": value("imagePullSecrets"),
        "init_containers": value("singleuser.initContainers", []),
        "namespace": value("custom.namespace"),
        "node_selector": value("singleuser.nodeSelector"),
        "start_timeout": value("singleuser.startTimeout"),
        "tolerations": value("singleuser.extraTolerations", []),
        "volume_mounts": value("singleuser.storage.extraVolumeMounts", []),
        "volumes": value("singleuser.storage.extraVolumes", []),
    }
)
if files := value("singleuser.extraFiles"):
    c.KubeSpawner.volumes += [{"name": "files", "secret": {"secretName": "singleuser"}}]
    c.KubeSpawner.volume_mounts += [
        {"name": "files", "mountPath": it["mountPath"], "subPath": key} for key, it in files.items()
    ]
for bound in ("guarantee", "limit"):
    c.KubeSpawner[f"cpu_{bound}"] = value(f"singleuser.cpu.{bound}")
    c.KubeSpawner[f"mem_{bound}"] = value(f"singleuser.memory.{bound}")
for owner, traits in value("hub.config").items():
    c[owner].update(traits)
for name, snippet in sorted(value("hub.extraConfig").items()):
    exec(compile(snippet, name, "exec"))
